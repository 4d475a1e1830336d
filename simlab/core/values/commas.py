"""Decimal commas, put into text whose numbers were written with points."""

import re

_SPARED_OR_NUMBER = re.compile(
    r"""
    "[^"]*" | «[^»]*»                       # what a user wrote
    | (?<!\S) \S* (?: \\ | \.[^\W\d] ) \S*  # a file's name, or a path on Windows
    | (?<!\S) [~.]* / [^\s/]+ / \S*         # a path elsewhere
    | (?P<number> (?<![\w.]) \d+ \. \d+ (?! \.?\d | _ ) )  # but not v1.2, nor 1.2.3
    """,
    re.VERBOSE,
)
_LISTED = re.compile(r"\d,\d|\d°?, [-+−±]?\d")
_HIGH_SIGN = re.compile(r"(?<=\S)(?=[;:] )")


def with_commas(text: str) -> str:
    """As French writes "0.5, 2": with a decimal comma, and so a semicolon between the items."""
    changed = _SPARED_OR_NUMBER.sub(_comma, text)
    return punctuated(changed, changed) if changed != text or _is_numbers(text) else text


def punctuated(form: str, filled: str) -> str:
    """The signs that set out a text, as French has them once the text reads `filled`."""
    if _LISTED.search(filled):
        form = form.replace(", ", "; ")
    return _HIGH_SIGN.sub("\u00a0", form)


def _comma(match: re.Match[str]) -> str:
    return match[0].replace(".", ",") if match["number"] else match[0]


def _is_numbers(text: str) -> bool:
    """A list or a matrix with no words, unlike a line of a sentence that is already French."""
    return bool(re.search(r"\d\S*[,;] [-+−±]?\d", text)) and not re.search(r"[^\W\d]{4}", text)
