import pytest
from hypothesis import given
from hypothesis import strategies as st

from simlab.core.values.errors import SimlabError
from simlab.core.values.notices import SimlabWarning, listening
from simlab.files.waypoints import read_waypoints
from simlab.models.arm.design import Design

JOB = ((2.5, 0, 1), (-4, 3.125, 0), (1, 2, -1))
TWO = ((2.5, 0, 1), (5, 3, -1))

pytestmark = pytest.mark.filterwarnings("ignore::simlab.core.values.notices.SimlabWarning")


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


@pytest.mark.parametrize(
    "text",
    [
        "250 cm,0 cm,grab\n5,3,release",
        "5/2,0,grab\n5,3,release",
        "sqrt(6.25),0,grab\n5,3,release",
        "x,y\nmm,mm\n2500,0,grab\n5000,3000,release",
        "x,y,action\n[cm],[mm],-\n250,0,grab\n500,3000,release",
        "mm,mm\n2500,0,grab\n5000,3000,release",
        "Pos X (mm),Pos Y (mm),Action\n2500,0,grab\n5000,3000,release",
        "posY_cm;posX / mm\n0;2500;grab\n300;5000;release",
        "X IN MM,Y IN MM\n2500,0,grab\n5000,3000,release",
        "x [mm],y [mm]\n2.5 m,0,grab\n5000,300cm,release",
        "x [mm];y [mm]\n2 500;0;grab\n5.000,0;3\u202f000;release",
        'x [mm],y [mm]\n"2,500.0",0,grab\n5\'000,3000,release',
        "x,y,step\n2.5,0,pick\n5,3,drop",
        "step,x,y\nPick,2.5,0\nPlace,5,3",
        "x,y,action\n2.5,0,1.0\n5,3,-1.0",
        "x [cm]  y [m]\n250  0  grab\n500  3  release",
        "2,5;,0;grab\n5,;3;release",
        "2,5 0 grab\n5 3 release",
    ],
)
def test_a_table_that_is_used_whole_needs_no_word(read, text):
    with listening((told := []).append):
        assert (read(text), told) == (TWO, [])


@pytest.mark.parametrize(
    "text, named",
    [
        ("x,y,action\n2.5,0,grab\n5,3,release\nTotal,7.5,3", 'line 4 ("Total 7.5 3")'),
        ("name,x,y,do\na,2.5,0,grab\nb,5,3,release\nSum:,7.5,3", 'column "name", line 4'),
        ("a,2.5,0,grab\nb,5,3,release\nTotal travel,7.5,3", "line 3"),
        ("2.5,0,grab\n5,3,release\n7.5,3,,total", "line 3"),
        ("x,y,action,Mass (kg)\n2.5,0,grab,1\n5,3,release,2", 'left out column "Mass (kg)"'),
        ("x,y,Mass (kg),do\n2.5,0,1,grab\n5,3,0,release", 'left out column "Mass (kg)"'),
        ("x,y,z,action\n2.5,0,0,grab\n5,3,0,release", 'left out column "z"'),
        ("2.5,0,grab\n5,3,release,slowly", "left out column 4"),
        ("All in metres\n2.5,0,grab\n5,3,release\nChecked", 'line 1 ("All in metres"), line 4'),
        ("Job 7, bay 2\n2.5, 0, grab\n5, 3, release", '"Job 7" is taken as x'),
        ("x,y\n2.5,0,grab\nx,y\n5,3,release", "line 3"),
        ("Reach (cm),Height\n250,0,grab\n500,3,release", '"Height" is taken as y, in m'),
        ("x;y\n2.500;0;grab\n5;3;release", "2.500 is taken as a decimal point"),
        ("x,z\n2.5,0,grab\n5,3,release", '"z" is taken as y'),
        ("# a\n" * 9 + "2.5,0,grab\n5,3,release", "5 more lines"),
    ],
)
def test_what_is_left_out_or_assumed_is_named_in_one_warning(read, text, named):
    with pytest.warns(SimlabWarning) as told:
        assert read(text) == TWO
    assert len(told) == 1 and named in str(told[0].message)


@pytest.mark.parametrize(
    "text",
    [
        "x,y,action,Dwell (s)\n2.5,0,grab,1.5\n4,4,pass,\n5,3,release,0",
        "x;y;Wait [ms];do\n2,5;0;1500;grab\n4;4;;pass\n5;3;0;release",
        "2.5,0,grab,1.5\n4,4,pass\n5,3,release",
    ],
)
def test_a_dwell_is_a_fourth_number_in_a_file_or_pasted(read, text):
    rows = ((2.5, 0, 1, 1.5), (4, 4, 2, 0), (5, 3, -1, 0))
    with listening((told := []).append):
        assert (read(text), Design.waypoints.read(text), told) == (rows, rows, [])
    assert Design.waypoints.read("[2.5 0 grab 1.5 s; 4 4 pass; 5 3 release]") == rows


@pytest.mark.parametrize(
    "given, cause",
    [
        ("[2,5,0,grab]", '"grab" is not a number'),
        ("[2 grab 1]", '"grab" is not a number'),
        ([(2, 3), (2, 3, "grab", -1)], "dwell must be from 0 to 3600 s, but waypoint 2 has -1"),
        ([(2, 3, 0, 1, 1)], "2 to 4 entries, but waypoint 1 has 5"),
    ],
)
def test_a_bad_row_is_named(given, cause):
    with pytest.raises(SimlabError, match=cause):
        Design.waypoints.read(given)


def test_a_number_in_brackets_is_negative(read):
    assert read("(1.25),2\n(50 cm),3") == ((-1.25, 2, 0), (-0.5, 3, 0))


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
        ("n/a,0,grab\n5,3,release", 'line 1: "n/a" is not a number'),
        (",0,1\n5,3,-1", "line 1: x is missing"),
        ("1;2;lift\n", '"lift" is not an action'),
        ("1;2\n1e9;2\n", "line 2: .* x has 1e"),
        ("x [kg];y [kg]\n1;2\n", '"kg", which cannot be turned into m'),
        ("x_px,y_px\n1,2\n", '"px", which cannot'),
        ("x,y\nmm,(ell)\n1,2\n", '"ell", which cannot'),
        ("x [m],y [m]\nmm,mm\n1,2\n", "line 2: .* Keep one of the two units"),
        ("x,y,z\n2.5,0,1\n5,3,2\n", "which is up, y or z"),
        ("x,y,z\n2.5,0,0\n5,0,3\n", "which is up, y or z"),
        ("Start X,Start Y,End X,End Y\n1,2,3,4\n", "which is x"),
        ("height,x\n1,2\n", "which columns are x and y"),
        ("x,y,step\n1,2,pick\n3,4,wait\n", 'line 3: "wait" is not an action'),
        ("x,y,action\n2,5,0,grab\n", "line 2: this row has too many numbers"),
        ("1,2.5,0,grab\n", "too many numbers"),
        ("x;y\n2/5/2026;3\n", "line 2: .* is a date"),
        ("x;y\n3;\n1;2\n", "line 2: y is missing"),
        ("x,y,action\n1,2\n,,grab\n", "line 3: x is missing"),
        ("x [mm]\ty [mm]\n2,500\t0\n", '"2,500" can be read in two ways'),
        ("x [mm];y [mm]\n2.500;0,5\n", '"2.500" can be read in two ways'),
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
        assert all(len(it) in (3, 4) for it in read(text))
    except SimlabError as error:
        assert "\n" not in str(error)
