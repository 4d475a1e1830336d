"""The damped pendulum beside its undamped ghost, with each swing measured as it goes by."""

import math
from collections.abc import Sequence

import numpy as np

from simlab.core.mechanics.description import Effect
from simlab.core.mechanics.oscillations import quality, ratio_from_decrement, small_oscillations
from simlab.core.values.hidden import known
from simlab.core.values.messages import joined, tr
from simlab.core.values.numbers import format_number
from simlab.models.pendulum.damped import DampedPendulum
from simlab.models.pendulum.decay import decrement_between
from simlab.models.pendulum.periods import elliptic_period
from simlab.scenes import pages
from simlab.scenes.about import About
from simlab.scenes.chain import ChainScene
from simlab.scenes.scene import Plot, Readout
from simlab.studies.turning import Turn
from simlab.ui.canvas import Canvas
from simlab.ui.gui import Gui
from simlab.ui.keys import key


class DampedScene(ChainScene[DampedPendulum]):
    looks = ("shows_trail", "shows_decay")
    shows_trail = False
    shows_decay = False

    @property
    def invitation(self) -> str:
        if self.is_driven:
            return tr("The green arrow is the drive. Try its frequency, or the Resonance study.")
        if self.system.ghost and self.actual.has(Effect.FRICTION):
            return tr("Drag the bob and let go. The hollow ghost has no damping.")
        return tr("Set a start angle, and read the period after one whole swing.")

    @property
    def plots(self) -> Sequence[Plot]:
        return (
            Plot(tr("Angle"), ("theta1", "ghost_theta1"), seconds=20),
            Plot(tr("Phase portrait"), ("omega1",), x="theta1", seconds=40),
            Plot(tr("Energy"), self._energies, seconds=20),
        )

    def about(self) -> About:
        return pages.DAMPED

    @key("w", tr("Drive"), state="is_driven")
    def toggle_drive(self) -> None:
        self.player.set({"drive": 0 if self.is_driven else self.system.moderate_drive})

    @property
    def is_driven(self) -> bool:
        return self.actual.drive > 0

    @key("q", tr("Decay and Q"), state="shows_decay")
    def toggle_decay(self) -> None:
        self.shows_decay = not self.shows_decay
        if self.shows_decay and not self._has_theory:
            self.say(tr("The decay is measured for one link with no drive."))

    # The read-outs.

    @property
    def _has_theory(self) -> bool:
        return self.system.order == 1 and not self.is_driven

    def readouts(self) -> Sequence[Readout | None]:
        system, swing = self.system, self.last_swing()
        amplitude = swing[1].amplitude if swing else math.nan

        def exact() -> float:
            seconds = elliptic_period(system.length[0], system.g, amplitude)
            return seconds if self._has_theory else math.nan

        def small() -> float:
            if system.order == 1:  # which holds whatever the mass and the damping
                return elliptic_period(system.length[0], system.g, 0)
            return small_oscillations(system).period

        def regime() -> Readout:
            label = tr("Viscous part") if system.is_rough else tr("Regime")
            return Readout(label, small_oscillations(system).regime.value)

        # The rows stay put as links are added, so that the panel does not move under the mouse.
        found = [
            known(regime),
            Readout.number("amplitude", tr("Amplitude"), lambda: amplitude, "rad"),
            self.measured_period(),
            Readout.number("exact_period", tr("Exact, undamped"), exact, "s", 5),
            Readout.number(
                "small_period",
                "2π√(l/g)" if system.order == 1 else tr("Slowest mode"),
                small,
                "s",
                5,
            ),
        ]
        if self.shows_decay:
            found += self._decay_readouts(swing if self._has_theory else [])
        return [*found, *map(self.readout, self._energies)]

    @property
    def _energies(self) -> tuple[str, ...]:
        return ("energy", "heat", "work") if self.is_driven else ("energy", "heat")

    def _decay_readouts(self, swing: list[Turn]) -> list[Readout]:
        # Rounded to what the record can tell, so that an undamped swing shows none.
        decrement = round(decrement_between(*swing[1:]), 6) if swing else math.nan
        ratio = ratio_from_decrement(decrement)
        columns = [(tr("measured"), decrement, ratio, quality(ratio))]
        if theory := known(lambda: small_oscillations(self.system)):
            ratio = theory.damping_ratio
            title = tr("viscous theory") if self.system.is_rough else tr("theory")
            columns.append((title, theory.decrement, ratio, quality(ratio)))
        headings, *rows = zip(*columns, strict=True)
        names = "decrement", "damping_ratio", "quality"
        labels = tr("Decrement δ"), tr("Ratio ζ"), tr("Quality Q")
        return [
            Readout("", joined(headings, " | ")),
            *(
                Readout(label, " | ".join(format_number(it, 3) for it in row), None, name, row[0])
                for name, label, row in zip(names, labels, rows, strict=True)
            ),
        ]

    # The drawing.

    def draw(self, gui: Gui) -> None:
        if self.is_driven:
            self._draw_drive(gui.canvas)
        super().draw(gui)

    def _draw_drive(self, canvas: Canvas) -> None:
        """An arrow curled about the pivot, as long as the torque is strong just now."""
        share = math.sin(math.tau * self.actual.drive_frequency * self.t)
        turned = share * np.linspace(0, 2.4, 32)
        outward = np.sin(turned) + 1j * np.cos(turned)  # on screen, y points down
        arc = complex(*self.camera.origin) + 30 * outward
        barbs = arc[-1] + outward[-1] * (8j * share + np.array([6, -6]) * abs(share))
        for path in (arc, np.array([barbs[0], arc[-1], barbs[1]])):
            canvas.line(np.column_stack([path.real, path.imag]), "green", 3)
