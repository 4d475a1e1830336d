"""The command line. Bad input is one line on standard error, and exit status 2."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Callable, Mapping, Sequence

from simlab.core.platform.loading import importing
from simlab.core.values.errors import SimlabError
from simlab.core.values.languages import LANGUAGES, speaking
from simlab.core.values.messages import tr, translated
from simlab.core.values.notices import listening

_CLOSED_PIPE = (errno.EPIPE, errno.EINVAL)  # `| head` has seen enough; Windows says the second


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe would choke on θ
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with importing():  # in here, Ctrl+C during the slow imports leaves no traceback
            from simlab.cli.commands import COMMANDS
            from simlab.files.settings import Settings
        with speaking(_language_in(arguments) or Settings.load().spoken):
            return _run(arguments, COMMANDS)
    except KeyboardInterrupt:
        return 130


def _language_in(arguments: Sequence[str]) -> str | None:
    """It is read ahead of the other flags, whose help and refusals are said in it."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--language", nargs="?")
    code = parser.parse_known_args(arguments)[0].language
    return code if code in LANGUAGES else None


def _run(arguments: Sequence[str], commands: Mapping[str, Callable[..., None]]) -> int:
    from simlab.cli.arguments import parse

    try:
        command, options = parse(arguments)
        with listening(_tell):
            commands[command](options)
        print(end="", flush=True)  # unlike sys.stdout.flush, it does without a console
    except SimlabError as error:
        return _refuse(error.message)
    except MemoryError:
        return _refuse(tr("there is not enough memory for that. Sample less often, or end sooner."))
    except OSError as error:
        # Python flushes once more on its way out, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if error.errno not in _CLOSED_PIPE:
            return _refuse(tr("{error}. Check the disk, and try again.", error=error))
    return 0


def _tell(message: str) -> None:
    lines = translated(message).splitlines()  # a file's name may break the line
    print("simlab:", *lines, file=sys.stderr)


def _refuse(message: str) -> int:
    _tell(message)
    return 2
