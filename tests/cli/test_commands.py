import csv
import io
import math
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.special import ellipk

from simlab.cli import main

ROOT = Path(__file__).parents[2]


@pytest.fixture
def simlab(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def call(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return call


def columns(text):
    header, *rows = csv.reader(io.StringIO(text))
    return dict(zip(header, np.array(rows, float).T, strict=True))


def python(*arguments, without=(), **options):
    environment = {name: it for name, it in os.environ.items() if name not in without}
    command = [sys.executable, *map(str, arguments)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, cwd=ROOT, env=environment, **pipes, **options)


def test_run_matches_the_reference(simlab):
    status, out, err = simlab("run pendulum --set order=3 --set theta0=90deg --until 4")
    assert (status, err) == (0, "")
    assert out.startswith("t [s],theta1 [rad],omega1 [rad/s],") and ",energy [J]\n" in out
    final = [columns(out)[f"theta{link} [rad]"][-1] for link in (1, 2, 3)]
    assert final == pytest.approx(
        [1.0688175692552286, 0.8577150116693595, 1.312747368399624], abs=1e-6
    )


def test_sweep_matches_the_exact_periods(simlab):
    _, out, _ = simlab("sweep damped --set damping=0 --vary theta0=5deg:170deg:34 --measure period")
    amplitudes = np.radians(np.arange(5, 171, 5))
    exact = 4 * ellipk(np.sin(amplitudes / 2) ** 2) / math.sqrt(9.81)
    assert columns(out)["theta0 [rad]"] == pytest.approx(amplitudes)
    assert columns(out)["period [s]"] == pytest.approx(exact, abs=1e-6)


def test_the_last_sample_is_at_the_end_whatever_the_spacing(simlab):
    _, out, _ = simlab("run oscillator --until 1 --every 0,3")
    assert columns(out)["t [s]"].tolist() == [0, 0.3, 0.6, 0.9, 1]


def test_a_csv_has_its_setup_beside_it_and_overwrites_no_other(simlab, tmp_path):
    (tmp_path / "lab.toml").write_text('scene = "damped"  # mine')
    simlab("run lab.toml --set length=0.5 --until 2 --out lab.csv")
    assert (tmp_path / "lab.toml").read_text().endswith("# mine")
    simlab("run lab.toml --set length=0.6 --until 2 --out lab.csv")
    assert len(list(tmp_path.iterdir())) == 3
    assert simlab("run lab-setup.toml")[1] == (tmp_path / "lab.csv").read_text()


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("run pendulum --until 2 --out a.png", b"\x89PNG"),
        ("run oscillator --out a.SVG", b"<?xml"),
        (
            "sweep damped --vary g=1:9:3 --vary length=1:2:4 --measure period max_x1 --out a.pdf",
            b"%PDF",
        ),
        ("study pendulum modes --out a.pdf", b"%PDF"),
        ("damped --frames 3 --size 1024x600 --screenshot a.png", b"\x89PNG"),
    ],
)
def test_output_goes_by_extension(simlab, tmp_path, line, start):
    assert simlab(line)[0] == 0
    assert (tmp_path / line.split()[-1]).read_bytes().startswith(start)


def test_a_gif_lasts_as_long_as_the_run(simlab):
    simlab("run pendulum --until 0.4 --out a.gif")
    with Image.open("a.gif") as film:
        assert (film.n_frames, film.info["duration"]) == (11, 40)


def test_the_french_csv_is_asked_for_and_is_read_back(simlab, tmp_path):
    line = "run damped --set length=0.7 --until 2 --every 0.02"
    english = simlab(f"{line} --language fr")[1]
    simlab(f"{line} --csv fr --out a.csv")
    french = (tmp_path / "a.csv").read_text("utf-8-sig")
    assert "." not in french and french.replace(",", ".").replace(";", ",") == english
    _, out, _ = simlab("fit damped a.csv --free length --csv fr")
    fitted = next(it for it in csv.reader(io.StringIO(out), delimiter=";") if "length" in it[0])
    assert float(fitted[1].replace(",", ".")) == pytest.approx(0.7)


def test_list(simlab):
    gallery_model = simlab("list spring-pendulum")[1]
    assert " any " in gallery_model and "e+50" not in gallery_model
    assert all(it in simlab("list")[1] for it in ("pendulum", "damped", "oscillator", "arm"))
    assert all(
        it in simlab("list damped")[1] for it in ("theta0", "omega1 [rad/s]", "period", "moon")
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("run pendulm", 'Did you mean "pendulum"?'),
        ("run missing.toml", "cannot read missing.toml"),
        ("run .", "is not a file"),
        ("run pendulum --set lenght=1", 'Did you mean "length"?'),
        ("run pendulum --set length", "is not NAME=VALUE"),
        ("run pendulum --preset mon", 'Did you mean "moon"?'),
        ("run pendulum --until -1", "until must be from 0"),
        ("run pendulum --until 1e9", "until must be from 0"),
        ("run pendulum --until soon", "until: "),
        ("run pendulum --every 0", "every must be above 0"),
        ("run pendulum --every 1e-12", "Sample less often"),
        ("run pendulum --out a.xlsx", "End its name in .csv"),
        ("run pendulum --out no/a.csv", "no folder"),
        ("run pendulum --until 100 --out a.gif", "a GIF may last"),
        ("run pendulum --until 1 --from 2 --out a.mp4", "from 0 to 1 s"),
        ("run pendulum --speed 0 --out a.mp4", "the speed must be"),
        ("run pendulum --size 4000x4000 --out a.mp4", "3840×2160"),
        ("run pendulum --plots --out a.png", "--plots needs an --out that ends in .mp4"),
        ("study pendulum modes --report", "--report needs"),
        ("study pendulum modes --out a.mp4", "does not play"),
        ("sweep damped --vary g=1:2 --measure period", "cannot read the range"),
        ("sweep damped --vary g=1:2:0 --measure period", "COUNT"),
        ("sweep damped --vary g=1:2:3 --measure perod", 'Did you mean "period"?'),
        ("sweep damped --vary mass=-1:2:3 --measure period", "mass must be above 0"),
        ("sweep damped --vary g=1:2:3", "--measure"),
        ("study damped nothing", 'no study "nothing"'),
        ("sweep damped --vary g=1:2:2 --vary G=1:2:2 --measure period", "varied twice"),
        ("sweep damped --vary method=1:2:2 --measure period", "has no range"),
        ("run pendulum --every 10kg", "Give the value in s"),
        ("run pendulum --set length=[1, 2]", "in quotes"),
        ("run arm --set waypoints=job.csv", "cannot read job.csv"),
        ("swep damped", 'Did you mean "sweep"?'),
        ("--size 10x10", "is not a size"),
        ("--frames 0", "is not a count"),
        ("--colour red", 'no flag "--colour"'),
    ],
)
def test_bad_input_is_one_line_and_status_2(simlab, tmp_path, line, cause):
    status, out, err = simlab(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert err.startswith("simlab: ") and cause in err
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_without_a_display_it_says_so_in_one_line():
    process = python("run.py", without=("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"))
    _, err = process.communicate(timeout=100)
    assert (process.returncode, err.count("\n")) == (2, 1)
    assert "no display" in err and "simlab run" in err


def test_the_older_pygame_is_named_with_the_remedy():
    fake = "import sys, types; sys.modules['pygame'] = types.ModuleType('pygame')"
    _, err = python("-c", f"{fake}; from simlab.cli import main; main([])").communicate(timeout=100)
    assert "pip uninstall pygame" in err and "Traceback" not in err


def test_ctrl_c_during_the_imports_leaves_no_traceback():
    code = """
import sys
def interrupt(event, details):
    if event == "import" and details[0] == "numpy":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
from simlab.cli import main
print(main(["list"]))
"""
    assert python("-c", code).communicate(timeout=100) == ("130\n", "")


def test_a_missing_file_that_the_gallery_has_is_not_swapped_in_silently(simlab):
    status, out, err = simlab("run spring-pendulum.toml")
    assert (status, out) == (2, "") and "write spring-pendulum." in err


def test_a_closed_pipe_ends_it_quietly():
    process = python("-m", "simlab", "run", "damped", "--until", 100)
    assert process.stdout.readline().startswith("t [s],")
    process.stdout.close()
    assert (process.stderr.read(), process.wait(60)) == ("", 0)
    process.stderr.close()


def test_computing_never_loads_pygame(tmp_path):
    line = ["run", "damped", "--until", "1", "--out", str(tmp_path / "a.png")]
    code = f"import sys; from simlab.cli import main; print(main({line}), 'pygame' in sys.modules)"
    assert python("-c", code).communicate(timeout=200)[0] == "0 False\n"


def test_the_window_opens_before_any_slow_library_is_loaded():
    slow = {"sympy", "matplotlib", "scipy.fft", "scipy.sparse", "scipy.special", "scipy.optimize"}
    code = f"import sys, simlab.cli.commands, simlab.app.start; print({slow} & set(sys.modules))"
    assert python("-c", code).communicate(timeout=200)[0].endswith("set()\n")


def test_a_later_start_loads_neither_a_compiler_nor_the_code_for_model_files(launch):
    launch()
    slow = {"sympy", "scipy.linalg", "numba.np.linalg", "simlab.models.custom"}
    start = "from simlab.cli import main; main(['--frames', '2'])"
    code = f"import sys; {start}; print({slow} & set(sys.modules))"
    assert python("-c", code).communicate(timeout=200)[0].endswith("set()\n")


@pytest.mark.skipif(os.name == "nt", reason="signals work differently")
@pytest.mark.parametrize("how", ["SIGINT", "SIGKILL"])
def test_stopping_in_the_middle_of_a_write_leaves_the_old_file(tmp_path, how):
    (out := tmp_path / "a.csv").write_text("old")
    line = ["-m", "simlab", "run", "damped", "--until", 20_000, "--out", out]
    process = python(*line, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    while not list(tmp_path.glob("*.part")) and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(getattr(signal, how))
    assert process.communicate(timeout=60)[1] == ""
    assert out.read_text() == "old"
    if how == "SIGINT":
        assert (process.returncode, list(tmp_path.iterdir())) == (130, [out])
