"""A classifier with one hidden layer of sigmoid units, a softmax and the cross-entropy loss."""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, softmax

from .. import inputs
from ..inputs import Array, Matrix, as_weights
from .problem import RegularizedRisk

_BLOCK = 512  # rows at a time, so that memory does not grow with m × hidden


class Layers(NamedTuple):
    """The scores of x are ``W2 @ sigmoid(x @ W1 + b1) + b2``."""

    W1: Array
    b1: Array
    W2: Array
    b2: Array


class Network(RegularizedRisk):
    """Minimize the mean cross-entropy + λ‖w‖², where w holds all the weights and biases.

    The class scores of x are W₂·sigmoid(x·W₁ + b₁) + b₂, and a softmax makes them probabilities.
    The objective is not convex: `gd`, `sgd` and `svrg` train it, but certify nothing. They learn
    fastest when each feature is of size about 1.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
        The m rows of features.
    y : array
        A class label for each row: whole numbers or text.
    lam : float
        λ > 0.
    hidden : int
        The number of sigmoid units.
    rng : int or numpy.random.Generator
        The source of ``start``.
    classes : array, optional
        All the labels, if the sample may lack some.

    Attributes
    ----------
    X, y : array
        The checked rows, and each label's position in ``classes``.
    classes : ndarray
        The labels, sorted.
    m, n_features, hidden, d : int
        The numbers of examples, features, hidden units, and weights and biases.
    lam : float
        λ.
    norms : ndarray
        The length of each row.
    columns : list or None
        The names of the features, if X is a DataFrame.
    start : ndarray
        The default first iterate. Its weights are Gaussian, with the first layer scaled to the
        rows' typical length, rounded to a power of two.

    Examples
    --------
    >>> from stablearn import sgd
    >>> X = [[0, 0], [0, 1], [1, 0], [1, 1]]
    >>> xor = Network(X, ["same", "differ", "differ", "same"], lam=1e-5, hidden=8)
    >>> xor.predict(sgd(xor, passes=2000, step=0.5).w).tolist()
    ['same', 'differ', 'differ', 'same']
    """

    def __init__(
        self,
        X: Any,
        y: Any,
        lam: float = 1e-4,
        hidden: int = 100,
        rng: Any = 0,
        classes: Any = None,
    ) -> None:
        super().__init__(X, y, lam)
        self.hidden = inputs.count(hidden, "hidden")
        given = y if classes is None else classes
        self.classes = np.unique(_as_labels(given, self.m if classes is None else len(given), "y"))
        if len(self.classes) < 2:
            raise ValueError("y has a single class: list them all in classes=")
        self.y = self._labels(y, self.m, "y")
        self.d = (self.n_features + 1) * self.hidden + (self.hidden + 1) * len(self.classes)
        inputs.check_memory((self.d,), "The weights")
        self.start = np.zeros(self.d)
        W1, _, W2, _ = self.layers(self.start)
        typical = 2 ** np.round(np.log2(np.sqrt(np.mean(self.norms**2)) or 1))
        generator = np.random.default_rng(rng)
        W1[:] = generator.normal(0, 1 / typical, W1.shape)
        W2[:] = generator.normal(0, self.hidden**-0.5, W2.shape)

    def layers(self, w: Array) -> Layers:
        """Views of the parts of w.

        Parameters
        ----------
        w : array
            All the weights and biases.

        Returns
        -------
        Layers
            ``W1``, ``b1``, ``W2`` and ``b2``. The scores of x are W2·sigmoid(x·W1 + b1) + b2.
        """
        n, h, k = self.n_features, self.hidden, len(self.classes)
        first, output = w[: (n + 1) * h].reshape(n + 1, h), w[(n + 1) * h :]
        return Layers(first[:n], first[n], output[:-k].reshape(k, h), output[-k:])

    def _labels(self, y: Any, m: int, name: str) -> Array:
        return inputs.positions(_as_labels(y, m, name), self.classes, name)

    def _forward(self, w: Array, X: Matrix) -> tuple[Array, Array]:
        """The hidden activations, and the scores."""
        W1, b1, W2, b2 = self.layers(w)
        H = expit(X @ W1 + b1)
        return H, H @ W2.T + b2

    def _scores(self, w: Any, X: Matrix) -> Array:
        w, starts = as_weights(w, self.d), range(0, X.shape[0], _BLOCK)
        return np.vstack([self._forward(w, X[at : at + _BLOCK])[1] for at in starts])

    def probabilities(self, w: Any, X: Any = None) -> Array:
        """The probability of each class, for each training example or each row of X.

        Parameters
        ----------
        w : array
            All the weights and biases.
        X : array, DataFrame or sparse matrix, optional
            The rows. The default is the training examples.

        Returns
        -------
        ndarray
            A row for each example, and a column for each of ``classes``.
        """
        return softmax(self._scores(w, self.X if X is None else self.features(X)), axis=1)

    def predict(self, w: Any, X: Any = None) -> Array:
        """The most probable label.

        Parameters
        ----------
        w : array
            All the weights and biases.
        X : array, DataFrame or sparse matrix, optional
            The rows. The default is the training examples.

        Returns
        -------
        ndarray
            One of ``classes`` for each row.
        """
        return self.classes[self.probabilities(w, X).argmax(axis=1)]

    def error(self, w: Any, X: Any = None, y: Any = None) -> float:
        """The fraction of the training examples, or of (X, y), that is misclassified.

        Parameters
        ----------
        w : array
            All the weights and biases.
        X, y : array, optional
            The rows and their labels.

        Returns
        -------
        float
            The mean zero-one loss.
        """
        X, y = self._examples(X, y)
        return float(np.mean(self.probabilities(w, X).argmax(axis=1) != y))

    def encoded_losses(self, w: Any, X: Matrix, y: Array) -> Array:
        """The cross-entropy on examples that `encode` has returned.

        Parameters
        ----------
        w : array
            All the weights and biases.
        X, y : array
            Examples that `encode` has returned.

        Returns
        -------
        ndarray
            -ln(the probability of its label), for each example.
        """
        return -log_softmax(self._scores(w, X), axis=1)[np.arange(len(y)), y]

    def gradient(self, w: Any) -> Array:
        """The gradient of the objective.

        Parameters
        ----------
        w : array
            All the weights and biases.

        Returns
        -------
        ndarray
            ∇L_S(w) + 2λw.
        """
        w = as_weights(w, self.d)
        return self.risk_gradient(w, self.X, self.y) + 2 * self.lam * w

    def risk_gradient(self, w: Array, X: Matrix, y: Array) -> Array:
        """The gradient of the mean loss, by backpropagation.

        Parameters
        ----------
        w : array
            All the weights and biases.
        X, y : array
            Examples that `encode` has returned.

        Returns
        -------
        ndarray
            The gradient in w, without the regularizer's.
        """
        if len(y) > _BLOCK:
            blocks = (slice(at, at + _BLOCK) for at in range(0, len(y), _BLOCK))
            sums = (len(y[rows]) * self.risk_gradient(w, X[rows], y[rows]) for rows in blocks)
            return np.divide(sum(sums), len(y))
        H, scores = self._forward(w, X)
        errors = (softmax(scores, axis=1) - (y[:, None] == range(len(self.classes)))) / len(y)
        back = errors @ self.layers(w).W2 * H * (1 - H)
        return np.concatenate([X.T @ back, back.sum(0), errors.T @ H, errors.sum(0)], axis=None)

    def __repr__(self) -> str:
        shape = f"{self.n_features}-{self.hidden}-{len(self.classes)}"
        return f"Network({shape}, m={self.m}, lam={self.lam:.4g})"


def _as_labels(y: Any, m: int, name: str) -> Array:
    labels = inputs.as_column(y, m, name)
    if inputs.is_text(labels, name) or labels.dtype.kind in "iub":
        return labels
    labels = inputs.as_targets(labels, m, name)
    if (labels % 1).any():
        raise ValueError(f"a network classifies, but {name} has {labels[labels % 1 != 0][0]:g}")
    return labels
