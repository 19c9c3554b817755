import gzip

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import physfeat as pf


@pytest.fixture
def read(tmp_path):
    def read(text, *arguments, **options):
        path = tmp_path / "table.txt"
        path.write_bytes(text.encode(options.get("encoding", "utf-8")))
        return pf.read(path, *arguments, **options)

    return read


SAME_TABLE = {
    "commas": "y [mm],u [m/s]\n1.5,2\n2500,-4\n",
    "round brackets, BOM, CRLF": "\ufeffy (mm),u (m/s)\r\n1.5,2\r\n2500,-4",
    "CR": "title\r\ry [mm],u [m/s]\r1.5,2\r2500,-4\r",
    "quoted": '"y [mm]", "u [m/s]"\n"1.5", "2"\n"2,500", "−4"\n',
    "unit under the name": '"y\n[mm]","u\n[m/s]"\n1.5,2\n2500,-4\n',
    "decimal comma": "sep=;\ny [mm];u [m/s]\n1,5;2\n2.500;-4\n",
    "digit groups": "y [mm];u [m/s]\n1,5;2\n2\u00a0500,0;-4\n",
    "tabs": "y [mm]\tu [m/s]\t\n1,5\t2\t\n2500\t-4\t\n",
    "header aligned with tabs": "y [mm]\t\tu [m/s]\n1.5\t2\n2500\t-4\n",
    "spaces": "Run 5 of 12 in the tunnel\n  y [mm]  u [m s-1]\n  1,5  2\n  2500  -4\n",
    "Fortran": "! y[mm] u[m/s]\n 0.15D+01 0.2D+01\n 0.25D+04 -.4D+01\n",
    "commented header": "% a note\n%  y [mm]   u [m/s]\n%------\n1.5 2\n2500 -4\n",
    "comment under the header": "y [mm],u [m/s]\n# first, second\n1.5,2\n#9.5,9\n2500,-4\n",
    "stray quote above": '# a,"6 inch\ny [mm],u [m/s]\n1.5,2\n2500,-4\n',
    "units row": "y,u\nmm,m/s\n1.5,2\n2500,-4\n",
    "bracketed units row": "# y u\n# (mm) [m/s]\n1.5 2\n2500 -4\n",
    "a row under the units": "y,u\nmm,m/s\nprobe,hot wire\n1.5,2\n2500,-4\n",
    "group names": "Position,Speed\ny [mm],u [m/s]\n1.5,2\n2500,-4\n",
    "units twice": "y [mm],u\nmm,m/s\n1.5,2\n2500,-4\n",
    "units in cells": "y [mm],u [m/s]\n1.5 mm,2\n2500mm,-4\n",
    "metadata": "Operator,Kim\nRun,5\n\ny [mm],u [m/s]\n1.5,2\n,\n2500,-4\n,\n",
    "row numbers": ",y [mm],u [m/s]\n0,1.5,2\n1,2500,-4\n",
    "padding": "y [mm],u [m/s],,\n1.5,2,,\n2500,-4,,\n",
    "repeated header": "y [mm],u [m/s]\n1.5,2\ny [mm],u [m/s]\n2500,-4\n",
    "footnote": "y [mm],u [m/s]\n1.5,2\n2500,-4\n\nMeasured in air\n",
    "Markdown": "| y [mm] | u [m/s] |\n|---|---|\n| 1.5 | 2 |\n| 2500 | -4 |\n",
}


@pytest.mark.parametrize("form", SAME_TABLE)
def test_each_form_gives_the_same_table(read, form):
    data = read(SAME_TABLE[form])
    assert list(data.frame) == list(data.units) == ["y", "u"]
    assert_allclose(data.frame, [[0.0015, 2], [2.5, -4]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n\n3,oops\n5,6\n", "'b', line 4: 'oops' is not a number"),
        ("a,b [m]\n1,#DIV/0!\n3,4\n", "'b', line 2: '#DIV/0!'"),
        ("a,b [m]\n1,2 mm\n3,4\n", "'2 mm' is not a number"),
        ("a;b\n1,234;2\n5,678;4\n", "'a', line 2: '1,234' could be 1.234 or 1234"),
        ("a;b\n1.234;2\n5.678;4\n", "could be 1.234 or 1234"),
        ("a\tb\tc\n1.234\t0,5\t0.5\n5.678\t0,5\t0.5\n", "could be 1.234 or 1234"),
        ("a,b\n1,5,2\n3,5,4\n", "Line 2 has 3 cells, but the header has 2"),
        ("a,b,c\n1,2,3\n4,6\n7,8,9\n", "Line 3 has 2 cells, but the header has 3"),
        ("a b c\n1 2 3\n4 5 6\n7 9\n", "Line 4 has 2 cells"),
        ("a,,b,c\n1,2,3,\n4,5,6,\n", "Line the header up"),
        ("a,b\n<0.1,<0.2\n1,2\n3,4\n", "'a', line 2: '<0.1'"),
        ("y,U\nMM,M/S\n1,2\n", "Column 'y': Cannot read the unit 'MM'"),
        ("# a b\n1 2\n# b a\n3 4\n", "Line 3 lists the columns in another order"),
        ("a,b,a\n1,2,3\n", "2 columns are named 'a'"),
        ("a [m],b\nmm,s\n1,2\n", "a second unit"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,"z\n', "Line 2 opens a quote"),
        ("1,2\n3,4\n", r"pass names="),
        ("a,b\n", "header and no rows"),
        ("", "empty"),
        ("just\nsome words\n", "no row of numbers"),
        ("a,b\n1,2\0\n", "Line 2 has a NUL"),
        ("1," * 200_000, "over 200000 characters"),
        ("1," * 6000, "over 5000 columns"),
    ],
    ids=lambda text: text[:30],
)
def test_what_cannot_be_read_is_named(read, text, message):
    with pytest.raises(pf.PhysfeatError, match=f"table.txt: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "options", "value"),
    [
        ("a;b\n1,234;0,5\n", {}, 1.234),
        ("a;b\n1,234;0.5\n", {}, 1234),
        ("a;b\n1.234;0,5\n", {}, 1234),
        ("a,b\n1.234,5\n", {}, 1.234),
        ("a;b\n1,234;5\n", {"decimal": ","}, 1.234),
        ("a;b\n1,234;5\n", {"decimal": "."}, 1234),
        ("a\tb\n" + "1.234\t5\n" * 600 + "1.234\t0,5\n", {}, 1234),
        ("a [%],b\n20%,5\n", {}, 0.2),
        ("a [-],b\n20 %,5\n", {}, 0.2),
        ("a,b\n%,m\n20,5\n", {}, 0.2),
        ("a\n0.00000000000000000012\n", {}, 1.2e-19),
    ],
    ids=lambda text: str(text)[:30],
)
def test_a_number_is_settled_by_the_rest_of_the_file(read, text, options, value):
    assert read(text, **options).frame.a[0] == pytest.approx(value, abs=0)


def test_missing_marks_are_missing_numbers_but_stay_labels(read):
    data = read("rig,a [m],b [s]\nNA,n.a.,n.a.\nnone,,2\n#1,-,3\nB,4,N/A\n")
    assert data.frame.rig.tolist() == ["NA", "none", "#1", "B"]
    assert_allclose(data.frame[["a", "b"]].T, [[np.nan] * 3 + [4], [np.nan, 2, 3, np.nan]])


def test_labels_that_are_mostly_numbers_can_be_kept(read):
    text = "run,a\n1,5\n2,6\n2b,7\n"
    assert read(text, {"run": None}).frame.run.tolist() == ["1", "2", "2b"]
    assert read(text.replace("2b", "3")).frame.run.dtype == np.int64


def test_skipped_lines_are_on_the_receipt(read):
    data = read("rig,a,b\nA,1,2\n# B,9,9\nB,3,4\nTotal,4,6\n")
    assert data.frame.a.tolist() == [1, 3]
    assert "line 3, 5." in data.receipt.note[0]


def test_a_row_that_is_commented_out_is_no_case_deep_in_a_file(read):
    assert set(read("rig a b\n" + "A 1 2\n" * 600 + "#1 9 9\nB 3 4\n").frame.rig) == {"A", "B"}


def test_bare_returns_do_not_shift_a_row_with_a_blank_first_cell(read):
    frame = read("rig,a,b\rA,1,2\r\r,3,4\r" + "B,5,6\r" * 30).frame
    assert frame.loc[1, ["a", "b"]].tolist() == [3, 4]


def test_a_last_row_named_max_is_a_case_unless_it_follows_a_mean(read):
    assert len(read("rig,a\nmin,1\nnominal,2\nmax,3\n").frame) == 3
    assert len(read("rig,a\nA,1\nB,3\nMean,2\nStd dev,1\nMax,3\n").frame) == 2


def test_the_frame_can_be_edited(read):
    for data in (read("a [m],b [mm],c\n1.5,2,3.5\n"), pf.declare(pd.DataFrame({"a [m]": [1.5]}))):
        data.frame.iloc[0] = 7
        assert (data.frame == 7).all(axis=None)


def test_names_supply_or_replace_a_header(read):
    for text in ("1 n.a.\n3 4\n", "p q\n1 n.a.\n3 4\n"):
        assert_allclose(read(text, names=["a [cm]", "b"]).frame, [[0.01, np.nan], [0.03, 4]])
    with pytest.raises(pf.PhysfeatError, match="2 columns, but names lists 3"):
        read("1,2\n", names=["a", "b", "c"])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_asked_for(read, tmp_path, encoding):
    assert read("T [°C]\tx [µm]\n20\t2\n", encoding=encoding).frame["T"][0] == 293.15
    with pytest.raises(pf.PhysfeatError, match="Give its encoding"):
        pf.read(tmp_path / "table.txt")


def test_gzip(tmp_path):
    packed = gzip.compress(b"a [mm],b\n1,\n2,3\n")
    (path := tmp_path / "t.csv.gz").write_bytes(packed)
    assert pf.read(path).frame.a.tolist() == [0.001, 0.002]
    path.write_bytes(packed[:-12])
    with pytest.raises(pf.PhysfeatError, match="Cannot read it"):
        pf.read(path)


@pytest.mark.parametrize("at", [3000, 65_535, 65_536, 131_072])
@pytest.mark.parametrize("bad", ["1,2,3,4,5,6,7,8\n", "1,2,3,4,5,6\n"])
def test_a_ragged_row_is_found_deep_in_a_file(read, at, bad):
    good = "1,2,3,4,5,6,7\n"
    with pytest.raises(pf.PhysfeatError, match=f"Line {at + 2} has"):
        read("a,b,c,d,e,f,g\n" + good * at + bad + good * 30)


@pytest.mark.parametrize(
    "text",
    [
        "rig\ta [mm]\tb [s]\n" + "b 2\t\t\n" * 3 + "A\t0.5\t1234.5\n",
        '"a [mm]" "b [s]" rig\n' + "1,0 nan A\n" * 3 + "0,5 1234,5 A\n",
    ],
)
def test_mostly_missing_rows_do_not_hide_the_separator(read, text):
    frame = read(text).frame
    assert (len(frame), frame.a.iloc[-1], frame.b.iloc[-1]) == (4, 0.0005, 1234.5)


NUMBERS = st.floats(-1e9, 1e9, allow_subnormal=False) | st.just(np.nan)


@settings(max_examples=150, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    rows=st.lists(
        st.tuples(st.sampled_from(["A", "b 2", "x, y; z"]), NUMBERS, NUMBERS), max_size=6
    ),
    form=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
    order=st.permutations(["rig", "a [mm]", "b (s)"]),
    above=st.sampled_from(["", "Results\n\n", "# made in 2021, by a solver\n"]),
    below=st.sampled_from(["", "# end\n"]),
)
def test_what_pandas_writes_reads_back(read, rows, form, order, above, below):
    table = pd.DataFrame([*rows, ("A", 0.5, 1234.5)], columns=["rig", "a [mm]", "b (s)"])
    blank = "nan" if form[0] == " " else ""
    text = table[order].to_csv(index=False, sep=form[0], decimal=form[1], na_rep=blank)
    frame = read(above + text + below).frame
    assert frame.rig.tolist() == table.rig.tolist()
    assert_allclose(frame[["a", "b"]], table.iloc[:, 1:] * [1e-3, 1], rtol=1e-14)


@settings(max_examples=400, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.sampled_from(
            [*'\n\n\n,,;\t "#()12.a', "x [m]", "1,2\n", "a,b\n", "variables=", "zone "]
        ),
        max_size=25,
    )
)
def test_any_text_opens_or_is_refused(read, pieces):
    try:
        data = read("".join(pieces))
    except pf.PhysfeatError as error:
        assert error.__cause__ is None, "a reader failed instead of naming the cause"
    else:
        assert len(data.receipt) == data.frame.shape[1]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("# y[mm] u[m/s]", "# y[m] u[m/s]"),
        ("# y (mm)  u (m/s)", "# u (m/s)  y (m)"),
        ("# y u\n# mm m/s", "# y u\n# m m/s"),
    ],
)
def test_a_second_block_in_other_units_is_refused(tmp_path, first, second):
    path = tmp_path / "joined.dat"
    path.write_text(f"{first}\n1 2\n2 3\n\n{second}\n1 2\n2 3\n")
    with pytest.raises(pf.PhysfeatError, match="other units"):
        pf.read(path)
    path.write_text(f"{first}\n1 2\n2 3\n# next run\n{first}\n1 2\n2 3\n")
    assert pf.read(path).frame.y.tolist() == [0.001, 0.002] * 2


def long_table(separator, ending, insertions):
    """700 rows, with lines put in after the rows that `insertions` counts."""
    lines = ["# a title", "rig,a[mm],b[s]"]
    for i in range(700):
        lines += [f"R{i % 3},{i}.5,{'nan' if i % 7 == 3 else i}", *insertions.get(i, [])]
    return "".join(line.replace(",", separator) + ending for line in lines)


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_notes_among_many_rows_need_no_reading_line_by_line(read, monkeypatch, separator, ending):
    notes = {9: ["# R1,9,9"], 520: ["", '  % 6" pipe'], 560: ["rig,a[mm],b[s]"], 699: ["Total,1,2"]}
    monkeypatch.delattr("physfeat.quantities.delimited.pack")
    data = read(long_table(separator, ending, notes))
    assert_allclose(data.frame.a, (np.arange(700) + 0.5) / 1000)
    assert data.frame.b.isna().sum() == 100
    assert "line 13, 526, 567, 707." in data.receipt.note[0]


ODD_LINES = [
    *("", ",,", "-----", "# note", "// x", "! R1,1,2", "#1,2,3", "a/b,2,3", "rig,a[mm],b[s]"),
    *("# rig,b[s],a[mm]", "# rig,a[mm],b[s]", "R1,2", "R1,2,", "R1,2,3,4", "R1,x,3", "R1,#N/A,3"),
    *("Total,1,2", "Max,1,2", "Measured in air", '"two', 'lines",1,2', "R1,nan,nan", ",1,2"),
]


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    separator=st.sampled_from(",;\t "),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    insertions=st.dictionaries(
        st.sampled_from([0, 495, 496, 497, 498, 550, 551, 599, 600, 690, 698, 699]),
        st.lists(st.sampled_from(ODD_LINES), max_size=3),
        max_size=3,
    ),
)
def test_the_fast_ways_agree_with_reading_line_by_line(read, separator, ending, insertions):
    def outcome():
        try:
            data = read(long_table(separator, ending, insertions))
        except pf.PhysfeatError as error:
            return str(error)
        return data.frame.to_csv(), data.receipt.note.tolist()

    fast = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("physfeat.quantities.delimited.read_regular", lambda *_: None)
        assert fast == outcome()
