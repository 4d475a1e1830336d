"""A model with constraints: its motion obeys them, and each new state is brought onto them."""

from functools import cached_property

import numpy as np

from simlab.core.mechanics.dynamics import Dynamics
from simlab.core.mechanics.pulling import Kinematics
from simlab.core.mechanics.restraints import assembly, bilateral
from simlab.core.mechanics.restraints.rows import Restraints
from simlab.core.mechanics.signals import Rows
from simlab.core.values.arrays import Array
from simlab.models.custom.mechanism import Mechanism


class Restrained(Mechanism):
    @cached_property
    def restraints(self) -> Restraints:
        plain = super().restraints
        return assembly.surveyed(plain, self.start_phase) if plain.constraints else plain

    def restrain(self, dynamics: Dynamics) -> Dynamics:
        if not self.description.constraints:
            return dynamics
        return bilateral.constrain(dynamics, self.restraints, self.layout)

    def contact_forces(self, rows: Rows) -> Array:
        """The generalised forces of whatever wraps the constraints: a row for each time."""
        return np.zeros((len(rows.t), len(self.description.coordinates)))

    @cached_property
    def guided_kinematics(self) -> Kinematics:
        if not self.description.constraints:
            return self.kinematics
        return bilateral.along_constraints(self.kinematics, self.restraints)

    @cached_property
    def free_dynamics(self) -> Dynamics:
        return self.restrain(self.unrestrained_dynamics)

    @cached_property
    def handled_dynamics(self) -> Dynamics:
        return self.restrain(
            self.guided_kinematics.with_hand(self.unrestrained_dynamics, self.layout)
        )
