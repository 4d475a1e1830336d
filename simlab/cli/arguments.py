"""The flags of each command."""

import argparse
import re
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any, NoReturn

from simlab.core.values.errors import SimlabError, quoted, unknown
from simlab.core.values.languages import LANGUAGES
from simlab.core.values.messages import tr, translated, verbatim
from simlab.core.values.numbers import read_number
from simlab.files.places import user_path
from simlab.models.catalogue import MODELS

_SUMMARIES = {
    "run": tr("Simulate without a window, and write the signals."),
    "sweep": tr("Measure a scene over a range of parameters, on all cores."),
    "study": tr("Run one of a scene's studies, and write its report."),
    "fit": tr("Fit parameters to measured data, and give their uncertainties."),
    "answers": tr("List the hidden values that an exercise gives to each name of a class."),
    "list": tr("Name the scenes, or a scene's parameters, signals, measures, studies and presets."),
}


class _Parser(argparse.ArgumentParser):
    def add_argument(self, *flags: Any, **options: Any) -> argparse.Action:
        options["help"] = translated(options["help"])
        return super().add_argument(*flags, **options)

    def error(self, message: str) -> NoReturn:
        raise SimlabError(tr('{cause}. See "{command} --help".', cause=message, command=self.prog))


def _mistyped(message: str) -> Exception:
    return argparse.ArgumentTypeError(translated(message))


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise _mistyped(tr("{text} is not NAME=VALUE", text=quoted(text)))
    return name.strip(), value


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{3,4})[x×X]([0-9]{3,4})", text.strip())
    if not match or not (320 <= int(match[1]) <= 8192 and 240 <= int(match[2]) <= 8192):
        raise _mistyped(tr("{text} is not a size from 320x240 to 8192x8192", text=quoted(text)))
    return int(match[1]), int(match[2])


def _frames(text: str) -> int:
    if not re.fullmatch("0*[1-9][0-9]{0,6}", text):
        raise _mistyped(tr("{text} is not a count from 1 to 9999999", text=quoted(text)))
    return int(text)


def _number(text: str, unit: str = "") -> float:
    try:
        return read_number(text, unit)
    except SimlabError as error:
        raise _mistyped(verbatim(translated(error).rstrip("."))) from None


def parser_for(command: str) -> argparse.ArgumentParser:
    """The parser of `simlab COMMAND`; that of the window has no name."""
    about = _SUMMARIES.get(command, tr("Open the laboratory for mechanics and control."))
    others = [f"  simlab {name:<7} {translated(text)}" for name, text in _SUMMARIES.items()]
    parser = _Parser(
        prog=f"simlab {command}".strip(),
        description=translated(about),
        epilog=None if command else "\n".join([translated(tr("without a window:")), *others]),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
        add_help=False,
    )
    add = parser.add_argument
    add("-h", "--help", action="help", help=tr("show this help and exit"))
    language = tr("of the window, messages and figures; the default is the system's")
    add("--language", choices=tuple(LANGUAGES), help=language)
    scenes = tr("{names}, a model of the gallery, or a file", names=", ".join(MODELS))
    add("source", metavar="SCENE|FILE", nargs="?" if command in ("", "list") else None, help=scenes)
    if command == "list":
        return parser
    if command:
        form = tr("fr has the semicolons and decimal commas of a French spreadsheet")
        add("--csv", choices=("en", "fr"), default="en", help=form)
    if command == "answers":
        add("students", metavar="NAME", nargs="*", help=tr("in quotes, if it has spaces"))
        add("--names", metavar="FILE", type=user_path, help=tr("a text file, a name to a line"))
        add("--out", metavar="FILE", type=user_path, help=tr("without it, CSV is printed"))
        return parser
    if command == "study":
        add("name", metavar="STUDY", help=tr('"simlab list SCENE" names them'))
        add("--option", **_pairs(tr("an option of the study")))
    if command == "fit":
        add("data", metavar="DATA", type=user_path, help=tr("a table with a column of times"))
        free = tr("a parameter to fit; the starting state always is")
        add("--free", metavar="NAME", nargs="+", action="extend", required=True, help=free)
        column = tr("the column of a signal, as in theta1=Angle[deg]")
        add("--column", **_pairs(column, "SIGNAL=HEADING"))
    add("--preset", metavar="NAME", help=tr("start from a preset"))
    add("--set", **_pairs(tr("a parameter, as in theta0=90deg or length=[1,0.7]")))
    if command in ("", "run", "sweep"):
        add("--student", metavar="NAME", help=tr("your name, in an exercise that asks for it"))
    if command != "fit":
        function = tr("a Python file, whose function control(t, y) sets the inputs")
        add("--controller", metavar="FILE", type=user_path, help=function)
    if command == "sweep":
        values = tr("a range, or a list such as 0.2,0.35,0.5")
        add("--vary", required=True, **_pairs(values, "NAME=START:STOP:COUNT"))
        measures = tr("a measure, a signal at the end, min_SIGNAL, max_SIGNAL, or a formula")
        add("--measure", metavar="NAME", nargs="+", action="extend", required=True, help=measures)
    if command in ("run", "sweep"):
        add("--until", metavar="T", help=tr("end time in s (10, or the end of a saved run)"))
    if command == "run":
        add("--every", metavar="DT", help=tr("time between samples in s (0.005)"))
    if command:
        kinds = "csv, png, svg, pdf" + ", mp4, gif" * (command in ("run", "study"))
        ending = tr("ending in one of {kinds}; without it, CSV is printed", kinds=kinds)
        add("--out", metavar="FILE", type=user_path, help=ending)
    else:
        add("--size", metavar="WxH", type=_size, help=tr("of the window"))
        add("--frames", metavar="N", type=_frames, help=tr("quit after N frames of 1/60 s"))
        add("--screenshot", metavar="FILE", type=user_path, help=tr("save the last frame as a PNG"))
        version = f"simlab {import_module('simlab').__version__}"
        add("--version", action="version", version=version, help=tr("show the version and exit"))
    if command in ("study", "fit"):
        page = tr("the notes and the table too, on an A4 page")
        add("--report", action="store_true", help=page)
    if command in ("run", "study"):
        seconds = partial(_number, unit="s")
        add("--from", dest="start", metavar="T", type=seconds, help=tr("start of a film, in s"))
        if command == "study":
            add("--until", metavar="T", type=seconds, help=tr("end of a film, in s"))
        add("--plots", action="store_true", help=tr("a film has the plots too"))
        add("--speed", metavar="X", type=_number, help=tr("of a film; below 1 is slow motion"))
        add("--size", metavar="WxH", type=_size, help=tr("of a film"))
        add("--theme", choices=("dark", "light"), help=tr("of a film"))
    return parser


def _pairs(help: str, form: str = "NAME=VALUE") -> dict:
    return {"metavar": form, "type": _assignment, "action": "append", "default": [], "help": help}


def parse(arguments: Sequence[str]) -> tuple[str, argparse.Namespace]:
    command = arguments[0] if arguments and arguments[0] in _SUMMARIES else ""
    parser = parser_for(command)
    options, extra = parser.parse_known_args(arguments[bool(command) :])
    if not extra:
        return command, options
    if extra[0].startswith("-"):
        parser.error(tr("{command} has no flag {flag}", command=parser.prog, flag=quoted(extra[0])))
    if not command and re.fullmatch("[A-Za-z]+", arguments[0]) and arguments[0] not in MODELS:
        raise unknown(tr("no command {name}.", name=quoted(arguments[0])), arguments[0], _SUMMARIES)
    raise SimlabError(
        tr("{extra} is left over. Put a value that has spaces in quotes.", extra=quoted(extra[0]))
    )
