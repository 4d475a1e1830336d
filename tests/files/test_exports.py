import csv
from xml.etree import ElementTree

import numpy as np

from simlab.api.running import prepared
from simlab.core.mechanics.system import Equation
from simlab.core.values.messages import translated
from simlab.core.values.reports import Axis, Chart, Field, Report, Series, Table
from simlab.files.figures import _draw_chart, _page, write_figure
from simlab.files.printout import one_page
from simlab.files.results import parameter_note
from simlab.files.tables import points_csv, table_csv, write_csv
from simlab.files.typesetting import broken, latex_document

HOSTILE = '=1+1, "$x^$" <script>'


def test_text_in_a_csv_stays_text_and_numbers_stay_exact(tmp_path):
    write_csv(tmp_path / "a.csv", table_csv(Table((HOSTILE, "θ"), (("@cmd", -1 / 3),))))
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        header, row = csv.reader(file)
    assert header == [f"'{HOSTILE}", "θ"]
    assert (row[0], float(row[1])) == ("'@cmd", -1 / 3)


def test_text_in_a_figure_stays_text(tmp_path):
    series = Series(HOSTILE, np.arange(3.0), np.array([1, np.nan, 100]))
    chart = Chart(HOSTILE, Axis(HOSTILE, "rad"), Axis("y", log=True), (series,))
    write_figure(
        tmp_path / "a.svg", Report(HOSTILE, (chart,), Table(("a",), ((HOSTILE,),)), (HOSTILE,))
    )
    tags = {it.tag.rpartition("}")[2] for it in ElementTree.parse(tmp_path / "a.svg").iter()}
    assert "path" in tags and "script" not in tags


def test_a_map_is_exported_at_the_middles_of_its_cells():
    field = Field(np.array([[1.0, 2.0]]), (0, 4), (0, 1), Axis("Time", "s"))
    rows = list(
        csv.reader(
            "".join(points_csv([Chart("Map", Axis("a"), Axis("b"), field=field)])).splitlines()
        )
    )
    assert [row[2:5] for row in rows[1:]] == [["1.0", "0.5", "1.0"], ["3.0", "0.5", "2.0"]]


def test_long_formulas_break_only_between_terms():
    latex = "y = " + " + ".join([r"\frac{a + b}{c} \left(d - e\right)"] * 30)
    lines = broken(latex)
    assert len(lines) > 2 and "".join(lines) == latex
    assert all(
        it.count("{") == it.count("}") and it.count(r"\left") == it.count(r"\right") for it in lines
    )
    assert r"\section*{50\% \textbackslash{}input}" in latex_document(
        r"50% \input", [Equation("", latex)]
    )


def test_the_french_form_has_semicolons_and_commas_in_numbers_only(tmp_path):
    table = Table(("θ [rad]", "note"), ((-1.5e-7, "a.b; c"), (2, "=1,5")))
    write_csv(tmp_path / "a.csv", table_csv(table, "fr"))
    expected = 'θ [rad];note\n-1,5e-07;"a.b; c"\n2;\'=1,5\n'
    assert (tmp_path / "a.csv").read_bytes() == expected.encode("utf-8-sig")


def test_a_french_report_has_commas_in_its_table(french):
    page = one_page(Report("", (), Table(("T [s]",), ((2.5,),))), _draw_chart)
    assert "2,5" in [it.get_text() for it in page.texts]


def test_a_caption_names_the_controller_and_only_the_settings_that_it_uses():
    note = parameter_note(prepared("balance", None, {"controller": "pid"})).replace("\u00a0", " ")
    assert "Controller = PID" in note and "Kp = " in note and "weight" not in note


def test_a_french_caption_has_the_panels_words(french):
    note = translated(parameter_note(prepared("damped", None, {}))).replace("\u00a0", " ")
    assert note.startswith("Longueur = 1 m ;  Masse = 1 kg ;  Amortissement = 0,25 N·m·s ;")


def test_a_map_fills_its_figure_whatever_its_table():
    field = Field(np.ones((4, 4)), (-1, 1), (-1, 1), Axis("Time", "s"))
    chart = Chart("Map", Axis("a"), Axis("b"), field=field, equal=True)
    page = _page(Report("Flips", (chart,), Table(("a",), ((1.0,),) * 30), ("A note.",)))
    page.draw_without_rendering()
    box = page.axes[0].get_position()
    assert box.width > 0.72 and box.height > 0.72
