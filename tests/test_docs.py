"""The manual's examples print what it shows, its links lead somewhere, and its tables are true.

An example's output stands in the lines that follow it, each opening with "# ".
"""

import ast
import io
import re
import runpy
import shlex
import tomllib
from contextlib import redirect_stdout
from itertools import takewhile
from pathlib import Path

import numpy as np
import pytest

import simlab
from simlab.cli import main
from simlab.files.setup_reading import read_setup
from simlab.ui import keys

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("[!.]*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def pages_with(language):
    pages = [it for it in PAGES if blocks(it, language)]
    return pytest.mark.parametrize("page", pages, ids=lambda it: it.stem)


def shown(lines):
    """The output that these lines open with."""
    return [it[2:] for it in takewhile(lambda it: it == "#" or it.startswith("# "), lines)]


def printed(run, *arguments):
    with redirect_stdout(io.StringIO()) as output:
        run(*arguments)
    return [it.rstrip() for it in output.getvalue().splitlines()]


def run_python(examples):
    """Each statement must print just what is shown under it. Returns the names defined."""
    names = {"__name__": "example"}
    for block in examples:
        for statement in ast.parse(block).body:
            code = compile(ast.Module([statement], []), "example", "exec")
            wanted = shown(block.splitlines()[statement.end_lineno :])
            assert printed(exec, code, names) == wanted, ast.unparse(statement)
    return names


def run_shell(examples):
    """A command must succeed, write its file, and print whatever is shown under it."""

    def run(words):
        assert words[0] == "simlab" and main(words[1:]) == 0, words

    for block in examples:
        lines = block.replace("\\\n", " ").splitlines()
        for number, line in enumerate(lines, 1):
            if words := shlex.split(line, comments=True):
                if words[1] not in ("run", "sweep", "study", "fit", "list"):
                    words += ["--frames", "1"]
                output, wanted = printed(run, words), shown(lines[number:])
                assert output == wanted or not wanted, line
                if "--out" in words:
                    assert Path(words[words.index("--out") + 1]).stat().st_size, line


@pages_with("python")
def test_the_python_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run_python(blocks(page, "python"))


@pages_with("sh")
def test_the_commands_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for block in blocks(page, "toml"):  # a model on the page is a file of its name
        if name := re.search(r'^name = "(.*)"', block, re.MULTILINE):
            Path(name[1].lower().replace(" ", "-") + ".toml").write_text(block, encoding="utf-8")
    run_shell(blocks(page, "sh"))


@pytest.mark.parametrize(
    ("run", "example"),
    [
        (run_python, "print(1)"),
        (run_python, "print(1)  # 1"),
        (run_python, "print(1)\n# 2"),
        (run_python, "print(1)\nprint(2)\n# 1\n# 2"),
        (run_python, "1 + 1\n# 2"),
        (run_shell, "simlab list\n# Scenes"),
        (run_shell, "simlab list nothing"),
    ],
)
def test_a_missing_or_wrong_output_is_noticed(run, example):
    with pytest.raises(AssertionError):
        run([example])


def test_no_output_hides_in_a_block_that_is_not_run():
    for page in PAGES:
        fenced = re.findall(r"```(.*?)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
        for language, block in fenced:
            if language not in ("python", "sh", "toml"):
                assert not re.search(r"print\(|^(# |>>> |\$ )", block, re.MULTILINE), page.name


def test_the_table_of_lyapunov_exponents_is_what_its_sweep_gives():
    text = (ROOT / "docs" / "pendulum.md").read_text(encoding="utf-8")
    rows = (re.search(rf"^\| {it}.*?\|(.*)\|", text, re.MULTILINE) for it in ("Start angle", "λ"))
    angles, claims = ([cell.strip(" °") for cell in it[1].split("|")] for it in rows)
    vary = {"theta0": np.radians(np.array(angles, float))}
    found = simlab.sweep("pendulum", vary, ["lyapunov"], order=2)["lyapunov"]
    assert len(claims) == 5
    for claim, value in zip(claims, found, strict=True):
        rounding = 0.5 * 10.0 ** -len(claim.partition(".")[2])
        scatter = 3 * 0.04 if float(claim) > 0.1 else 0  # the page's standard error, in chaos
        assert value == pytest.approx(float(claim), abs=rounding + scatter)


def test_the_whole_files_open_with_the_values_that_they_give():
    texts = [it for page in PAGES for it in blocks(page, "toml")]
    whole = [it for it in texts if re.search(r"^(scene|format) = ", it, re.MULTILINE)]
    compared = 0
    for text in whole:
        values = read_setup(text, "example").experiment.system.values
        for name, given in tomllib.loads(text).get("parameters", {}).items():
            given = given["value"] if isinstance(given, dict) else given
            if not isinstance(given, str):
                assert np.all(np.ravel(values[name]) == np.ravel(given)), name
                compared += 1
    assert compared >= len(whole) > 0


def test_the_reference_is_up_to_date(monkeypatch):
    monkeypatch.setattr(keys, "ON_MAC", False)
    written = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))["reference"]()
    kept = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    assert kept == written, "run: python docs/make_reference.py"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", it.lower()).replace(" ", "-") for it in headings]


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    for page in PAGES:
        prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), f"{page.name}: {name}"
            assert not anchor or anchor in anchors(target), f"{page.name}: {name}#{anchor}"
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [it.name for it in PAGES[1:] if f"docs/{it.name}" not in readme] == []
