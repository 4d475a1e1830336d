"""How well a fit's numbers are known, and which of them are not known at all.

Near the best fit, each estimate is a weighted sum of the data. Its variance is the spectrum of
those weights times that of the residuals. For white noise this is the textbook formula. A misfit
that swings with the motion makes it many times larger, as it should.
"""

from typing import NamedTuple

import numpy as np
import scipy  # which loads each of its parts when that is first used, and not at start-up
from numpy.typing import NDArray

from simlab.core.values.arrays import Array
from simlab.studies.fitting.shooting import EXACT, Shooting, Trial

_SINGULAR = 2e-4  # below this, a combination's effect is that of the difference quotients' errors
_AS_ONE = 0.9995  # a correlation at which the least flaw of the model would decide between two
_BAND = 17  # lines of the spectrum that are averaged
_CHANCE = 1e-3  # that white noise is taken for correlated


class Uncertainty(NamedTuple):
    parameters: Array  # of their vector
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
        has_pattern = max(np.abs(_autocorrelations(residuals, it)).max() for it in (1, 2, 3)) > 0.5
    widening = float(np.max(errors / np.where(white > 0, white, 1)))

    lengths = np.linalg.norm(weights[:count], axis=1, keepdims=True)
    directions = weights[:count] / np.where(lengths > 0, lengths, 1)
    correlation = directions @ directions.T
    vague = shooting.unknowns.log & (errors[:count] > 1)  # not even known to a factor of e
    natural = np.where(shooting.unknowns.log, 1, np.abs(trial.point.parameters) + errors[:count])
    norms = np.linalg.norm(left, axis=0)[:count]
    tied = _tied(null[:, :count], norms * natural, norms * lengths[:, 0])
    tied |= np.outer(vague, vague) & (correlation**2 > 0.8)
    tied |= (np.abs(correlation) > _AS_ONE) & ~np.eye(count, dtype=bool)
    labels = (
        scipy.sparse.csgraph.connected_components(tied, directed=False)[1] if count else np.zeros(0)
    )
    lost = tied.any(axis=0)
    groups = [np.flatnonzero(lost & (labels == it)).tolist() for it in np.unique(labels[lost])]
    return Uncertainty(
        errors[:count], errors[width:], groups, correlation, widening, has_pattern or widening > 2
    )


def _tied(null: Array, effects: Array, leverage: Array) -> NDArray[np.bool_]:
    """Which entries move together along the directions that change nothing.

    An entry's part in one must be more than the quotients' errors, times its `leverage`, could
    give it. And it must move by a fair part of its own size, which has these `effects`.
    """
    null = null * (np.linalg.norm(null, axis=0) > 1e-5 * leverage)
    null = null[np.linalg.norm(null, axis=1) > 1e-2]  # not those of the offsets alone
    if not null.size:
        return np.zeros((len(effects), len(effects)), bool)
    basis = np.linalg.qr((null / np.where(effects > 0, effects, 1)).T)[0]
    projector = basis @ basis.T
    moves = np.diag(projector) > 1e-4
    return (np.abs(projector) > 1e-4) & np.outer(moves, moves)


def _inverse(matrix: Array, least: float) -> tuple[Array, Array]:
    """The pseudo-inverse whatever the columns' units, and the directions that it leaves out."""
    norms = np.linalg.norm(matrix, axis=0)
    norms[norms == 0] = 1
    u, singular, vt = np.linalg.svd(matrix / norms, full_matrices=False)
    kept = singular > least
    inverse = (vt[kept].T / singular[kept] / norms[:, np.newaxis]) @ u[:, kept].T
    return inverse, vt[~kept]


def _autocorrelations(residuals: Array, lag: int) -> Array:
    power = np.maximum((residuals**2).sum(axis=0), 1e-300)
    return (residuals[lag:] * residuals[:-lag]).sum(axis=0) / power


def _is_correlated(residuals: Array) -> bool:
    """By Box and Pierce's test, by a peak in the spectrum, or from one signal to another."""
    rows, signals = residuals.shape
    there = (residuals != 0).astype(float)
    lags, counts = min(20, rows // 4), np.maximum(there.sum(axis=0), 1)
    scores = sum(counts * _autocorrelations(residuals, it + 1) ** 2 for it in range(lags))
    power = _smoothed(np.abs(scipy.fft.fft(residuals, axis=0)) ** 2)
    peak = (power / np.maximum(power.mean(axis=0), 1e-300)).max()
    across = np.triu(residuals.T @ residuals / np.sqrt(np.maximum(there.T @ there, 1)), 1)
    return bool(
        np.max(scores) > scipy.special.chdtri(lags, _CHANCE / signals)
        or peak > scipy.special.chdtri(2 * _BAND, _CHANCE / residuals.size) / (2 * _BAND)
        or np.abs(across).max() > 4
    )


def _smoothed(spectrum: Array) -> Array:
    return scipy.ndimage.uniform_filter1d(spectrum, min(_BAND, len(spectrum)), axis=0, mode="wrap")


def _variances(weights: Array, residuals: Array) -> Array:
    """Of the sums with `weights[estimate, row, signal]`, over noise like these residuals."""
    spectrum, rows = scipy.fft.fft(residuals, axis=0), len(residuals)
    cross = _smoothed(spectrum[:, :, np.newaxis] * spectrum[:, np.newaxis].conj())
    each = (scipy.fft.fft(it, axis=0) for it in weights)
    sums = [np.einsum("fa,fab,fb->", it.conj(), cross, it).real for it in each]
    return np.maximum(sums, 0) / rows**2
