"""The command line. Bad input is one line on standard error, and exit status 2."""

import io
import os
import sys
from collections.abc import Sequence

from simlab.cli.arguments import parse
from simlab.cli.commands import COMMANDS
from simlab.core.errors import SimlabError


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a Windows pipe would choke on θ
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        command, options = parse(sys.argv[1:] if arguments is None else arguments)
        COMMANDS[command](options)
        sys.stdout.flush()
    except SimlabError as error:
        print(f"simlab: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        # Python flushes once more on its way out, and would complain again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):  # `| head` has seen enough
            print(f"simlab: {error}. Check the disk, and try again.", file=sys.stderr)
            return 2
    return 0
