"""The comparison of controllers, in Balance's own words and on its track."""

import numpy as np

from simlab.core.values.messages import joined, tr
from simlab.models.balance.system import Balance
from simlab.studies.feedback import compare
from simlab.studies.feedback.methods import Run


class Compare(compare.Compare[Balance]):
    def plant_note(self, system: Balance) -> str:
        if system.on_cart:
            return tr("All run on the linearised cart.")
        return tr("All run on the same plant.")

    def limit_name(self, system: Balance) -> str:
        return "max_force" if system.on_cart else "u_max"

    def outcome(self, system: Balance, run: Run) -> str:
        leaves = system.on_cart and np.abs(run.x[:, 0] + system.goal).max() > system.edge
        return joined([run.outcome, tr("leaves the track")], "; ") if leaves else run.outcome
