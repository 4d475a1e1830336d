"""What can go wrong, and why. A state holds the number of its cause."""

from enum import IntEnum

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


REASONS: dict[float, str] = {
    Cause.NO_CONTROLLER: tr("there was no controller"),
    Cause.NO_DESIGN: tr("no gain could be designed"),
    Cause.UNSTABLE: tr("the closed loop is not stable"),
    Cause.SHORT_HORIZON: tr("this horizon gives no stable loop"),
    Cause.LIMIT: tr("the force was at its limit"),
    Cause.TRACK: tr("the cart ran out of track"),
    Cause.TOO_FAR: tr("it leaned too far for linear control"),
    Cause.VARYING: tr("the plant varies with t, and the gain was designed for one moment"),
}


def loss(cause: float, on_cart: bool) -> Event:
    if on_cart:
        return Event(FELL, tr("Fell: {cause}", cause=REASONS[cause]))
    return Event(RAN_AWAY, tr("Ran away: {cause}", cause=REASONS[cause]))
