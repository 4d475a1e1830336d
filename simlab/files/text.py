"""Text files as people save them."""

import math
from pathlib import Path

from simlab.core.platform.atomic import note_input
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

MAX_BYTES = 20_000_000

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_text(path: Path, most: int = MAX_BYTES) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with any line ends made plain."""
    from charset_normalizer import from_bytes

    try:
        if path.exists() and not path.is_file():
            raise SimlabError(tr("{path} is not a file. Choose a file.", path=path))
        is_large = path.stat().st_size > most
        with path.open("rb") as file:
            data = b"" if is_large else file.read(most + 1)
        note_input(path)
    except SimlabError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SimlabError(
            tr("cannot read {path}: {cause}. Check its name and place.", path=path, cause=cause)
        ) from None
    if is_large or len(data) > most:
        raise SimlabError(
            tr(
                "{name} is over {most} MB. Choose a smaller file.",
                name=path.name,
                most=most // 10**6,
            )
        )
    matches = from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=math.inf
    )  # however odd its letters
    if not (readings := [it for it in matches if "\0" not in str(it)]):
        raise SimlabError(
            tr("{name} is not a text file. Save it as plain text, in UTF-8.", name=path.name)
        )
    # Not `best`, which takes a short file's "−4" in UTF-8 for "âˆ’4" in Windows-1252.
    text = str(min(readings, key=lambda it: (it.encoding != "utf_8", it.encoding != "cp1252")))
    return text.replace("\r\n", "\n").replace("\r", "\n")
