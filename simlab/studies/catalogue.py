"""The shared studies, in the order of the Explore menu."""

from typing import Any

from simlab.studies.bifurcation import Bifurcation
from simlab.studies.fan import Fan
from simlab.studies.feedback.bode import Bode
from simlab.studies.feedback.compare import Compare
from simlab.studies.feedback.riccati import Riccati
from simlab.studies.feedback.step import Step
from simlab.studies.integrators import Integrators
from simlab.studies.linearisation import Linearisation
from simlab.studies.lyapunov import Lyapunov
from simlab.studies.modes import NormalModes
from simlab.studies.period import Period
from simlab.studies.plan import Planning
from simlab.studies.poincare import PoincareSection
from simlab.studies.portrait import Portrait
from simlab.studies.resonance import Resonance
from simlab.studies.strobe import StroboscopicSection
from simlab.studies.study import Study

SHARED_STUDIES: list[type[Study[Any]]] = [
    Step,
    Bode,
    Compare,
    Riccati,
    Planning,
    Linearisation,
    Lyapunov,
    Period,
    Portrait,
    NormalModes,
    Resonance,
    PoincareSection,
    StroboscopicSection,
    Bifurcation,
    Fan,
    Integrators,
]
