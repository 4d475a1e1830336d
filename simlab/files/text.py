"""Text files as people save them."""

import codecs
from pathlib import Path

from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr

MAX_BYTES = 20_000_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def read_text(path: Path) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with any line ends made plain."""
    try:
        if path.exists() and not path.is_file():
            raise SimlabError(tr("{path} is not a file. Choose a file.", path=path))
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except SimlabError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise SimlabError(
            tr("cannot read {path}: {cause}. Check its name and place.", path=path, cause=cause)
        ) from None
    if len(data) > MAX_BYTES:
        raise SimlabError(
            tr(
                "{name} is over {max_bytes} MB. Choose a smaller file.",
                name=path.name,
                max_bytes=MAX_BYTES // 10**6,
            )
        )
    for encoding in _encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    raise SimlabError(
        tr("{name} is not a text file. Save it as plain text, in UTF-8.", name=path.name)
    )


def _encodings(data: bytes) -> list[str]:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return [encoding]
    if data[:200].count(0) * 3 > len(data[:200]):  # UTF-16 without its mark
        return ["utf-16-be" if data[0] == 0 else "utf-16-le"]
    return ["utf-8", "cp1252"]
