"""Small motions along the constraints, whose forces add a stiffness where they curve."""

from itertools import combinations_with_replacement

import numpy as np

from simlab.core.mechanics.description import Slopes
from simlab.core.mechanics.restraints.assembly import constraint_rows
from simlab.core.mechanics.restraints.rows import Restraints
from simlab.core.values.arrays import Array

_SINGULAR = 1e-6  # of a row's usual length
_CLEARLY_FREE = 0.3  # of the freest coordinate's freedom


def constrained_slopes(
    free: Slopes, restraints: Restraints, t: float, phase: Array
) -> Slopes | None:
    """For constraints that stand still. At a singular pose there are none."""
    n, rank, size = restraints.coordinates, restraints.rank, len(free.mass)
    rest = phase.copy()
    rest[1 : 2 * n : 2] = 0
    rows = constraint_rows(restraints, t, rest)
    root = np.linalg.inv(np.linalg.cholesky(rows.mass)).T
    left, sizes, right = np.linalg.svd(restraints.weights[:, np.newaxis] * rows.jacobian @ root)
    if (sizes[:rank] < _SINGULAR).any():
        return None
    pushes = right[:rank] @ root.T @ free.forcing[:n]
    forces = -restraints.weights * (left[:, :rank] @ (pushes / sizes[:rank]))
    forcing, by_phase = free.forcing.copy(), free.by_phase.copy()
    forcing[:n] += forces @ rows.jacobian
    by_phase[:n, : 2 * n : 2] += _curvature(restraints, t, rest, forces)

    motions = np.zeros((size, size - rank))
    motions[:n, : n - rank], motions[n:, n - rank :] = root @ right[rank:].T, np.eye(size - n)
    independent = _independent(motions)
    tangent = np.linalg.solve(motions[independent].T, motions.T).T.astype(float)
    return Slopes(free.mass, forcing, by_phase, free.by_inputs, None, tangent, tuple(independent))


def _curvature(restraints: Restraints, t: float, rest: Array, forces: Array) -> Array:
    """Σ λ·∂²f/∂q², exactly: a row's bias is that quadratic form of the rates."""
    n = restraints.coordinates
    form = np.zeros((n, n))
    for i, j in combinations_with_replacement(range(n), 2):
        moving = rest.copy()
        moving[[2 * i + 1, 2 * j + 1]] = 1
        form[i, j] = form[j, i] = forces @ constraint_rows(restraints, t, moving).bias
    own = form.diagonal()
    return (form - own - own[:, np.newaxis]) / 2 + np.diag(1.5 * own)


def _independent(motions: Array) -> list[int]:
    """Rows that fix all the others, the earliest that will do."""
    left, chosen = np.linalg.qr(motions)[0], []
    for _ in range(motions.shape[1]):
        lengths = np.linalg.norm(left, axis=1)
        chosen.append(int((lengths >= _CLEARLY_FREE * lengths.max()).argmax()))
        direction = left[chosen[-1]] / lengths[chosen[-1]]
        left = left - np.outer(left @ direction, direction)
    return sorted(chosen)
