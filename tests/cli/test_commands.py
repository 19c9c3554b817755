import csv
import io
import json
import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

import physfeat as pf
from physfeat.cli.app import main
from physfeat.cli.synthetic import wall_profiles

SAVED = Path(__file__).parents[1] / "storage" / "v1"
LAW = SAVED / "law.json"
Y_PLUS = {"y": "1", "dudy_w": "1/2", "nu": "-1/2"}


class Result(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder that holds wall.csv."""
    monkeypatch.chdir(tmp_path)
    wall().to_csv("wall.csv", index=False)

    def command(line, *more):
        with pytest.raises(SystemExit) as stop:
            main([*line.split(), *map(str, more)])
        return Result(stop.value.code, *capsys.readouterr())

    return command


def wall(factor=1.0):
    y = np.geomspace(1.5, 15, 30)  # y+ = 100 y, and u_tau = 0.1 m/s
    u = factor * 0.1 * (4.27 + np.log(100 * y) / 0.384)
    return pd.DataFrame({"y [mm]": y, "nu [m^2/s]": 1e-6, "dudy_w [1/s]": 1e4, "u [m/s]": u})


def test_the_demo_finds_the_law_of_the_wall_and_says_that_it_is_synthetic(run):
    status, out, err = run("demo --save law.json")
    assert (status, err) == (0, "Wrote law.json\n")
    assert out.startswith("SYNTHETIC")
    assert "y+ = y*sqrt(dudy_w/nu)" in out
    assert "Not needed: delta, x" in out
    assert repr(pf.load("law.json")) in out
    assert pf.load("law.json").check(wall()).holds


def test_channel_dns_gives_wall_units(run, public_data):
    table = public_data / "tables" / "channel_inner.csv"
    status, out, _ = run("discover --target u --cases case", table)
    assert status == 0
    assert "y+ = y*sqrt(dudy_w/nu)" in out
    assert "u+ = u/sqrt(nu*dudy_w)" in out


def test_options_reach_the_search_and_json_stands_alone(run, monkeypatch):
    wall_profiles().frame.drop(columns="x").to_csv("bare.csv", index=False)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    status, out, err = run(
        "discover bare.csv --target u --cases case --inputs y,nu --inputs dudy_w --json --seed 3 "
        "--unit y=m --unit nu=m2/s --unit dudy_w=1/s --unit u=m/s --max-groups 1 --max-terms 2 "
        "--scale nu=1/2,dudy_w=0.5 --keep y,dudy_w=1/2,nu=-1/2 --constant",
        "g=9.81 m/s^2",
    )
    result = json.loads(out, parse_constant=pytest.fail)
    assert status == 0
    assert "Discovering (2 of 3)" in err
    assert [group["exponents"] for group in result["groups"]] == [Y_PLUS]
    assert set(result["discovery"]["inputs"]) == {"y", "nu", "dudy_w", "g"}
    assert result["discovery"]["seed"] == result["law"]["seed"] == 3
    assert result["formula"].startswith("u = ")


def test_noise_gets_no_law_and_no_file(run):
    noise = np.random.default_rng(0).uniform(1, 2, (100, 3))
    pd.DataFrame(noise, columns=["a [-]", "b [-]", "c [-]"]).to_csv("noise.csv", index=False)
    status, out, err = run("discover noise.csv --target c --save law.json")
    assert status == 1
    assert "No law is fitted: no scaling predicts 'c' better than a constant" in out
    assert "'law.json' was not written" in err
    assert not Path("law.json").exists()


def test_groups_that_govern_only_the_spread_get_no_law(run, monkeypatch):
    found = replace(pf.load(SAVED / "discovery.json"), governs_spread=True)
    monkeypatch.setattr(pf, "discover", lambda *_, **__: found)
    status, out, _ = run("discover wall.csv --target u --json")
    result = json.loads(out)
    assert (status, result["law"], result["formula"]) == (0, None, None)
    assert "only the scatter" in result["no_law"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("inspect absent.csv", "Cannot open it"),
        ("inspect wall.csv --unit y", "--unit y=mm"),
        ("inspect wall.csv --unit y=mm --unit y=m", "twice"),
        ("inspect wall.csv --sheet one", "not a workbook"),
        ("inspect wall.csv --encoding none", "none"),
        ("discover wall.csv --target U", "Did you mean 'u'?"),
        ("discover wall.csv --target u --keep y,nu", "not dimensionless"),
        ("discover wall.csv --target u --scale y=half", "exponent of 'y'"),
        ("discover wall.csv --target u --names y,nu,s,u", "On the command line: --unit"),
        ("discover absent.csv --target u --save wall.csv", "already exists"),
        ("discover absent.csv --target u --report wall.csv/a.html", "not a writable folder"),
        ("discover absent.csv --target u --save a --report a", "another output"),
        ("discover wall.csv --target u --save wall.csv --overwrite", "also an input"),
        ("predict wall.csv wall.csv", "not a saved law"),
    ],
)
def test_an_error_is_one_message(run, line, message):
    before = Path("wall.csv").read_text()
    status, _, err = run(line)
    assert status == 1
    assert err.startswith("Error: ") and err.count("\n") == 1
    assert message in err
    assert Path("wall.csv").read_text() == before


def test_a_fault_of_the_library_is_one_message_too(run, monkeypatch):
    monkeypatch.setattr(pf, "discover", lambda *_, **__: 1 / 0)
    status, _, err = run("discover wall.csv --target u")
    assert status == 1
    assert "ZeroDivisionError" in err and err.count("\n") == 1


def test_inspect_takes_the_readers_options(run):
    Path("old.txt").write_text("é;1,5\nè;2,5\n", encoding="cp1252")
    status, out, _ = run("inspect old.txt --encoding cp1252 --decimal , --names", 'id,"a,b [mm]"')
    assert status == 0
    assert "a,b" in out and "1.5 mm = 0.0015 m" in out


def test_names_are_neither_markup_nor_escapes(run):
    Path("odd.csv").write_text("[/bold]a [m],\x1b[2Jb [s]\n1,2\n3,4\n")
    _, out, err = run("discover odd.csv --target absent")
    assert "[/bold]a" in out and "[/bold]a" in err
    assert "\x1b" not in out + err


def test_predict_keeps_the_rows_and_adds_the_law(run):
    rows = wall().round(7)
    rows.loc[0, "y [mm]"], rows.loc[1, "y [mm]"] = 0.1, np.nan
    rows.to_csv("rows.csv", index=False)
    status, out, err = run("predict", LAW, "rows.csv")
    table = pd.read_csv(io.StringIO(out), dtype={"dudy_w [1/s]": float})
    assert status == 0
    pd.testing.assert_frame_equal(table[rows.columns], rows, check_exact=True)
    assert list(table["u predicted [m/s]"][2:]) == pytest.approx(rows["u [m/s]"][2:], rel=3e-3)
    assert np.isnan(table["u predicted [m/s]"][1])
    assert list(np.flatnonzero(table["outside fitted range"])) == [0]
    assert "1 of 30 rows are outside" in err
    assert run("predict --out new.csv", LAW, "rows.csv").out == ""
    assert Path("new.csv").read_text() == out
    assert str(pf.read("new.csv").units["u predicted"]) == "meter / second"


def test_predict_says_which_units_it_assumed(run):
    Path("bare.csv").write_text("y,nu,dudy_w\n10,1e-6,1e4\n")
    _, out, err = run("predict", LAW, "bare.csv")
    assert "y in mm" in err
    assert pd.read_csv(io.StringIO(out))["u predicted [m/s]"][0] == pytest.approx(2.226, rel=3e-3)


@pytest.mark.parametrize("command", ["predict", "check"])
def test_no_cell_becomes_a_formula(run, command):
    labels = ["=1+1", "+a", "-a", "@SUM(A1)", 'a"b', "plain"] * 5
    wall().assign(**{"=1+1": labels, "-z [m]": -2.5}).to_csv("odd.csv", index=False)
    assert run(f"{command} --out out.csv", LAW, "odd.csv").status == 0
    header, *rows = csv.reader(Path("out.csv").read_text().splitlines())
    assert header[4:6] == ["'=1+1", "'-z [m]"]
    assert [row[4] for row in rows[:6]] == ["'=1+1", "'+a", "'-a", "'@SUM(A1)", 'a"b', "plain"]
    assert rows[0][5] == "-2.5"


def test_check_exits_with_3_when_the_law_fails(run):
    assert run("check", LAW, "wall.csv").status == 0
    wall(1.1).to_csv("fast.csv", index=False)
    status, out, _ = run("check --out rows.csv", LAW, "fast.csv")
    assert status == 3
    assert "does not hold" in out
    assert set(pd.read_csv("rows.csv")["status"]) == {"violates the law"}


def test_export_prints_or_writes_and_replaces_nothing(run):
    files = pf.export(pf.load(LAW), "fortran", name="wall")
    assert run("export --format fortran --name wall", LAW).out == "".join(files.values())
    assert run("export --format fortran --name wall --to code", LAW).status == 0
    assert {path.name: path.read_text() for path in Path("code").iterdir()} == files
    assert "already exists" in run("export --format fortran --name wall --to code", LAW).err
    assert "Installed:" in run("export --format cobol", LAW).err
    assert "no law" in run("export --format c", SAVED / "discovery.json").err


def test_the_report_is_written(run):
    status, _, err = run("demo --report report.html")
    assert (status, err) == (0, "Wrote report.html\n")
    assert "</html>" in Path("report.html").read_text()


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "physfeat", "discover", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "--target" in done.stdout and "typer" in imported
    assert not imported & {"numpy", "pandas", "pint", "sympy", "torch"}


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_stops_quietly_and_leaves_no_file(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-m", "physfeat", "demo", "--save", "law.json"],
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background jobs inherit an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stdout if line.startswith("Quantities"))
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err.strip()) == (130, "")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT")
def test_ctrl_c_in_the_middle_of_a_write_leaves_no_file(tmp_path):
    code = """
import os, signal
from physfeat.cli.process import start
signal.signal(signal.SIGINT, signal.SIG_DFL)
def interrupted(_):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        os.write(2, b"a library logs its traceback")
        raise
os.fsync = interrupted
start()
"""
    command = [sys.executable, "-c", code, "export", LAW, "--format", "c", "--to", tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.strip()) == (130, "")
    assert not list(tmp_path.iterdir())


def test_a_tilde_is_the_home_folder_in_every_path(run, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert run("export --format latex --to ~/paper", LAW).status == 0
    assert Path("paper/u_law.tex").exists()
    assert "also an input" in run("predict --out ~/wall.csv --overwrite", LAW, "wall.csv").err
    assert not Path("~").exists()
    wall().to_csv("./~draft.csv", index=False)
    assert run("predict", LAW, "~draft.csv").status == 0
