"""A user's names as labels, in LaTeX and in file names."""

import re
import unicodedata
from collections.abc import Iterable

from simlab.core.mechanics.description import Equation
from simlab.core.values.messages import arranged, tr, worded
from simlab.core.values.numbers import subscript
from simlab.models.custom.description import Description

_FEW = 6  # numbered names, which are still shown one by one
_MACROS = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_GREEK = dict(zip(_MACROS.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", strict=True))
_IN_LATEX = str.maketrans({it: rf"{{\{name}}}" for name, it in _GREEK.items()} | {"_": r"\_"})
_DIGITS = str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789")


def _parts(name: str) -> tuple[str, str]:
    """The symbol and the subscript: θ and 1 for `theta1`, k and wall for `k_wall`."""
    match = re.fullmatch(r"([^_]+)_(.+)|(.*[^0-9_])([0-9]+)", name.translate(_DIGITS))
    head, tail = (match[1] or match[3], match[2] or match[4]) if match else (name, "")
    return _GREEK.get(head, head), _GREEK.get(tail, tail)


def label(name: str) -> str:
    """`theta1` as θ₁, and `rope_length` as rope length. The gallery's words are translated."""
    place, _, last = name.rpartition("_")
    if place and last == "force":
        return tr("{name} force", name=label(place))
    if place and last == "friction":
        return tr("{name} friction", name=label(place))
    if place and last in ("x", "y"):
        return arranged("{name} {axis}", name=label(place), axis=last)
    head, tail = _parts(name)
    if re.fullmatch("[0-9]+", tail):
        digits = "".join(subscript(int(it)) for it in tail)
        return arranged("{head}{digits}", head=_words(head), digits=digits)
    return _words(f"{head} {tail}".replace("_", " ").strip() or name)


def _words(text: str) -> str:
    return worded(text) if re.search("[a-z]{3}", text) else text


def families(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Each of many names that differ only in their numbers, with the first and the last of them."""
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(re.sub("[0-9]+", "0", name), []).append(name)
    return {it: (some[0], some[-1]) for some in alike.values() if len(some) > _FEW for it in some}


def rate_label(name: str) -> str:
    return (
        f"d{label(name)}/dt" if len(_parts(name)[0]) == 1 else tr("{name} rate", name=label(name))
    )


def rate_unit(unit: str) -> str:
    return f"{unit}/s" if unit else ""


def latex(name: str, accent: str = "") -> str:
    head, tail = map(_latex_word, _parts(name))
    head = rf"\{accent}{{{head}}}" if accent else head
    return f"{{{head}_{{{tail}}}}}" if tail else f"{{{head}}}"


def _latex_word(word: str) -> str:
    escaped = word.translate(_IN_LATEX)
    return rf"\mathrm{{{escaped}}}" if len(word) > 1 else escaped


def named_equations(model: Description, anonymous: list[tuple[str, str, bool]]) -> list[Equation]:
    """The equations that were derived from a recipe, with the names put back."""

    def name(match: re.Match[str]) -> str:
        kind, index = match[1], int(match[2])
        declared = {"p": model.constants, "x": model.states}.get(kind, model.coordinates)
        return latex(declared[index].name, {"v": "dot", "w": "ddot"}.get(kind, ""))

    return [
        Equation(worded(caption), re.sub(r"@(\w)(\d+)@", name, text), of_motion)
        for caption, text, of_motion in anonymous
    ]


def slug(title: str) -> str:
    """A title as a name for the command line and for files."""
    words = re.findall(
        r"[^\W_]+", unicodedata.normalize("NFC", re.sub("['’]", "", title.casefold()))
    )
    return "-".join(words)[:40].strip("-") or "model"


def spare(name: str, taken: frozenset[str]) -> str:
    """What one of Simlab's own names is called in a model: it gives way to the user's."""
    while name in taken:
        name += "_"
    return name
