"""Compiling and caching, each case in processes of its own."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

FILES = {
    "factor.py": """
from simlab.core.compiler.kernels import helper
@helper
def factor(): return 2.0
""",
    "equations.py": """
import sympy
from simlab.core.compiler import codegen
def source():
    x = sympy.Symbol("x")
    return codegen.HEADER + codegen.function("slope", [x], [(x**3).diff(x)])
""",
    "main.py": """
import sys
from factor import factor
from simlab.core.compiler.generated import derived
from simlab.core.compiler.kernels import kernel
code = derived("equations")
@kernel("f8(f8)")
def answer(x): return factor() * code.slope(x)
print(answer(2.0), "derived" if "sympy" in sys.modules else "cached")
""",
}


@pytest.fixture
def project(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def start(project, cache="cache"):
    settings = {"SIMLAB_CACHE": str(project / cache), "PYTHONPATH": str(ROOT)}
    command = [sys.executable, "-c", "import main"]
    environment = {**os.environ, **settings, "PYTHONDONTWRITEBYTECODE": "1"}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return subprocess.Popen(command, cwd=project, env=environment, **pipes)


def output(process):
    return process.communicate(timeout=200)[0].strip()


def edit(path, old, new):
    path.write_text(path.read_text().replace(old, new))


def test_two_first_starts_at_once_then_damage_then_changed_code(project):
    assert [output(it).split()[0] for it in [start(project), start(project)]] == ["24.0"] * 2
    assert output(start(project)) == "24.0 cached"
    written = {it: it.stat().st_mtime_ns for it in (project / "cache").rglob("*.nbc")}
    assert output(start(project)) == "24.0 cached"
    assert written and written == {it: it.stat().st_mtime_ns for it in written}

    for index, path in enumerate(it for it in (project / "cache").rglob("*") if it.is_file()):
        path.write_bytes(path.read_bytes()[: 40 * (index % 2)])
    assert output(start(project)) == "24.0 derived"
    assert output(start(project)) == "24.0 cached"

    edit(project / "factor.py", "2.0", "5.0")
    assert output(start(project)).split()[0] == "60.0"
    edit(project / "equations.py", "x**3", "x**4")
    assert output(start(project)) == "160.0 derived"


def test_a_later_start_of_the_window_derives_and_compiles_nothing():
    code = """
import sys
from numba.core import compiler
from simlab.cli import main
if sys.argv[1] == "later":
    compiler.compile_extra = None
sys.exit(main(["--frames", "2"]) or ("sympy" in sys.modules and sys.argv[1] == "later"))
"""
    for which in ("first", "later"):
        subprocess.run([sys.executable, "-c", code, which], cwd=ROOT, timeout=300, check=True)


def test_entries_that_are_long_unused_go_and_nothing_else_does(project):
    output(start(project))
    cache = project / "cache"
    (module,), (machine_code,) = cache.glob("*equations*"), cache.glob("*answer*")
    (cache / "simlab_notes.py").touch()
    for path in list(cache.iterdir()):
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
    edit(project / "factor.py", "2.0", "5.0")
    assert output(start(project)).split()[0] == "60.0"
    assert module.exists() and (cache / "simlab_notes.py").exists()
    assert not machine_code.exists()


def test_a_cache_folder_that_cannot_be_written(project):
    assert output(start(project, "main.py/cache")) == "24.0 derived"
