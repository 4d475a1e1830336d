"""Why a pendulum fell, or a state ran away. A state holds the number of its cause."""

from enum import IntEnum

from simlab.core.values.messages import tr


class Cause(IntEnum):
    NONE = 0
    NO_CONTROLLER = 1
    NO_DESIGN = 2
    UNSTABLE = 3
    SHORT_HORIZON = 4
    LIMIT = 5
    TRACK = 6
    TOO_FAR = 7


_WORDS: dict[float, str] = {
    Cause.NO_CONTROLLER: tr("there was no controller"),
    Cause.NO_DESIGN: tr("no gain could be designed"),
    Cause.UNSTABLE: tr("the closed loop is not stable"),
    Cause.SHORT_HORIZON: tr("this horizon gives no stable loop"),
    Cause.LIMIT: tr("the force was at its limit"),
    Cause.TRACK: tr("the cart ran out of track"),
}


def in_words(cause: float) -> str:
    return _WORDS.get(cause, "it leaned too far for linear control")
