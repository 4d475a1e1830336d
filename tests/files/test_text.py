"""Decoding a file, finding a key's line in it, and writing TOML."""

import tomllib

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from simlab import SimlabError
from simlab.files.document import Document, inline, pairs
from simlab.files.log import log, log_path
from simlab.files.text import read_text

TEXTS = [
    'scene = "pendulum"  # café\n',
    'theta0 = "30°"\n',
    "Tâche\nx;y\n1,5;2\n",
    "x;y;Befehl\n2,5;0;grab;Höhe prüfen\n",
    'unit = "m/s²"\n',
    "1;2\n",
    "a\xa0=\xa01\n",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", TEXTS + [f" {it}" for it in TEXTS])  # odd and even lengths
def test_short_files_are_decoded(tmp_path, text, encoding):
    (tmp_path / "a").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "a") == text


@example(text="−4")
@given(text=st.text("θφωαμ°²·−±éà₁ẋx1 ", max_size=30))
def test_what_simlab_saves_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path, saved = tmp_path_factory.getbasetemp() / "saved", pairs({"format": 1, "name": text})
    path.write_bytes(saved.encode())
    assert read_text(path) == saved


DOCUMENT = '''\
note = """
[points.decoy]
m = 1
"""
a.b = 1
grid = [
    [1],
]
[points . "θ.1"]  # [x]
M = { value = 1 }
m = 2
φ = 3
'''


@pytest.mark.parametrize(
    ("path", "line"),
    [
        (("a", "b"), 5),
        (("points",), 9),
        (("points", "decoy"), 9),
        (("points", "θ.1", "m"), 11),
        (("POINTS", "θ.1", "M", "Value"), 10),
        (("points", "θ.1", "φ", "unit"), 12),
        (("1",), None),
    ],
)
def test_the_line_of_a_key(path, line):
    assert Document(DOCUMENT, "a.toml").line(*path) == line
    assert Document("\n" * 1000 + DOCUMENT, "a.toml").line(*path) == (line and line + 1000)


def test_an_error_gets_its_place_once_whatever_its_words():
    document = Document(DOCUMENT, "a.toml")
    with pytest.raises(SimlabError) as caught, document.at("grid"), document.at("a"):
        raise SimlabError("a.toml: odd", about="b")
    assert (str(caught.value), caught.value.about) == ("a.toml, line 5: a.toml: odd", "b")


AWKWARD = st.text('[],\n "θ\\')
VALUES = st.recursive(
    st.floats(allow_nan=False) | st.integers() | st.booleans() | AWKWARD,
    lambda inner: st.lists(inner) | st.dictionaries(AWKWARD, inner),
)


@given(VALUES)
def test_any_value_is_written_on_one_line_and_read_back(value):
    assert "\n" not in inline(value)
    assert tomllib.loads(f"a = {inline(value)}") == {"a": value}


def test_the_log_keeps_the_latest_within_a_bound():
    for letter in "abcde":
        log(f"100% θ {letter * 400_000}")
    assert "100% θ eee" in log_path().read_text(encoding="utf-8")
    assert sum(it.stat().st_size for it in log_path().parent.iterdir()) < 1_300_000
