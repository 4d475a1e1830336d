"""Words are output: every sentence can be translated whole, and nothing depends on one."""

import ast
import gettext
import re
import string
from contextlib import contextmanager

import numpy as np
import pytest

from simlab import SimlabError
from simlab.cli import main
from simlab.core.mechanics.system import Equation
from simlab.core.values.messages import ENGLISH, joined, sentence, tr, translated, use_catalogue
from simlab.core.values.reports import Axis, Chart, Field, Report, Series, Table, heading
from simlab.files.figures import _page
from simlab.files.places import gallery
from simlab.files.tables import table_csv
from simlab.files.typesetting import latex_document
from simlab.models.catalogue import MODELS
from tests.catalogue import calls

# The source.


# What shows words, and their place among its arguments. Others have them only by keyword.
SHOWS = {
    **dict.fromkeys(("text", "upright_text", "paragraph", "say", "warn", "heading", "Readout"), 0),
    **dict.fromkeys(("Axis", "Chart", "Series", "Report", "Plot", "Equation", "Signal"), 0),
    **dict.fromkeys(("key", "bubble", "draw_dialog", "Event", "Measure"), 1),
    **dict.fromkeys(("button", "Binding"), 2),
    **dict.fromkeys(("Number", "Numbers", "Count", "Flag", "Choice", "Matrix", "Region"), 99),
}


def name_of(call):
    function = getattr(call, "func", None)
    return getattr(function, "id", None) or getattr(function, "attr", "")


def calls_of(*names):
    return [(f"{path}:{it.lineno}", it) for path, it in calls() if name_of(it) in names]


def is_sound(call):
    plural = call.func.id == "tr_count"
    given = {it.arg for it in call.keywords}
    for template in call.args[: 1 + plural]:
        if not isinstance(template, ast.Constant):
            return False
        blanks = {it for _, it, _, _ in string.Formatter().parse(template.value) if it is not None}
        if (blanks - {"count"} if plural else blanks) != given:
            return False
    return True


def is_bare(node):
    if isinstance(node, ast.IfExp):
        return is_bare(node.body) or is_bare(node.orelse)
    return isinstance(node, ast.Constant | ast.JoinedStr | ast.BinOp)


def test_every_template_is_a_literal_whose_blanks_are_its_keywords():
    found = calls_of("tr", "tr_count", "arranged")
    assert len(found) > 500
    assert [place for place, call in found if not is_sound(call)] == []


def test_no_error_has_a_sentence_that_cannot_be_translated():
    found = calls_of("SimlabError", "unknown", "located")
    assert len(found) > 100
    assert [place for place, call in found if is_bare(call.args[0])] == []


def has_bare_words(node):
    if isinstance(node, ast.IfExp):
        return has_bare_words(node.body) or has_bare_words(node.orelse)
    if isinstance(node, ast.BinOp):  # a sum of messages is a plain string
        return any(has_bare_words(it) or name_of(it) == "tr" for it in (node.left, node.right))
    if isinstance(node, ast.JoinedStr):
        return any(has_bare_words(it) or name_of(it.value) == "tr" for it in node.values)
    text = node.value if isinstance(node, ast.Constant) else None
    return isinstance(text, str) and bool(re.search(r"\b(?!Simlab)[A-Za-z][a-z]{3,}\b", text))


def test_no_words_are_shown_that_bypass_the_catalogue():
    shown = [
        (place, it)
        for place, call in calls_of(*SHOWS)
        for it in (
            *call.args[SHOWS[name_of(call)] :][:1],
            *(it.value for it in call.keywords if it.arg in ("label", "help", "tip", "title")),
        )
    ]
    assert len(shown) > 500
    assert [(place, ast.unparse(it)) for place, it in shown if has_bare_words(it)] == []


# A made-up language. It has other letters, so English stands out even in a line that is cut.


class Cyrillic(gettext.NullTranslations):
    LETTERS = str.maketrans(
        string.ascii_letters, "абцдефгхийклмнопщрстувшжызАБЦДЕФГХИЙКЛМНОПЩРСТУВШЖЫЗ"
    )

    def gettext(self, template):
        parts = re.split(r"(\{\{|\{[^}]*\})", template)
        return "".join(it if it.startswith("{") else it.translate(self.LETTERS) for it in parts)

    def ngettext(self, singular, plural, count):
        return self.gettext(singular if count == 1 else plural)


@contextmanager
def abroad():
    use_catalogue(Cyrillic())
    try:
        yield
    finally:
        use_catalogue(ENGLISH)


def english(*texts):
    """Shorter runs of letters are symbols and units, and a word with an ellipsis is a stump."""
    return {word for it in texts for word in re.findall(r"[A-Za-z]{3,}(?![A-Za-z…])", it)}


def test_a_capital_goes_to_a_word_and_never_to_a_name():
    assert sentence(joined([tr("no file."), tr("Try again.")])) == "No file. Try again."
    assert sentence(tr("{name} is wrong.", name="mass")) == "mass is wrong."
    with abroad():
        assert sentence(SimlabError(tr("no {name}.", name="mass"))) == "Но mass."


@pytest.mark.parametrize(
    ("scene", "values", "about"),
    [
        ("pendulum", {"G": -1}, "g"),
        ("pendulum", {"length": [1, "x"]}, "length"),
        ("pendulum", {"order": 3, "mass": [1, 2]}, "mass"),
        ("pendulum", {"mass": [1] * 201}, "mass"),
        ("pendulum", {"order": 2.5}, "order"),
        ("pendulum", {"twin": 7}, "twin"),
        ("pendulum", {"method": "?"}, "method"),
        ("arm", {"limits": [[1, 2, 3]]}, "limits"),
        ("arm", {"target": [1]}, "target"),
        ("arm", {"waypoints": [[1, 2, 7]]}, "waypoints"),
        ("balance", {"poles": "?"}, "poles"),
    ],
)
def test_a_bad_value_is_known_by_its_parameter_in_any_language(scene, values, about):
    with abroad(), pytest.raises(SimlabError) as caught:
        MODELS[scene].system(values)
    assert caught.value.about == about and english(str(caught.value))
    with abroad():
        assert english(translated(caught.value)) <= {about, "order", "rad", "Taylor", "DOP"}


# Exports and the command line.


def test_figures_are_translated_and_csv_is_not():
    from matplotlib.text import Text

    axis, one = Axis(tr("Angle"), "rad"), [1.0]
    table = Table((heading(tr("angle"), "rad"), tr("state")), ((1.0, tr("resting")),))
    charts = (
        Chart(tr("Curves"), axis, axis, (Series(tr("Theory"), one, one),)),
        Chart(tr("Map"), axis, axis, field=Field(np.ones((1, 1)), (0, 1), (0, 1), axis)),
        Chart(
            tr("Kinds"),
            axis,
            axis,
            field=Field(np.zeros((1, 1)), (0, 1), (0, 1), axis, ((tr("Safe"), "red"),)),
        ),
    )
    with abroad():
        page = _page(Report(tr("Title"), charts, table, (tr("A note."),)))
        latex = latex_document(tr("Title"), [Equation(tr("Energy"), "E")])
        assert "".join(table_csv(table)) == "angle [rad],state\n1.0,resting\n"
    texts = {it.get_text() for it in page.findobj(Text)}
    assert english(*texts) == set() and {"Англе [°]", "Тхеоры", "Сафе"} <= texts
    assert "Титле" in latex and "Енергы" in latex


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("run pendulum --set mass=-1", "mass"),
        ("run pendulum --set qq", "argument set run"),  # the first is argparse's word
        ("run pendulum --zz", "run"),
        ("sweep damped --vary g=1:2 --measure period", ""),
        ("run pendulum --out a.zz", "csv png svg pdf mp4 gif"),
        ("list", " ".join([*MODELS, *gallery()])),
    ],
)
def test_the_command_line_shows_no_english(capsys, line, names):
    with abroad():
        main(line.split())
    shown = "".join(capsys.readouterr())
    assert re.search("[а-я]", shown) and english(shown) <= english("simlab", names)


@pytest.mark.parametrize("command", ["", "run", "sweep", "study", "list"])
def test_the_help_shows_no_english(capsys, command):
    with abroad(), pytest.raises(SystemExit):
        main([*command.split(), "--help"])
    usage, _, rest = capsys.readouterr().out.partition("\n\n")
    typed = english(usage, *MODELS, "help run sweep study fit answers list csv png svg pdf mp4 gif")
    assert english(rest) - typed <= {"positional", "arguments", "options"}  # argparse's headings
