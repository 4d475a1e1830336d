"""The small response of a system with states, which has poles but no normal modes."""

from contextlib import suppress
from functools import lru_cache

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.linear import first_order, is_regular
from simlab.core.mechanics.oscillations import slopes_at_rest
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

_STEPS = 60  # of the search for rest
_ROUNDING = 1e-9  # of the fastest pole


class SmallResponse:
    """ẋ = A·x about the phase `rest`.

    The rate is that of the slowest pole that oscillates or, if none does, of the slowest pole.
    """

    def __init__(self, system: System, rest: Array) -> None:
        self.rest, self.slopes = rest, slopes_at_rest(system, rest)
        self._A = first_order(self.slopes)[:, 1 : 1 + len(rest)]
        self._shown = [system.variables.index(it) for it in system.principal_variables]
        self.stiffness = -self.slopes.by_phase[:, self._shown]
        poles = np.linalg.eigvals(self._A)
        least = _ROUNDING * np.abs(poles).max()
        self.is_stable = bool(poles.real.max() <= least)
        poles = poles[np.abs(poles) > least]  # the others only drift
        swinging = poles[poles.imag > least]
        self.rate = float(min(np.abs(swinging if len(swinging) else poles), default=0))
        self.decay_rate = float(min(-poles.real, default=0))

    def response(self, rate: float, force: Array) -> Array:
        """The steady swing of each coordinate and state under f = Re(force·exp(i·rate·t))."""
        pairs = len(self.rest) - len(force)
        pushes = np.zeros(len(self.rest), complex)
        pushes[np.r_[1 : 2 * pairs : 2, 2 * pairs : len(pushes)]] = np.linalg.solve(
            self.slopes.mass, force
        )
        try:
            return np.linalg.solve(1j * rate * np.eye(len(pushes)) - self._A, pushes)[self._shown]
        except np.linalg.LinAlgError:  # undamped, and exactly at a resonance
            return np.full(len(force), np.nan)


@lru_cache(maxsize=8)
def small_response(system: System) -> SmallResponse:
    """About the system's equilibrium if that is stable, or else the rest nearest its start."""
    free = system.without(Effect.DRIVE, Effect.CONTROL)
    guesses = [system.equilibrium.phase] if system.has_equilibrium else []
    for guess in (*guesses, system.start_phase):
        rest = _rest_near(free, guess)
        if rest is not None and (found := SmallResponse(free, rest)).is_stable:
            return found
    raise SimlabError(
        tr("there is no stable rest near the start. Start nearer one, or change the parameters.")
    )


def _rest_near(system: System, guess: Array) -> Array | None:
    """Newton's method. Least squares leaves alone what nothing depends on, as a rotor's angle."""
    phase = np.array(guess, float)
    phase[system.layout.rates] = 0
    free = [system.variables.index(it) for it in system.principal_variables]
    with suppress(np.linalg.LinAlgError):
        for _ in range(_STEPS):
            if not is_regular(slopes := slopes_at_rest(system, phase)):
                break
            slope = slopes.by_phase[:, free]
            if (np.abs(slopes.forcing) <= 1e-12 * np.abs(slope) @ (1 + np.abs(phase[free]))).all():
                return phase
            phase[free] -= np.linalg.lstsq(slope, slopes.forcing, rcond=None)[0]
    return None
