"""What a scene knows of its closed loop, apart from how that is drawn."""

import math
from functools import partial
from typing import Any, TypeVar

import numpy as np

from simlab.controllers.design import CONTROLLERS
from simlab.controllers.loop import Controlled
from simlab.controllers.trajectory import PLAN
from simlab.core.values.arrays import Array
from simlab.core.values.hidden import known, optional
from simlab.core.values.messages import joined, tr
from simlab.core.values.parameters import Values
from simlab.scenes.scene import Scene
from simlab.ui import clipboard
from simlab.ui.keys import Binding
from simlab.ui.popups import Entry

C = TypeVar("C", bound=Controlled)


class LoopScene(Scene[C]):
    is_aiming = False  # while the reference or the goal is dragged

    @property
    def has_inputs(self) -> bool:
        return bool(self.actual.input_variables)

    @property
    def is_brief(self) -> bool:
        """Whether the card leaves out its margins and its buttons."""
        return False

    @property
    def caveat(self) -> str:
        """What must be said beside its poles."""
        return ""

    def goal_limits(self, name: str) -> tuple[float, float]:
        """How far a variable of the goal can be dragged."""
        return -math.inf, math.inf

    def after_plan(self, before: C, goal: Array) -> Values:
        """The changes that hand a plan's goal back to the controller of `before`, if it suits."""
        return {}

    @property
    def controllers(self) -> dict[str, str]:
        """The titles of those on offer. A plan is not chosen, but found and played."""
        current = known(lambda: self.system.setting("controller"))
        return {name: it for name, it in CONTROLLERS.items() if name != PLAN or name == current}

    def choose(self, controller: str) -> None:
        """A typed gain that is still 0 starts from the K that was running."""
        system = self.system
        values: dict[str, Any] = {system.own("controller"): controller}
        with optional():
            is_free = system.own("gain") not in self.player.setup.locked
            if controller == "gain" and is_free and not np.any(system.setting("gain")):
                values[system.own("gain")] = self.gain
        if controller == "python":
            self.choose_function()
        else:
            self.player.set(values)

    @property
    def output_label(self) -> str:
        return self._label(self.system.output_name)

    def _label(self, signal: str) -> str:
        return self.actual.signals[signal].label

    # The clipboard.

    @property
    def elapsed(self) -> float:
        """Since the Riccati horizon began."""
        system = self.system
        return self.t - self.state[system.layout.begun] if system.design.varies else 0.0

    @property
    def gain(self) -> Array:
        """K at this moment."""
        return self.system.design.gain(np.array([self.elapsed]))[0]

    def matrices(self) -> dict[str, Array]:
        plant, design = self.system.linear, self.system.design
        outputs = [name for name, _ in plant.measurable if name not in plant.states]
        C, D = plant.rows(outputs if outputs and plant.sensors == plant.states else plant.sensors)
        found = {} if plant.unknown else {"A": plant.A, "B": plant.B, "C": C, "D": D}
        if design.feedback:
            found["K"] = self.gain
        if design.integral_gain is not None:
            found["Ki"] = design.integral_gain[:, np.newaxis]
        if design.observer_gain is not None:
            found["L"] = design.observer_gain
        return found

    def copy_entries(self) -> list[Entry]:
        if not (self.has_inputs and (names := joined(known(self.matrices, {}), ", "))):
            return []
        return [
            Binding(
                f"copy {language.lower()}",
                language[0].lower(),
                tr("Copy {matrices} for {language}", matrices=names, language=language),
                partial(self._copy, language),
            )
            for language in clipboard.LANGUAGES
        ]

    def _copy(self, language: str) -> None:
        matrices = self.matrices()
        clipboard.copy(clipboard.LANGUAGES[language](matrices))
        names = joined(matrices, ", ")
        self.say(tr("Copied {matrices} for {language}.", matrices=names, language=language))
