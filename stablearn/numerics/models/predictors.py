"""What a learning algorithm returns, as a model that a loss can score."""

from fractions import Fraction
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ..inputs import Array, Matrix, as_floats, as_signs, as_weights, check_finite, is_text
from .losses import Loss

Model: TypeAlias = Any  # weights, or a function from rows to predictions

NOT_MARGINS = (
    "the predictor gives probabilities or labels 0 and 1, but this loss needs a margin, which is "
    "negative for the first class: return the classifier itself, or log(p / (1 - p))"
)


def holds_fractions(X: Any) -> bool:
    """Whether X is an array of fractions, as `exact_expectations` passes to algorithms."""
    return isinstance(X, np.ndarray) and X.size > 0 and isinstance(X.flat[0], Fraction)


def as_model(result: Any, loss: Loss, classes: Array | None = None) -> Model:
    """Weights, a fit, a function or an estimator, as weights or the predictor that a loss needs.

    ``classes`` are the data's own two labels, if they were turned into -1 and +1.
    """
    if result is None:
        raise ValueError("the algorithm returned None, not weights or a predictor")
    if loss.classification and getattr(result, "__name__", None) in ("predict", "predict_proba"):
        result = getattr(result, "__self__", result)
    if not hasattr(result, "predict"):
        return result if callable(result) else np.array(getattr(result, "w", result), ndmin=1)
    if not hasattr(result, "classes_"):
        return result.predict
    right, wrong = loss([[1e-3, 1e3], [-1e-3, -1e3]], 1)
    by_sign = right[0] == right[1] and wrong[0] == wrong[1]  # as the zero-one loss is
    if loss.classification:
        return _margin(result, by_sign, classes)
    if by_sign:
        return result.predict
    raise ValueError(
        f"the {loss.name} loss could score a classifier's labels or its margins: return its "
        ".predict or its .decision_function to say which"
    )


def _margin(classifier: Any, by_sign: bool, classes: Array | None) -> Model:
    """A score that is positive for the class +1: the decision function, or else the log-odds."""
    own = np.asarray(classifier.classes_)
    signs, coded = as_signs(own, len(own), name="the classifier's classes_")
    if coded is not None and is_text(coded) and not np.array_equal(coded, np.asarray(classes)):
        raise ValueError(f"either of {own} could stand for +1: train on the -1 and +1 given to you")
    if by_sign or hasattr(classifier, "decision_function") or hasattr(classifier, "predict_proba"):
        return partial(_scores, classifier, signs, by_sign)  # unlike a lambda, it can be pickled
    raise ValueError(f"{classifier!r} gives no margins or probabilities: use the zero-one loss")


@np.errstate(divide="ignore")
def _scores(classifier: Any, signs: Array, by_sign: bool, X: Matrix) -> Array:
    if by_sign:  # its labels, since it may put its threshold elsewhere
        return np.where(classifier.predict(X) == classifier.classes_[-1], signs[-1], signs[0])
    if hasattr(classifier, "decision_function"):
        return signs[-1] * classifier.decision_function(X)
    chances = np.asarray(classifier.predict_proba(X), dtype=float)
    return np.log(chances @ (signs > 0)) - np.log(chances @ (signs < 0))


def predict(model: Model, X: Matrix) -> Array:
    """One prediction for each row. Fractions stay fractions."""
    m, d = X.shape
    if not callable(model):
        weights = as_weights(model, d)
        return X @ (model if holds_fractions(X) else weights)
    p = np.asarray(model(X.copy()))
    if p.shape not in ((m,), (m, 1), ()):
        raise ValueError(f"the predictor returned shape {p.shape} for {m} rows")
    p = np.broadcast_to(p.ravel(), m)
    values = as_floats(p, "the predictor's output")
    check_finite(values.clip(-1, 1), "the predictor's output")  # log-odds may be infinite
    return p if holds_fractions(X) else values


def score(model: Model, X: Matrix, y: Array, loss: Loss) -> Array:
    """The model's loss on each example."""
    losses = loss(p := predict(model, X), y)
    if loss.classification and (np.isinf(p) & np.isinf(losses)).any():
        raise ValueError("a true label got probability 0, an infinite loss: use zero-one, or audit")
    return check_finite(losses, "the loss")
