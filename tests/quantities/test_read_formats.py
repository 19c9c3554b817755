import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import physfeat as pf


@pytest.fixture
def save(tmp_path):
    def save(text, name="table.dat"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(formats=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in sheets.items():
            page = book.create_sheet(title)
            for row in rows:
                page.append(row)
        for cell in formats:
            page[cell].number_format = "0%"
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook


TECPLOT = """TITLE = "two probes"
VARIABLES = "y [mm]"
"u, mean (m/s)", k
ZONE T="inlet, x=0"
 I=2, J=1, DATAPACKING=POINT
 DT=(SINGLE SINGLE SINGLE)
1 2
3
4, 5, 6
# a comment
ZONE N=2, E=1, F=FEPOINT, ET=LINESEG
7 8 9
1 1 1
1 2
"""


def test_tecplot_zones_are_labels(save):
    frame = pf.read(save(TECPLOT)).frame
    assert list(frame) == ["zone", "y", "u, mean", "k"]
    assert frame.zone.tolist() == ["inlet, x=0"] * 2 + ["zone 2"] * 2
    assert_allclose(frame.iloc[:, 1:], [[0.001, 2, 3], [0.004, 5, 6], [0.007, 8, 9], [0.001, 1, 1]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TECPLOT.replace("=POINT", "=BLOCK"), "block format"),
        (TECPLOT.replace("I=2", "I=3"), "announces 3 points but has 2"),
        (TECPLOT.replace("4, 5, 6", "4, 5"), "line 9 does not have 3 values"),
        ("variables=a,b,c,d\n1 2\n3 4\n", "line 2 does not have 4 values"),
        ("variables=a,b\n1 2\nvariables=b,a\n3 4\n", "variables change"),
    ],
)
def test_tecplot_that_is_not_whole_points_is_refused(save, text, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        pf.read(save(text))


@pytest.mark.parametrize(
    ("header", "row", "names"),
    [
        (
            "# Region type : patch\n# Time   \tareaAverage(p)\tsum(phi)",
            "1\t2\t3",
            "areaAverage(p) sum(phi)",
        ),
        (
            "# Time \tareaAverage(U)",
            "1\t(2 3 4)",
            "areaAverage(U)_x areaAverage(U)_y areaAverage(U)_z",
        ),
        ("# Time\t(total_x total_y total_z)", "1\t(2 3 4)", "total_x total_y total_z"),
        (
            "# Forces\n# Time forces(pressure viscous)",
            "1 ((2 3 4) (5 6 7))",
            " ".join(f"forces_{part}_{axis}" for part in ("pressure", "viscous") for axis in "xyz"),
        ),
        ("# Probe 0 (0 0 0)\n# Probe 1 (1 0 0)\n# Probe 0 1\n# Time", "1 2 3", "probe0 probe1"),
        ("# Probe 0 (0 0 0)\n# Time 0", "1 (2 3 4)", "probe0_x probe0_y probe0_z"),
    ],
)
def test_openfoam_tables(save, header, row, names):
    frame = pf.read(save(f"{header}\n{row}\n{row}\n")).frame
    assert list(frame) == ["Time", *names.split()]
    assert frame.to_numpy().tolist() == [list(range(1, frame.shape[1] + 1))] * 2


TABLE = [["rig", "y", "u"], [None, "mm", "m/s"], ["A", 1.234, 2], ["A", "2.5", "n.a."], ["B", 3, 4]]


def test_a_sheet_is_found_and_read(workbook):
    offset = [["Results"], [], *([None, *row] for row in TABLE), [None, "Total", 6.734, 6]]
    data = pf.read(workbook(notes=[["Made in", 2021]], runs=[*offset[:5], *offset[4:]]))
    assert data.frame.rig.tolist() == ["A", "A", "A", "B"]
    assert_allclose(data.frame.y, [1.234e-3, 1.234e-3, 2.5e-3, 3e-3])
    assert data.frame.u.isna().tolist() == [False, False, True, False]


def test_a_choice_of_sheets_is_left_to_the_user(workbook):
    path = workbook(first=[["a", "b"]] + [[1, 2]] * 3, second=[["a", "b"]] + [[3, 4]] * 3)
    assert pf.read(path, sheet="second").frame.a[0] == pf.read(path, sheet=1).frame.a[0] == 3
    for sheet in (None, "third"):
        with pytest.raises(pf.PhysfeatError, match="'first', 'second'"):
            pf.read(path, sheet=sheet)


def test_a_cell_formatted_as_percent_is_not_divided_twice(workbook):
    path = workbook(["A2", "B2"], page=[["a [%]", "b [-]", "c [%]"], [0.2, 0.2, 20]])
    assert_allclose(pf.read(path).frame, [[0.2, 0.2, 0.2]])


@pytest.mark.parametrize("cell", ["#REF!", pd.Timestamp("2021-03-01").to_pydatetime(), True])
def test_a_cell_that_is_no_number_is_named(workbook, cell):
    with pytest.raises(pf.PhysfeatError, match="Column 'u', row 6"):
        pf.read(workbook(page=[*TABLE, ["B", 1, cell]]))


def test_parquet_keeps_a_named_index(tmp_path):
    table = pd.DataFrame({"rig": ["A", "B"], "y [mm]": [1, 2]}).set_index("rig")
    table.to_parquet(tmp_path / "t.parquet")
    frame = pf.read(tmp_path / "t.parquet").frame
    assert frame.to_dict("list") == {"rig": ["A", "B"], "y": [0.001, 0.002]}


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet", "t.csv.gz", "t.xls"])
def test_a_file_that_is_not_what_its_name_says_is_refused(save, name):
    with pytest.raises(pf.PhysfeatError, match=name):
        pf.read(save("a,b\n1,2\n", name))


def test_paths_are_checked(tmp_path):
    for bad in (tmp_path / "absent.csv", tmp_path, [], pd.DataFrame({"a": [1]}), 3):
        with pytest.raises(pf.PhysfeatError, match=r"Cannot open|takes a path"):
            pf.read(bad)


def test_files_become_cases_whatever_their_units(save):
    paths = [save("y [mm],T [degC]\n1,0\n", "a.csv"), save("T [K];y [in]\n300;1\n300;2\n", "b.csv")]
    data = pf.read(paths, constants={"g": "9.81 m/s^2"})
    assert data.frame.case.tolist() == ["a", "b", "b"]
    assert_allclose(data.frame[["y", "T"]].T, [[0.001, 0.0254, 0.0508], [273.15, 300, 300]])
    assert "mm, in" in data.receipt.note[1]


def test_files_of_one_name_are_told_apart_by_folder(save):
    paths = [save("case,y\nA,1\n", f"{run}/force.dat") for run in ("low", "high")]
    assert pf.read(paths).frame.file.tolist() == ["low/force.dat", "high/force.dat"]


@pytest.mark.parametrize(
    ("other", "message"),
    [("y [s]\n1\n", "has m in"), ("y\n1\n", "no unit"), ("x [m]\n1\n", "has a column 'y'")],
)
def test_files_that_disagree_are_refused(save, other, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        pf.read([save("y [m]\n1\n", "a.csv"), save(other, "b.csv")])


def test_the_propeller_table_is_read_as_meant(public_data):
    data = pf.read(public_data / "tables" / "propeller.csv")
    pound, inch = 4.4482216, 0.0254
    expected = {
        "V": 0.5 * 0.44704,
        "PWR": 0.003 * 745.69987,
        "Torque": 0.088 * pound * inch,
        "Thrust": 0.138 * pound,
        "DIAMETER": 10 * inch,
        "PITCH": 4.5 * inch,
    }
    assert {name: data.frame[name][1] for name in data.units} == pytest.approx(expected)
    assert data.frame["BLADE(nb)"][0] == 2
    assert "Perhaps rpm" in data.receipt.note.iloc[-1]
