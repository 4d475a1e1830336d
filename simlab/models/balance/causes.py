"""What can go wrong, and why. A state holds the number of its cause."""

from dataclasses import replace
from enum import IntEnum

from simlab.controllers.design import Design, designed
from simlab.controllers.loop import Controlled
from simlab.core.mechanics.hybrid import Event
from simlab.core.values.messages import tr

FELL, RAN_AWAY = "fell", "ran_away"  # kinds of event
HIT_THE_END = Event("hit_the_end", tr("Hit the end of the track"))


class Cause(IntEnum):
    NONE = 0
    NO_CONTROLLER = 1
    NO_DESIGN = 2
    UNSTABLE = 3
    SHORT_HORIZON = 4
    LIMIT = 5
    TRACK = 6
    TOO_FAR = 7
    VARYING = 8
    DELAY = 9
    SAMPLING = 10
    OBSERVER = 11
    ESTIMATE = 12
    FUNCTION = 13
    PLAN = 14


REASONS: dict[float, str] = {
    Cause.NO_CONTROLLER: tr("there was no controller"),
    Cause.NO_DESIGN: tr("no gain could be designed"),
    Cause.UNSTABLE: tr("the closed loop is not stable"),
    Cause.SHORT_HORIZON: tr("this horizon gives no stable loop"),
    Cause.LIMIT: tr("the force was at its limit"),
    Cause.TRACK: tr("the cart ran out of track"),
    Cause.TOO_FAR: tr("it leaned too far for linear control"),
    Cause.VARYING: tr("the plant varies with t, and the gain was designed for one moment"),
    Cause.DELAY: tr("the delay is more than this loop can bear"),
    Cause.SAMPLING: tr("the samples are too far apart"),
    Cause.OBSERVER: tr("the loop is not stable with this observer"),
    Cause.ESTIMATE: tr("the observer's estimate was far off"),
    Cause.FUNCTION: tr("the Python function did not hold it"),
    Cause.PLAN: tr("it strayed too far from the plan"),
}


def fault_of_design(system: Controlled, t: float) -> Cause:
    """Why the loop was bound to fail by the time t, whatever befell it; or NONE.

    The delay, the observer and the sampling are taken away in turn, until the loop holds.
    """
    plant, request, design = system.linear, system.request, system.design

    def holds(design: Design) -> bool:
        if request.controller == "pid":  # it leaves the cart adrift, which is no cause as yet
            return not design.refusal and max(it.real for it in design.poles) * t < 1
        return not design.refusal and design.stabilises

    if not system.is_closed:
        return Cause.NO_CONTROLLER
    if request.controller == "python":
        return Cause.NONE
    if design.refusal:
        return Cause.NO_DESIGN
    if system.trajectory:
        return Cause.PLAN
    if system.has_aperiodic_force:
        return Cause.VARYING
    if holds(design):
        return Cause.NONE
    request = replace(request, delay=0.0)
    if holds(designed(plant, request)):
        return Cause.DELAY
    if system.has_observer:
        plant, request = replace(plant, sensors=plant.states), replace(request, noise=(0.0,))
        if holds(designed(plant, request)):
            return Cause.OBSERVER
    if holds(designed(plant, replace(request, sample_time=0.0))):
        return Cause.SAMPLING
    return Cause.SHORT_HORIZON if design.varies else Cause.UNSTABLE


def loss(cause: float, on_cart: bool) -> Event:
    if on_cart:
        return Event(FELL, tr("Fell: {cause}", cause=REASONS[cause]))
    return Event(RAN_AWAY, tr("Ran away: {cause}", cause=REASONS[cause]))
