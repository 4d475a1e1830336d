import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.core.values.errors import SimlabError
from simlab.files.waypoints import read_waypoints

JOB = ((2.5, 0, 1), (-4, 3.125, 0), (1, 2, -1))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("waypoints") / "job.csv"

    def read(text, encoding="utf-8"):
        path.write_bytes(text.encode(encoding))
        return read_waypoints(path)

    return read


@pytest.mark.parametrize(
    "text",
    [
        "2.5,0,grab\n-4,3.125\n1,2,release",
        "x,y,action\r\n2.5, 0, Grab\r\n\r\n-4,3.125,\r\n1,2,-1\r\n",
        "Job 7, bay 2;;\n;;\nX [m];Y [m];Aktion\n2,5;0;GRAB\n;;\n-4;3,125;\n1;2;release\n;;\n",
        "sep=;\n2,5;0;1\n−4;3,125;0\n1;2;-1\n",
        "Lift plan; draft\n2.5,0,grab\n-4,3.125,move\n1,2,drop\n",
        "Lift plan;2026\nx;y\n2,5;0;grab\n-4;3,125\n1;2;release\n",
        "2,5\t0\tgrab\n-4\t3,125\n1\t2\trelease\n",
        '"2,5",0,grab\n-4,3.125,\n1,2,release,"then; rest"\n',
        "no.;action;y (mm);x (mm);note\n1;grab;0;2500;café\n2;;3125;-4000\n3;release;2000;1000\n",
        "#,x,y,action\n1,2.5,0,grab\n2,-4,3.125,\n3,1,2,release\n",
        "# x [cm],y [cm]\n#9,9\n250,0,grab\n-400,312.5\n100,200,release\n",
        "x;y;Befehl\n2,5;0;grab\n-4;3,125;\n1;2;release\n",
        ";shelf;2,5;0;grab\n;door;-4;3,125\n# a comment\n;truck;1;2;release\n",
    ],
)
def test_files_as_spreadsheets_save_them(read, text):
    assert read(text) == JOB


@pytest.mark.parametrize("encoding", ("utf-8-sig", "utf-16", "cp1252"))
def test_encodings(read, encoding):
    assert read("Tâche\nx;y\n1,5;2\n", encoding) == ((1.5, 2, 0),)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("", "no waypoints"),
        ("x;y\n;\n", "no waypoints"),
        ("x;y\n1;2\n3;\n", "line 3: y is missing"),
        ("1;2\nabc;def\n", 'line 2: "abc" is not a number'),
        ("1;2\n3;nan\n", "line 2"),
        ("x,y\n#DIV/0!,2\n3,4\n", "line 2: x is the error #DIV/0!"),
        ("#N/A,2\n3,4\n", "line 1: x is the error #N/A"),
        ("1;2\n#WERT!;4\n", "line 2: x is the error"),
        ("1,?,grab\n3,4\n", "line 1: "),
        ("1;2;lift\n", '"lift" is not an action'),
        ("1;2\n1e9;2\n", "line 2: .* x has 1e"),
        ("x [ft];y [ft]\n1;2\n", 'no unit "ft"'),
        ("2,5,3,5\n", "too many numbers"),
        ("1;2\n" * 300, "may have 200"),
        ('1;2\n"' + "9" * 200_000, "line 2"),
    ],
    ids=lambda it: it[:20],
)
def test_a_bad_file_names_its_line_and_cause(read, text, cause):
    with pytest.raises(SimlabError, match=cause):
        read(text)


@given(st.text('0123456789,;.\t\n"-exy grab', max_size=60))
def test_any_text_gives_waypoints_or_a_plain_error(read, text):
    try:
        assert all(len(it) == 3 for it in read(text))
    except SimlabError as error:
        assert "\n" not in str(error)
