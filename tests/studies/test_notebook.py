"""The notebook's numbers, against closed forms, numpy and scipy. All data is made here."""

import csv
import io
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import curve_fit

from simlab import SimlabError
from simlab.files.figures import write_figure
from simlab.files.setup_reading import open_setup, read_setup
from simlab.files.setup_writing import setup_text
from simlab.files.tables import table_csv
from simlab.studies.notebook.analysis import analyse, table_of
from simlab.studies.notebook.book import Column, Entry, Notebook, Row
from simlab.studies.notebook.curves import fit_curve
from simlab.studies.notebook.pasting import pasted

LENGTHS = np.array([0.2, 0.4, 0.6, 0.8, 1.0, 1.3])
EXACT = math.tau * np.sqrt(LENGTHS / 9.81)
PERIODS = EXACT + np.random.default_rng(1).normal(0, 0.01, 6)


def typed(xs=LENGTHS, ys=PERIODS, **more):
    rows = tuple(Row({"length": float(x), "period": float(y)}) for x, y in zip(xs, ys, strict=True))
    return Notebook((Column("length", unit="m"), Column("period", unit="s")), rows, **more)


def recorded(**more):
    book = Notebook(**more)
    for length, period in zip(LENGTHS.tolist(), EXACT.tolist(), strict=True):
        settings = {"length": Entry(length, "m"), "g": Entry(9.81, "m/s²"), "method": Entry("RK45")}
        book = book.recorded(settings, {"period": Entry(period, "s")})
    return book


def fitted(book):
    curve = fit_curve(book, *book.axes)
    return list(curve.values.values()), list(curve.errors.values()), curve


@pytest.mark.parametrize("scale", [1, 1e-9, 1e9])
def test_a_line_has_numpys_covariance(scale):
    values, errors, curve = fitted(typed(ys=scale * PERIODS, fit="line"))
    wanted, covariance = np.polyfit(LENGTHS, scale * PERIODS, 1, cov=True)
    assert values == pytest.approx(wanted, rel=1e-7, abs=0)
    assert errors == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-6, abs=0)
    assert curve.units == {"slope": "s/m", "intercept": "s"}


def test_a_line_through_the_origin_and_g_have_their_closed_forms():
    book = typed(fit="proportional").with_column("period^2")
    slope = LENGTHS @ PERIODS**2 / (LENGTHS @ LENGTHS)
    misses = PERIODS**2 - slope * LENGTHS
    error = math.sqrt(misses @ misses / 5 / (LENGTHS @ LENGTHS))
    values, errors, curve = fitted(book)
    assert [*values, *errors, *curve.residuals] == pytest.approx([slope, error, *misses], rel=1e-5)
    values, errors, curve = fitted(replace(book, fit="formula", formula="4*pi^2*length/g"))
    g = math.tau**2 / slope
    assert [*values, *errors] == pytest.approx([g, g * error / slope])
    assert curve.units == {"g": "m/s²"} and book.units["period^2"] == "s²"


@pytest.mark.parametrize("bars", [0, 0.012])
def test_a_power_law_has_scipys_covariance(bars):
    values, errors, _ = fitted(typed(fit="power").with_uncertainty("period", str(bars)))
    sigma = {"sigma": np.full(6, bars), "absolute_sigma": True} if bars else {}
    wanted, covariance = curve_fit(lambda x, a, n: a * x**n, LENGTHS, PERIODS, **sigma)
    assert [*values, *errors] == pytest.approx([*wanted, *np.sqrt(np.diag(covariance))], rel=1e-4)


def test_error_bars_go_through_formulas_and_those_of_x_count_by_the_slope():
    book = typed(ys=EXACT, fit="proportional").with_column("period^2")
    book = book.with_uncertainty("period", "10 ms").with_uncertainty("length", "0.005")
    assert book.errors["period^2"] == pytest.approx(2 * EXACT * 0.01, rel=1e-5)
    variances = (2 * EXACT * 0.01) ** 2 + (math.tau**2 / 9.81 * 0.005) ** 2
    assert fitted(book)[1] == pytest.approx([np.sum(LENGTHS**2 / variances) ** -0.5], rel=1e-4)


def test_bars_that_are_too_small_do_not_shrink_the_uncertainty():
    _, errors, curve = fitted(typed(fit="line").with_uncertainty("period", "1e-5"))
    assert errors == pytest.approx(fitted(typed(fit="line"))[1]) and "widened" in curve.notes[0]


def test_an_exact_line_with_no_intercept_and_a_guided_sine_are_found():
    assert fitted(typed(ys=3 * LENGTHS, fit="line"))[0] == pytest.approx([3, 0], abs=1e-9)
    xs = np.linspace(0, 2, 25)
    book = typed(xs, 2 * np.sin(23 * xs), fit="formula", formula="y = a*sin(w*x); w = 22.5")
    assert fitted(book)[0] == pytest.approx([2, 23]) and fitted(book)[2].units["w"] == "1/m"


def test_noise_is_seeded_and_the_stated_uncertainty_covers_g():
    book = recorded(noise=0.01, fit="formula", formula="2*pi*sqrt(length/g); g = 9")
    assert (book.numbers["period"] == replace(book).numbers["period"]).all()
    assert book.with_cell(0, "period", "0.9").cell(0, "period") == 0.9
    found = [fitted(replace(book, seed=seed)) for seed in range(60)]
    assert 0.55 < np.mean([abs(g - 9.81) < error for (g,), (error,), _ in found]) < 0.82
    assert found[0][1][0] == pytest.approx(9.81 * 0.02 / math.sqrt(6), rel=0.05)


@pytest.mark.parametrize(
    "formula, words",
    [
        ("a*b*length", "cannot determine a, b"),
        ("2*length", "names to fit"),
        ("sqrt(-1-a^2)", "no value"),
        ("period^2 = a*length", "Plot that first"),
        ("sine(a*length)", 'Did you mean "sin"'),
    ],
)
def test_a_fit_that_cannot_be_made_says_why(formula, words):
    analysis = analyse(typed(fit="formula", formula=formula), "")
    assert words in analysis.failure and not analysis.results


def test_a_parameter_gets_a_column_once_it_changes_and_the_others_serve_in_formulas():
    book = recorded().with_column("theory = 2*pi*sqrt(length/g)")
    assert list(book.named) == ["length", "period", "theory"] and book.units["theory"] == "s"
    assert book.numbers["length"].tolist() == LENGTHS.tolist()
    assert book.numbers["theory"] == pytest.approx(EXACT)


def test_pasted_cells_keep_their_units_and_text_stays_text():
    book = pasted(typed([1], [2]), "period / ms;length [cm];who\n1500;56,5;=Ann\n;20;Bo")
    assert [dict(it.cells) for it in book.rows[1:]] == [
        {"period": 1.5, "length": 0.565, "who": "=Ann"},
        {"length": 0.2, "who": "Bo"},
    ]
    lines = list(csv.reader(io.StringIO("".join(table_csv(table_of(book))))))
    assert lines[0] == ["length [m]", "period [s]", "who"]
    assert lines[2:] == [["0.565", "1.5", "'=Ann"], ["0.2", "", "Bo"]]
    fresh = pasted(Notebook(), "L [cm]\tangle [deg]\n50\t90").with_cell(1, "L", "20")
    assert fresh.numbers["L"] == pytest.approx([0.5, 0.2])
    assert pasted(fresh, "30\t180").numbers["angle"][[0, 2]] == pytest.approx(
        [math.pi / 2, math.pi]
    )
    with pytest.raises(SimlabError, match="line 3"):
        pasted(book, "length\tperiod\n1\t2\n3\toops")


def test_it_is_saved_whole_but_for_what_is_then_hidden():
    book = recorded(noise=0.015, seed=7, fit="power", record=("period",)).with_column("g*period")
    book = book.with_column("note").with_cell(6, "note", 'a "b"').with_cell(0, "period", "1")
    setup = replace(open_setup("damped"), notebook=book.with_uncertainty("length", "2 mm"))
    assert read_setup(setup_text(setup), "it").notebook == setup.notebook
    with pytest.warns(UserWarning, match="recorded rows are left out"):
        text = setup_text(setup.restricted((), ("g",)))
    assert len(read_setup(text, "it").notebook.rows) == 1  # the typed one
    assert "9.81" not in text[text.index("[notebook]") :] and "g*period" not in text
    with pytest.raises(SimlabError, match="smaller"):  # which no file could bring back
        book.with_uncertainty("length", "1e200")
    for bad in ("rows = [{cells = {nope = 1}}]", "columns = [3]", "fit = 'cubic'", "noise = -1"):
        with pytest.raises(SimlabError, match="line 3"):
            read_setup(f'scene = "damped"\n[notebook]\n{bad}', "it")


def test_a_long_table_still_prints_on_one_page(tmp_path):
    xs = np.linspace(0.1, 2, 200)
    write_figure(tmp_path / "a.pdf", analyse(typed(xs, np.sqrt(xs)), "Long").report)
    assert b"/Count 1 " in (tmp_path / "a.pdf").read_bytes()


def test_a_parameter_that_has_a_column_but_never_varied_can_be_fitted_and_deleted():
    book = recorded(fit="formula", formula="2*pi*sqrt(length/g)").with_column("g")
    assert fitted(book)[0] == pytest.approx([9.81])
    assert book.without_column("g") == recorded(fit=book.fit, formula=book.formula)
    again = book.without_column("length").recorded({"length": Entry(2.0, "m")}, {})
    assert again.cell(6, "length") == 2
