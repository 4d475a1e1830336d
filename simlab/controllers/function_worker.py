"""The process in which a user's file runs, so that the window can end it.

Each message is a line of JSON, which keeps every bit of a number. It imports nothing heavy, and so
starts at once.
"""

import faulthandler
import json
import os
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from types import ModuleType
from typing import Any

FUNCTION = "control"

_HEARTBEAT = 0.25  # s
_LONGEST_SILENCE = 60.0  # s without a heartbeat: compiled code is stuck, perhaps with no parent

Reply = list[Any]  # its kind, and then its details


class NoSuchSensor(KeyError):
    pass


class Measured(dict[str, float]):
    """The sensors' readings. The reference is there when asked for, but is not listed with them."""

    def __init__(self, readings: Mapping[str, float], reference: float) -> None:
        super().__init__(readings)
        self._reference = reference

    def __missing__(self, name: str) -> float:
        if name != "reference":
            raise NoSuchSensor(name)
        return self._reference


def returned(value: Any, inputs: Sequence[str]) -> Reply:
    """What a function gave, as a list of numbers if it can be read as one."""
    items = value
    if isinstance(value, Mapping) and set(value) == set(inputs):
        items = [value[name] for name in inputs]
    with suppress(TypeError, OverflowError):
        return ["numbers", _numbers(items)]
    return ["odd", " ".join(repr(value)[:200].split())]


def _numbers(value: Any) -> list[float]:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [number for it in value for number in _numbers(it)]
    if not isinstance(value, Real):
        raise TypeError
    return [float(value)]


def raised(error: BaseException, file: str) -> Reply:
    """With the last line of `file` that it passed through, or else 0."""
    frames = traceback.extract_tb(error.__traceback__)
    line = next((it.lineno for it in reversed(frames) if it.filename == file), 0)
    if isinstance(error, NoSuchSensor):
        return ["sensor", line, str(error.args[0])]
    if isinstance(error, SyntaxError) and error.filename == file:
        return ["raised", error.lineno, type(error).__name__, error.msg]
    return ["raised", line, type(error).__name__, str(error)[:1000]]


def _load(file: str) -> Any:
    """Run the file afresh. Its `if __name__ == "__main__"` part is left out."""
    module = sys.modules["simlab_controller"] = ModuleType("simlab_controller")
    module.__file__ = file
    exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))  # noqa: S102 - the user chose it
    return getattr(module, FUNCTION, None)


def _watch(send: Callable[[Reply], None], file: str) -> None:
    """Tell the parent which line runs. Once nobody listens, the parent is gone: follow it."""
    nowhere = os.open(os.devnull, os.O_WRONLY)
    while True:
        faulthandler.dump_traceback_later(_LONGEST_SILENCE, exit=True, file=nowhere)
        time.sleep(_HEARTBEAT)
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        lines = (line for it, line in traceback.walk_stack(frame) if it.f_code.co_filename == file)
        send(["at", next(lines, 0)])


def _serve(file: str) -> None:
    questions, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere, lock = os.open(os.devnull, os.O_RDWR), threading.Lock()
    os.dup2(nowhere, 0)  # input() and print() must not touch the messages
    os.dup2(2 if sys.stderr else nowhere, 1)
    sys.stdout, sys.dont_write_bytecode = sys.stderr, True
    sys.path.insert(0, str(Path(file).parent))
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the parent's to answer

    def send(reply: Reply) -> None:
        try:
            with lock:
                replies.write(json.dumps(reply).encode() + b"\n")
                replies.flush()
        except OSError:
            os._exit(0)

    threading.Thread(target=_watch, args=(send, file), daemon=True).start()
    function: Any = None
    for line in questions:
        afresh, t, readings, reference, inputs = json.loads(line)
        try:
            if afresh:
                function = _load(file)
                send(["loaded"])
            if callable(function):
                send(returned(function(t, Measured(readings, reference)), inputs))
            else:
                send(["missing"])
        except BaseException as error:  # sys.exit() too
            send(raised(error, file))
    os._exit(0)  # whatever threads the file has started


if __name__ == "__main__":
    _serve(sys.argv[1])
