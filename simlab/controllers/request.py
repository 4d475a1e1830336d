"""The user's choice of a controller, as a value that can be a key."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from simlab.controllers.plant import Cells
from simlab.controllers.poles import AUTO
from simlab.core.mechanics.system import System
from simlab.core.values.arrays import Array


@dataclass(frozen=True)
class Request:
    """Each field but `weights` is the parameter of that name."""

    controller: str
    weights: tuple[float, ...]  # the diagonal of Q, unless Q is given
    input_weight: float = 1.0
    poles: str = AUTO
    decay_rate: float = 0.5
    horizon: float = 5.0
    final_weight: float = 10.0
    gain: Cells = ()
    Q: Cells = ()
    R: Cells = ()
    kp: float = 0.0
    ki: float = 0.0
    kd: float = 0.0
    derivative_filter: float = 0.01
    anti_windup: bool = True
    integral: bool = False
    integral_weight: float = 10.0
    observer: str = "kalman"
    observer_poles: str = AUTO
    process_noise: float = 0.1
    sample_time: float = 0.0
    delay: float = 0.0
    noise: tuple[float, ...] = (0.0,)

    @classmethod
    def of(cls, system: System, weights: Sequence[float] = (), sample_time: float = 0.0) -> Self:
        """From a system's settings. The other arguments, where given, take the place of theirs."""
        given: dict[str, Any] = {it.name: system.setting(it.name) for it in fields(cls)}
        weights, size = tuple(weights) or system.setting("state_weight"), len(system.variables)
        given["weights"] = tuple(weights) * (size if len(weights) == 1 else 1)
        given["sample_time"] = sample_time or given["sample_time"]
        return cls(**{name: it for name, it in given.items() if it is not None})

    @property
    def feeds_state_back(self) -> bool:
        if self.controller == "gain":
            return bool(np.any(self.gain))
        return self.controller not in ("none", "pid", "python", "plan")

    @property
    def integrates(self) -> bool:
        """Whether the state that is fed back ends with the integral of output − reference."""
        return self.integral and self.controller in ("lqr", "poles")

    def costs(self, inputs: int) -> tuple[Array, Array]:
        """Q and R. The integral's weight is not in them."""
        Q = np.array(self.Q) if self.Q else np.diag(self.weights)
        return Q, np.array(self.R) if self.R else self.input_weight * np.eye(inputs)
