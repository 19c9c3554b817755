"""Dask dataframes, on a real cluster of worker processes on loopback."""

import itertools
import json
import os
import signal
import socket
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from generated import PIPE
from numpy.testing import assert_allclose

import physfeat as pf
from physfeat.cli import reading
from physfeat.cli.app import main
from physfeat.report.page import render

dask = pytest.importorskip("dask", reason="needs the dask extra")
dd = pytest.importorskip("dask.dataframe", reason="needs the dask extra")
distributed = pytest.importorskip("distributed", reason="needs the dask extra")

HEADERS = {
    "U": "U [m/s]",
    "D": "D [mm]",
    "nu": "nu [m^2/s]",
    "k": "k [m]",
    "out": "out [kPa m^2/kg]",
}


@pytest.fixture(scope="module")
def client():
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def table():
    """Blasius' law, in 12 runs, with missing rows and outliers, and not all in SI."""
    frame = PIPE.frame(70_000, cases=12)
    frame["nu"] *= np.random.default_rng(0).uniform(0.5, 2, len(frame))
    noise = np.random.default_rng(1).normal(1, 0.02, len(frame))
    frame["out"] = 0.158 * frame.U**2 / frame.D * (frame.U * frame.D / frame.nu) ** -0.25 * noise
    frame.loc[::1000, "nu"] = np.nan
    frame.loc[7::5000, "out"] *= 10
    frame = frame.assign(D=frame.D * 1000, out=frame.out / 1000).rename(columns=HEADERS)
    return frame.sort_values("run", ignore_index=True)


@pytest.fixture(scope="module")
def folder(table, tmp_path_factory):
    """Files of unequal length, of which the first is empty."""
    path, cuts = tmp_path_factory.mktemp("parquet"), [0, 0, 5, 9000, 30_000, 31_000, len(table)]
    for number, (start, stop) in enumerate(itertools.pairwise(cuts)):
        table[start:stop].to_parquet(path / f"part.{number}.parquet", index=False)
    return path


def analysed(data):
    found = pf.discover(data, "out", cases="run")
    return found, pf.fit_law(data, found)


@pytest.fixture(scope="module")
def in_memory(table):
    return analysed(pf.declare(table))


def assert_same(results, expected):
    (found, law), (their_found, their_law) = results, expected
    assert found == their_found
    assert (law.form, law.data_hash) == (their_law.form, their_law.data_hash)
    assert (law.rows_used, law.rows_left_out) == (their_law.rows_used, their_law.rows_left_out)
    assert law.numbers == pytest.approx(their_law.numbers, rel=1e-9)
    assert vars(law.error) == pytest.approx(vars(their_law.error), rel=1e-9)
    assert_allclose(law.scatter.covariance, their_law.scatter.covariance, rtol=1e-6)


def magnitudes(column):
    return column.pint.magnitude.to_numpy()


def test_the_answer_is_the_one_in_memory(client, folder, table, in_memory):
    data = pf.declare(dd.read_parquet(folder))
    assert isinstance(data.frame, dd.DataFrame)
    assert repr(data) == repr(pf.declare(table))
    assert_same(analysed(data), in_memory)
    law = in_memory[1]
    assert law.rows_left_out == {"nu is missing or infinite": 70, "outlier": 14}
    assert law.error.fitted == pytest.approx(0.02, rel=0.02)


def test_killing_a_worker_mid_run_changes_nothing(client, table, in_memory, tmp_path):
    def fatal_once(rows, partition_info):
        """The worker that takes the middle partition dies, whenever there is a flag to take."""
        if partition_info["number"] == 3:
            try:
                (tmp_path / "flag").unlink()
            except FileNotFoundError:
                return rows
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    def with_a_death(work):
        client.wait_for_workers(2)
        (tmp_path / "flag").touch()
        result = work()
        assert not (tmp_path / "flag").exists()
        return result

    frame = dd.from_pandas(table, npartitions=7)
    data = pf.declare(frame.map_partitions(fatal_once, meta=frame))
    found = with_a_death(lambda: pf.discover(data, "out", cases="run"))
    assert_same((found, with_a_death(lambda: pf.fit_law(data, found))), in_memory)
    client.wait_for_workers(2)


def test_predictions_stay_lazy_and_keep_their_units(client, folder, table, in_memory):
    law, frame = in_memory[1], dd.read_parquet(folder)
    data, expected = pf.declare(frame), law.predict(table)
    bare = frame.rename(columns={header: name for name, header in HEADERS.items()})
    for rows in (frame, bare, data, data.frame, data.frame[list(law.inputs)]):
        lazy = law.predict(rows)
        assert isinstance(lazy, dd.Series) and lazy.dtype == expected.dtype
        assert_allclose(magnitudes(lazy.compute()), magnitudes(expected), rtol=1e-13)
    ends = law.interval(frame).compute()
    assert_allclose(magnitudes(ends.high), magnitudes(law.interval(table).high), rtol=1e-9)


def test_a_prediction_can_join_its_table(client, folder, table, in_memory):
    law, frame = in_memory[1], dd.read_parquet(folder)
    joined = frame.assign(predicted=law.predict(frame)).compute()
    expected = magnitudes(law.predict(table))
    assert_allclose(magnitudes(joined.predicted), expected, rtol=1e-13)
    assert law.predict(frame).astype(float).max().compute() == pytest.approx(np.nanmax(expected))
    doubled = pf.declare((2 * law.predict(frame)).to_frame()).frame.out
    assert doubled.max().compute() == pytest.approx(2000 * np.nanmax(expected))


def test_rows_in_si_are_not_converted_again(tmp_path):
    """Lengths span so many decades that their size does not tell cm from m."""
    length = np.geomspace(0.01, 1000, 200)
    short = pd.DataFrame({"L [cm]": length, "d [m]": length / 50, "key": np.arange(200) % 7})
    data = pf.declare(dd.from_pandas(short, npartitions=3))
    law = pf.fit_law(data, pf.Scaling("d", pf.Group({"L": 1}), ()))
    long = data.frame[data.frame.L > 0.05]
    long.to_parquet(tmp_path)
    saved = [pf.read(tmp_path).frame, pf.read(tmp_path / "part.2.parquet").frame]
    for rows in (long.shuffle("key"), long.set_index("key"), long.compute(), *saved):
        predicted, measured = dask.compute(law.predict(rows).astype(float).sum(), rows.d.sum())
        assert predicted == pytest.approx(measured)
    with pytest.raises(pf.UnitError, match="already converted"):
        pf.declare(long.shuffle("key"), {"L": "cm"})


def test_a_check_is_the_one_in_memory(client, folder, table, in_memory):
    lazy, expected = (in_memory[1].check(rows) for rows in (dd.read_parquet(folder), table))
    assert repr(lazy) == repr(expected) and lazy.holds
    pd.testing.assert_frame_equal(lazy.rows.compute().reset_index(drop=True), expected.rows)


def test_sums_constants_weights_and_the_report(client, table):
    short = table[::100].assign(w=lambda rows: 1 + rows.index % 3)
    both = [
        pf.declare(frame, constants={"g": "9.81 m/s^2"}).derive("bore", {"D": 1, "k": -2})
        for frame in (dd.from_pandas(short, npartitions=3), short)
    ]
    lazy, expected = (
        pf.discover(data, "out", inputs=["U", "bore", "nu"], weights="w") for data in both
    )
    assert lazy == expected
    page = render(both[0], lazy, pf.fit_law(both[0], lazy, weights="w"))
    assert "bore" in page and "another table" not in page


def test_faults_are_named(client):
    frame = pd.DataFrame({"x [m]": 2.0, "y [m]": 1.0, "w": [1, 2, 3, -1], "z": "1.234"})
    lazy = dd.from_pandas(frame, npartitions=2)
    with pytest.raises(pf.PhysfeatError, match="The weight in row 3 is -1"):
        pf.discover(pf.declare(lazy), "y", weights="w")
    with pytest.raises(pf.PhysfeatError, match="must be one of its columns"):
        pf.discover(pf.declare(lazy), "y", inputs=["x"], weights=np.ones(4))
    with pytest.raises(pf.PhysfeatError, match="'z' holds text"):
        pf.declare(lazy, {"z": "m"})


def test_the_command_line_takes_a_folder_and_a_scheduler(
    client, folder, table, in_memory, tmp_path
):
    def run(*words):
        command = [
            sys.executable,
            "-m",
            "physfeat",
            *words,
            "--scheduler",
            client.scheduler.address,
        ]
        return subprocess.run(
            command, capture_output=True, text=True, check=True, cwd=tmp_path
        ).stdout

    with distributed.get_task_stream(client) as tasks:
        out = run(
            "discover", folder, "--target", "out", "--cases", "run", "--json", "--save", "law.json"
        )
    assert len(tasks.data) > 10
    law = pf.load(tmp_path / "law.json")
    assert law.numbers == pytest.approx(in_memory[1].numbers, rel=1e-9)
    assert json.loads(out)["informative"]
    run("predict", "law.json", folder, "--out", "new.parquet")
    new = pf.read(tmp_path / "new.parquet").frame
    assert_allclose(new["out predicted"], magnitudes(law.predict(table)) * 1000, rtol=1e-13)
    assert "The law holds" in run("check", "law.json", folder, "--out", "rows.csv")
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert list(rows.status) == list(law.check(table).rows.status)
    assert list(rows.run) == list(table.run)


def test_the_command_line_names_what_is_wrong(folder, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(reading, "SCHEDULER_TIMEOUT", 0.2)
    law = tmp_path / "law.json"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        scheduler = ["--scheduler", f"tcp://127.0.0.1:{unused.getsockname()[1]}"]
        for words, message in [
            (["inspect", folder, *scheduler], "No Dask scheduler answers"),
            (["inspect", folder / "part.2.parquet", *scheduler], "Give the folder"),
            (["inspect", tmp_path], "no Parquet files"),
            (["inspect", folder, folder], "Give it alone"),
            (["predict", law, folder, "--out", folder / "new.parquet"], "outside that folder"),
        ]:
            with pytest.raises(SystemExit, match="1"):
                main(list(map(str, words)))
            assert message in capsys.readouterr().err
