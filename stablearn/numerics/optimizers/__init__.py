"""The learning algorithms, a file each: `rlm`, `gd`, `sgd` and `svrg`. Read those first.

F is the objective, and fᵢ = ℓ(·, zᵢ) + λ‖·‖² is one example's share of it. Work is counted in
passes, of m single-example gradients each.

- Around the methods: `schedules` has the step sizes, `stochastic` the draws and averages that SGD
  and SVRG share, `running` the stopping rule and the verdict, and `trace` the record of a run.
- Beneath them: `engines` gives each model's gradients, and `loops` holds the compiled steps.
"""
