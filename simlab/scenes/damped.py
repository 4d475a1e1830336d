"""The damped pendulum, beside its undamped ghost."""

from collections.abc import Sequence

from simlab.scenes.pendulum import PendulumScene
from simlab.scenes.scene import Plot, Readout


class DampedScene(PendulumScene):
    shows_trail = False

    @property
    def hint(self) -> str:
        if self.bench.playing:
            return "Drag the bob and let go. The hollow ghost has no damping."
        return super().hint

    @property
    def plots(self) -> Sequence[Plot]:
        return (
            Plot("Angle", ("theta1", "ghost_theta1"), seconds=20),
            Plot("Phase portrait", ("omega1",), x="theta1", seconds=40),
            Plot("Energy", ("energy", "heat"), seconds=20),
        )

    def readouts(self) -> Sequence[Readout]:
        return [*map(self.readout, ("theta1", "energy", "heat")), self.readout("drift", 2)]
