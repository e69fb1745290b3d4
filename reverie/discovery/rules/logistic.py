"""Ridge logistic regression by Newton's method."""

import numpy as np

from reverie.storage.arrays import Array

_MAX_ITERATIONS = 25
_MAX_STEP_HALVINGS = 12
_RELATIVE_TOLERANCE = 2e-3
_INTERCEPT_PENALTY = 0.01


def compute_sigmoid(logits: Array) -> Array:
    """Return the logistic function of `logits`, which is never rounded to 0."""
    return np.asarray(1 / (1 + np.exp(-logits.clip(-50, 50))))


def fit_logistic(features: Array, targets: Array, row_weights: Array, penalty: float) -> Array:
    """Return the coefficients that minimise the weighted log loss plus an L2 penalty.

    Args:
        features: A float32 matrix whose last column is the intercept.
        targets: A boolean for each row.
        row_weights: The weight of each row in the loss.
        penalty: The coefficient of half the squared norm.
    """
    penalties = np.full(features.shape[1], penalty)
    penalties[-1] = _INTERCEPT_PENALTY

    def evaluate_loss(coefficients: Array) -> tuple[float, Array]:
        logits = features @ coefficients.astype(np.float32)
        losses = np.logaddexp(0, np.where(targets, -logits, logits))
        return float(row_weights @ losses + penalties @ coefficients**2 / 2), logits

    coefficients = np.zeros(features.shape[1])
    coefficients[-1] = np.log((row_weights @ targets + 1) / (row_weights @ ~targets + 1))
    loss, logits = evaluate_loss(coefficients)
    for _ in range(_MAX_ITERATIONS):
        probabilities = compute_sigmoid(logits)
        residuals = (row_weights * (probabilities - targets)).astype(np.float32)
        deviations = np.sqrt(row_weights * probabilities * (1 - probabilities))
        scaled = features * deviations.astype(np.float32)[:, None]
        update = np.linalg.solve(
            scaled.T @ scaled + np.diag(penalties), residuals @ features + penalties * coefficients
        )
        for _ in range(_MAX_STEP_HALVINGS):
            new_loss, logits = evaluate_loss(coefficients - update)
            if new_loss <= loss:
                break
            update /= 2
        else:
            break
        coefficients -= update
        if loss - new_loss < _RELATIVE_TOLERANCE * loss:
            break
        loss = new_loss
    return coefficients
