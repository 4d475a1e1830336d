"""What each command does."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from simlab.api import running, sweeping
from simlab.cli.listing import describe, overview
from simlab.controllers.function_file import ControllerFile
from simlab.core.engine.cancelling import Task
from simlab.core.platform.atomic import check_writable, keeping_inputs
from simlab.core.values.errors import SimlabError
from simlab.core.values.messages import tr, translated
from simlab.core.values.ranges import read_values
from simlab.core.values.reports import Report, Table, heading
from simlab.files.beside import write_table
from simlab.files.exercises import class_values, names_in_lines
from simlab.files.figures import FIGURE_SUFFIXES, write_figure
from simlab.files.measurements import measured
from simlab.files.places import user_path
from simlab.files.recordings import is_table
from simlab.files.results import sweep_report, trace_report
from simlab.files.setup_reading import open_setup
from simlab.files.setups import Setup
from simlab.files.tables import report_csv, table_csv, trace_csv
from simlab.files.text import read_text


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


def _kind(out: Path | None, others: Sequence[str] = ()) -> str:
    """The kind of output asked for, checked before any work is done."""
    if out is None:
        return ""
    suffixes = (".csv", *FIGURE_SUFFIXES, *others)
    if out.suffix.lower() not in suffixes:
        raise SimlabError(
            tr(
                "cannot tell how to write {out}. End its name in {names}.",
                out=out,
                names=", ".join(suffixes),
            )
        )
    check_writable(out)
    return out.suffix.lower()


def _write(out: Path | None, csv: Iterable[str], report: Callable[[], Report]) -> None:
    if out is None:
        sys.stdout.writelines(csv)
    elif _kind(out) == ".csv":
        write_table(out, csv)
    else:
        write_figure(out, report())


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
    from simlab.app.start import open_window

    open_window(setup, options.size, options.frames, options.screenshot, table=table)


@keeping_inputs()
def run(options: Namespace) -> None:
    setup, kind = _setup(options), _kind(options.out, [".gif"])
    times = running.run_times(setup, options.until, options.every)
    if kind == ".gif":
        from simlab.app.film import write_film

        with _progress(tr("Filming")):
            write_film(options.out, setup, (times[0], times[-1]))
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
            write_table(options.out, trace_csv(trace), ran)
        else:
            _write(options.out, trace_csv(trace), lambda: summary or trace_report(trace, setup))


@keeping_inputs()
def sweep(options: Namespace) -> None:
    setup = _setup(options)
    _kind(options.out)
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
    _write(options.out, table_csv(table), lambda: sweep_report(setup, vary, columns, units))


@keeping_inputs()
def study(options: Namespace) -> None:
    setup = _setup(options)
    _kind(options.out)
    with _progress(tr("Studying")):
        report = running.study_setup(setup, options.name, dict(options.option))
    _print_notes(report)
    _write(options.out, report_csv(report), lambda: report)


@keeping_inputs()
def fit(options: Namespace) -> None:
    from simlab.api.fitting import fit_setup

    setup = _setup(options)
    _kind(options.out)
    with _progress(tr("Fitting")):
        report = fit_setup(setup, options.data, options.free, dict(options.column)).report()
    _print_notes(report)
    _write(options.out, report_csv(report), lambda: report)


@keeping_inputs()
def answers(options: Namespace) -> None:
    setup = open_setup(options.source)
    listed = names_in_lines(read_text(options.names)) if options.names else []
    _kind(options.out)
    table = class_values(setup.exercise, setup.experiment.system, [*options.students, *listed])
    _write(options.out, table_csv(table), lambda: Report(setup.exercise.title, (), table))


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
