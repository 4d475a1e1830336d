"""What each command does."""

import math
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from simlab.api import running, sweeping
from simlab.cli.listing import describe, overview
from simlab.controllers.function import for_study
from simlab.controllers.function_file import ControllerFile
from simlab.core.engine.cancelling import Task
from simlab.core.engine.external import controlled_by
from simlab.core.platform.atomic import check_writable, keeping_inputs
from simlab.core.platform.loading import importing
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, translated, verbatim
from simlab.core.values.ranges import read_values
from simlab.core.values.reports import Limits, Report, Table, heading
from simlab.files.exercises import class_values, names_in_lines
from simlab.files.figures import FIGURE_SUFFIXES, write_figure
from simlab.files.measurements import measured
from simlab.files.places import user_path
from simlab.files.recordings import is_table
from simlab.files.results import sweep_report, trace_report
from simlab.files.setup_reading import open_setup
from simlab.files.setups import Setup
from simlab.files.sidecar import write_table
from simlab.files.tables import report_csv, table_csv, trace_csv
from simlab.files.text import read_text
from simlab.files.videos import FILM_SUFFIXES

if TYPE_CHECKING:
    from simlab.app.film import Film

_FILM_FLAGS = ("start", "plots", "speed", "size", "theme")


@contextmanager
def _progress(label: str) -> Iterator[None]:
    """A bar on standard error, if that is a terminal and the work takes a while."""
    if not sys.stderr.isatty():
        yield
        return
    from tqdm import tqdm

    shape = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with (
        tqdm(desc=translated(label), total=1.0, delay=0.5, leave=False, bar_format=shape) as bar,
        Task(lambda fraction: bar.update(min(fraction, 1.0) - bar.n)).active(),
    ):
        yield


def _setup(options: Namespace) -> Setup:
    file = getattr(options, "controller", None)
    source = ("balance" if file else "pendulum") if options.source is None else options.source
    student = getattr(options, "student", None)
    values: dict[str, object] = dict(options.set)
    if file:
        if "controller" in values:
            raise SimlabError(tr("the controller is given twice. Remove one."))
        values["controller"] = ControllerFile(file)
    return running.prepared(source, options.preset, values, student=student)


def _kind(options: Namespace) -> str:
    """The kind of output asked for, checked before any work is done."""
    out, films = options.out, FILM_SUFFIXES if "plots" in options else ()
    kind, suffixes = out.suffix.lower() if out else "", (".csv", *FIGURE_SUFFIXES, *films)
    if out and kind not in suffixes:
        raise SimlabError(
            tr(
                "cannot tell how to write {out}. End its name in {names}.",
                out=out,
                names=", ".join(suffixes),
            )
        )
    is_study = "name" in options  # whose --until is only the end of its film
    for name in ("report", *_FILM_FLAGS, *(["until"] if is_study else [])):
        value = getattr(options, name, None)
        kinds = FIGURE_SUFFIXES if name == "report" else FILM_SUFFIXES
        if value is not None and value is not False and kind not in kinds:
            flag = "--from" if name == "start" else f"--{name}"
            raise SimlabError(
                tr("{flag} needs an --out that ends in {names}.", flag=flag, names=", ".join(kinds))
            )
    if out:
        check_writable(out)
    return kind


def _write(options: Namespace, csv: Iterable[str], report: Callable[[], Report]) -> None:
    if options.out is None:
        sys.stdout.writelines(csv)
    elif options.out.suffix.lower() == ".csv":
        write_table(options.out, csv)
    else:
        write_figure(options.out, report(), getattr(options, "report", False))


def _film(options: Namespace, whole: Limits) -> "Film":
    from simlab.app.film import Film
    from simlab.ui.theme import THEMES

    span = whole[0] if options.start is None else options.start, whole[1]
    speed, theme = 1 if options.speed is None else options.speed, THEMES[options.theme or "dark"]
    return Film(options.out.suffix.lower(), span, options.plots, speed, options.size, theme)


def _print_notes(report: Report) -> None:
    for note in report.notes:
        print(translated(note), file=sys.stderr)


def window(options: Namespace) -> None:
    table = user_path(options.source) if options.source else None
    if table and is_table(table):
        options.source = "damped"
        measured(table, _setup(options).system)  # a fault is told here, and opens no window
    else:
        table = None
    given = options.source, options.preset, options.set, options.student, options.controller
    setup = _setup(options) if any(given) else None
    if options.screenshot:
        check_writable(options.screenshot)
    with importing():
        from simlab.app.start import open_window

    open_window(setup, options.size, options.frames, options.screenshot, table=table)


@keeping_inputs()
def run(options: Namespace) -> None:
    setup, kind = _setup(options), _kind(options)
    times = running.run_times(setup, options.until, options.every)
    if kind in FILM_SUFFIXES:
        from simlab.app.film import film_run

        film = _film(options, whole := (float(times[0]), float(times[-1])))
        film.check(whole)
        with _progress(tr("Filming")):
            film_run(options.out, film, setup)
        return
    with _progress(tr("Simulating")):
        trace, setup = running.record_run(setup, times)
    summary = None
    if (name := setup.experiment.system.run_report()) and not setup.hidden:
        summary = running.study_setup(setup, name, {})
        _print_notes(summary)
    with _progress(tr("Writing")):
        if kind == ".csv":
            ran = replace(
                setup, until=float(times[-1]), every=running.spacing(setup, options.every)
            )
            write_table(options.out, trace_csv(trace, options.csv), ran)
        else:
            _write(
                options,
                trace_csv(trace, options.csv),
                lambda: summary or trace_report(trace, setup),
            )


@keeping_inputs()
def sweep(options: Namespace) -> None:
    setup = _setup(options)
    _kind(options)
    schema, vary = setup.model.system, {}
    for name, text in options.vary:
        if (name := schema.parameter(name).name) in vary:
            raise SimlabError(tr("{name} is varied twice. Remove one.", name=name))
        vary[name] = read_values(schema.parameter(name), text)
    with _progress(tr("Sweeping")):
        columns = sweeping.sweep_setup(setup, vary, options.measure, options.until)
    ends = [{name: values[end] for name, values in vary.items()} for end in (0, -1)]
    units = {name: getattr(schema.parameter(name), "unit", "") for name in vary}
    units |= {name: sweeping.measure_unit(setup, ends, name) for name in options.measure}
    header = tuple(heading(name, units[name]) for name in columns)
    table = Table(header, tuple(zip(*(it.tolist() for it in columns.values()), strict=True)))
    _write(
        options, table_csv(table, options.csv), lambda: sweep_report(setup, vary, columns, units)
    )


@keeping_inputs()
def study(options: Namespace) -> None:
    setup = _setup(options)
    if _kind(options) in FILM_SUFFIXES:
        _film_study(options, setup)
        return
    with _progress(tr("Studying")):
        report = running.study_setup(setup, options.name, dict(options.option))
    _print_notes(report)
    _write(options, report_csv(report, options.csv), lambda: report)


def _film_study(options: Namespace, setup: Setup) -> None:
    from simlab.app.film import film_study

    setup.check_open()
    system = setup.experiment.system
    chosen = setup.model.study(options.name, system, dict(options.option))
    if not chosen.plays:
        raise SimlabError(
            tr("{name} does not play, so it makes no film. Ask for a figure.", name=chosen.name)
        )
    film = _film(options, (0, math.inf if options.until is None else options.until))
    with _progress(tr("Filming")), controlled_by(for_study(chosen.name, setup.controller)):
        film_study(options.out, film, chosen.reports(system), {})


@keeping_inputs()
def fit(options: Namespace) -> None:
    from simlab.api.fitting import fit_setup

    setup = _setup(options)
    _kind(options)
    with _progress(tr("Fitting")):
        report = fit_setup(setup, options.data, options.free, dict(options.column)).report()
    _print_notes(report)
    _write(options, report_csv(report, options.csv), lambda: report)


@keeping_inputs()
def answers(options: Namespace) -> None:
    setup = open_setup(options.source)
    listed = names_in_lines(read_text(options.names)) if options.names else []
    _kind(options)
    table = class_values(setup.exercise, setup.experiment.system, [*options.students, *listed])
    report = Report(verbatim(setup.exercise.title), (), table)
    _write(options, table_csv(table, options.csv), lambda: report)


def list_names(options: Namespace) -> None:
    print(describe(open_setup(options.source)) if options.source else overview())


COMMANDS = {
    "": window,
    "run": run,
    "sweep": sweep,
    "study": study,
    "fit": fit,
    "answers": answers,
    "list": list_names,
}
