"""How well a fit's numbers are known, and which of them are not known at all.

Near the best fit, each estimate is a weighted sum of the data. Its variance is the spectrum of
those weights times that of the residuals. For white noise this is the textbook formula. A misfit
that swings with the motion makes it many times larger, as it should.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, special
from scipy.ndimage import uniform_filter1d
from scipy.sparse.csgraph import connected_components

from simlab.core.values.arrays import Array
from simlab.studies.fitting.shooting import EXACT, Shooting, Trial

_SINGULAR = 2e-4  # below this, a combination's effect is that of the difference quotients' errors
_BAND = 17  # lines of the spectrum that are averaged
_CHANCE = 1e-3  # that white noise is taken for correlated


class Uncertainty(NamedTuple):
    shared: Array  # of the parameters' vector, then of the offsets
    start: Array
    groups: list[list[int]]  # of entries that the data cannot separate
    correlation: Array
    widening: float  # by the correlation of the residuals, at the most
    has_pattern: bool


def uncertainty(shooting: Shooting, trial: Trial) -> Uncertainty:
    noise, count = shooting.noise(trial), len(trial.point.parameters)
    shared, own = (it / noise[:, np.newaxis] for it in shooting.jacobian(trial))
    shape, width = shared.shape[:2], shared.shape[2]
    size = shape[0] * shape[1]
    whole = np.linalg.norm(shared.reshape(size, width), axis=0)
    # Whatever another start of a stretch could mimic says nothing of the parameters.
    for part in reversed(shooting.parts):
        block = own[part].reshape(-1, own.shape[2])
        inverse = _inverse(block, 1e-9)[0]
        mimicked = inverse @ shared[part].reshape(len(block), width)
        shared[part] -= own[part] @ mimicked
    left = shared.reshape(size, width)
    felt = np.append(shooting.unknowns.size, np.ones(width - count)) * whole
    idle = (np.linalg.norm(left, axis=0) <= 1e-6 * whole) | (
        felt < 1e-6 * np.linalg.norm(shooting.record.spread / noise)
    )
    left[:, idle] = 0
    weights, null = _inverse(left, _SINGULAR)
    of_start = -mimicked @ weights
    of_start[:, : inverse.shape[1]] += inverse
    weights = np.vstack([weights, of_start])

    residuals, points = trial.residuals / noise, shooting.there.sum()
    unknown = width + trial.point.nodes.size
    white = np.linalg.norm(weights, axis=1) * np.sqrt(points / max(points - unknown, 1))
    errors, has_pattern = white, False
    if shooting.misfit(trial) > 100 * EXACT and _is_correlated(residuals):
        # The fit has taken some of the residuals out of the very band that matters.
        spared = 2 * _BAND / max(2 * _BAND - width - own.shape[2], _BAND)
        filled = residuals * np.sqrt(shape[0] / shooting.counts)
        variances = _variances(weights.reshape(-1, *shape), filled)
        errors = np.maximum(white, np.sqrt(spared * variances * points / max(points - unknown, 1)))
        has_pattern = _autocorrelations(residuals, 1).max() > 0.5
    widening = float(np.max(errors / np.where(white > 0, white, 1)))

    lengths = np.linalg.norm(weights[:count], axis=1, keepdims=True)
    directions = weights[:count] / np.where(lengths > 0, lengths, 1)
    correlation = directions @ directions.T
    vague = shooting.unknowns.log & (errors[:count] > 1)  # not even known to a factor of e
    lost = (np.diag(null)[:count] > 1e-4) | vague
    tied = (np.abs(null[:count, :count]) > 1e-4) | (np.outer(vague, vague) & (correlation**2 > 0.8))
    labels = connected_components(tied, directed=False)[1] if count else np.zeros(0)
    groups = [np.flatnonzero(lost & (labels == it)).tolist() for it in np.unique(labels[lost])]
    shared_errors = np.where(np.diag(null) > 1e-4, np.nan, errors[:width])
    return Uncertainty(
        shared_errors, errors[width:], groups, correlation, widening, has_pattern or widening > 2
    )


def _inverse(matrix: Array, least: float) -> tuple[Array, Array]:
    """The pseudo-inverse whatever the columns' units, and the projector on what it leaves out."""
    norms = np.linalg.norm(matrix, axis=0)
    norms[norms == 0] = 1
    u, singular, vt = np.linalg.svd(matrix / norms, full_matrices=False)
    kept = singular > least
    inverse = (vt[kept].T / singular[kept] / norms[:, np.newaxis]) @ u[:, kept].T
    return inverse, vt[~kept].T @ vt[~kept]


def _autocorrelations(residuals: Array, lag: int) -> Array:
    power = np.maximum((residuals**2).sum(axis=0), 1e-300)
    return (residuals[lag:] * residuals[:-lag]).sum(axis=0) / power


def _is_correlated(residuals: Array) -> bool:
    """By Box and Pierce's test, by a peak in the spectrum, or from one signal to another."""
    rows, signals = residuals.shape
    there = (residuals != 0).astype(float)
    lags, counts = min(20, rows // 4), np.maximum(there.sum(axis=0), 1)
    scores = sum(counts * _autocorrelations(residuals, it + 1) ** 2 for it in range(lags))
    power = _smoothed(np.abs(fft.fft(residuals, axis=0)) ** 2)
    peak = (power / np.maximum(power.mean(axis=0), 1e-300)).max()
    across = np.triu(residuals.T @ residuals / np.sqrt(np.maximum(there.T @ there, 1)), 1)
    return bool(
        np.max(scores) > special.chdtri(lags, _CHANCE / signals)
        or peak > special.chdtri(2 * _BAND, _CHANCE / residuals.size) / (2 * _BAND)
        or np.abs(across).max() > 4
    )


def _smoothed(spectrum: Array) -> Array:
    return uniform_filter1d(spectrum, min(_BAND, len(spectrum)), axis=0, mode="wrap")


def _variances(weights: Array, residuals: Array) -> Array:
    """Of the sums with `weights[estimate, row, signal]`, over noise like these residuals."""
    spectrum, rows = fft.fft(residuals, axis=0), len(residuals)
    cross = _smoothed(spectrum[:, :, np.newaxis] * spectrum[:, np.newaxis].conj())
    each = (fft.fft(it, axis=0) for it in weights)
    sums = [np.einsum("fa,fab,fb->", it.conj(), cross, it).real for it in each]
    return np.maximum(sums, 0) / rows**2
