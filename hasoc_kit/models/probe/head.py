"""Logistic regression on soft labels. Shapes: N posts, F features, C labels."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

STEPS = 200  # of L-BFGS, which usually converges in a quarter of them


def fit_softmax(inputs: np.ndarray, counts: np.ndarray, c: float) -> np.ndarray:
    """Coefficients (F, C), with the intercepts as one more row. `c` is the inverse strength of the L2 penalty.

    `counts` (N, C) says how much each post counts for each label. scikit-learn would need a copy of the post for
    each of those, and would drop a label that no post has.
    """
    shape, totals = (inputs.shape[1] + 1, counts.shape[1]), counts.sum(1, keepdims=True)

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        coefficients, intercepts = np.split(flat.reshape(shape), [-1])
        logs = log_softmax(inputs @ coefficients.astype(inputs.dtype) + intercepts, axis=1)
        errors = np.exp(logs) * totals - counts
        gradient = np.vstack([inputs.T @ errors.astype(inputs.dtype) + coefficients / c, errors.sum(0)])
        return (coefficients**2).sum() / (2 * c) - (counts * logs).sum(), gradient.ravel()

    options = {"maxiter": STEPS, "ftol": 1e-7}
    found = minimize(loss_and_gradient, np.zeros(shape).ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(shape).astype(np.float32)
