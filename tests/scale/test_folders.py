"""Folders of Parquet files, as Spark, pyarrow and Dask leave them."""

import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import physfeat as pf
from physfeat.cli.app import main

dd = pytest.importorskip("dask.dataframe", reason="needs the dask extra")

TABLE = pd.DataFrame({"L [m]": np.arange(24.0), "run": np.arange(24) % 3})


@pytest.fixture
def folder(tmp_path):
    path = tmp_path / "Re=5" / "runs [2024]"
    dd.from_pandas(TABLE, npartitions=12).to_parquet(tmp_path / "written", write_index=False)
    path.parent.mkdir()
    return (tmp_path / "written").rename(path)


def test_a_table_is_its_files_in_order_without_drafts_or_logs(folder):
    for name in ("_temporary/0/part.parquet", "_delta_log/1.parquet", ".checkpoints/a.parquet"):
        (folder / name).parent.mkdir(parents=True)
        TABLE.to_parquet(folder / name)
    for name in ("_SUCCESS", "._part.0.parquet", ".part.0.parquet.crc", "README.md"):
        (folder / name).write_text("no table")
    (folder / "part.11.parquet").rename(folder / "part.11.PARQUET")
    rows = pf.read(folder).frame.compute()
    assert rows.to_dict("list") == {"L": list(TABLE["L [m]"]), "run": list(TABLE.run)}


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (TABLE.rename(columns={"L [m]": "L [mm]"}), r"'L \[m\]', and z.parquet does not"),
        (TABLE.assign(z=1), "z.parquet has a column 'z', and part.0.parquet does not"),
    ],
)
def test_files_must_have_the_same_headers(folder, other, message):
    other.to_parquet(folder / "z.parquet")
    with pytest.raises(pf.PhysfeatError, match=message):
        pf.read(folder)


def test_a_damaged_file_is_named_at_once(folder):
    file = folder / "part.7.parquet"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(pf.PhysfeatError, match=r"Cannot read part\.7\.parquet"):
        pf.read(folder)


def test_folder_names_and_decimals_can_be_quantities(tmp_path):
    table = TABLE.assign(nu=(1 + TABLE.run) / 8, **{"p [kPa]": Decimal("1.250")})
    table.to_parquet(tmp_path, partition_cols=["run", "nu"])
    rows = pf.read(tmp_path, {"run": "1", "nu": "mm^2/s"}).frame.compute().sort_values("L")
    assert_allclose(rows[["run", "nu"]], table[["run", "nu"]] * [1, 1e-6])
    assert_allclose(rows.p, 1250)


def test_folder_names_with_commas_are_refused(tmp_path):
    TABLE.assign(nu=np.where(TABLE.run, "1.125", "1,5")).to_parquet(tmp_path, partition_cols=["nu"])
    with pytest.raises(pf.PhysfeatError, match="'nu' holds text"):
        pf.read(tmp_path, {"nu": "mm^2/s"})


@pytest.mark.parametrize("options", [[], ["--scheduler", "unused"]])
def test_a_missing_dask_is_named(folder, options, monkeypatch, capsys):
    for name in ("dask.dataframe", "distributed"):
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(SystemExit, match="1"):
        main(["inspect", str(folder), *options])
    error = capsys.readouterr().err
    assert "need Dask" in error and "answers" not in error
