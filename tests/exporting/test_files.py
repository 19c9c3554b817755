import os
from pathlib import Path

import pytest

from physfeat import PhysfeatError
from physfeat.files import write_text


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_writes_utf8_and_replaces_only_when_asked(tmp_path):
    path = tmp_path / "new" / "law.txt"
    write_text(path, "ρ\n", overwrite=False)
    with pytest.raises(PhysfeatError, match="already exists"):
        write_text(path, "other", overwrite=False)
    assert contents(path.parent) == {"law.txt": "ρ\n".encode()}
    path.chmod(0o600)
    write_text(path, "other", overwrite=True)
    assert contents(path.parent) == {"law.txt": b"other"}
    assert path.stat().st_mode & 0o777 == 0o600


def test_an_interruption_leaves_the_old_file_and_no_other(tmp_path, monkeypatch):
    def interrupt(_):
        raise KeyboardInterrupt

    (tmp_path / "law").write_text("old")
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write_text(tmp_path / "law", "new", overwrite=True)
    assert contents(tmp_path) == {"law": b"old"}


def test_a_file_that_appears_meanwhile_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "law").write_text("theirs"))
    with pytest.raises(PhysfeatError, match="already exists"):
        write_text(tmp_path / "law", "mine", overwrite=False)
    assert contents(tmp_path) == {"law": b"theirs"}


def test_works_on_a_disk_without_links(tmp_path, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(Path, "hardlink_to", refuse)
    write_text(tmp_path / "law", "text", overwrite=False)
    assert contents(tmp_path) == {"law": b"text"}


def test_a_place_that_cannot_hold_a_file_is_named(tmp_path):
    (tmp_path / "file").write_text("")
    with pytest.raises(PhysfeatError, match="is a folder"):
        write_text(tmp_path, "", overwrite=True)
    with pytest.raises(PhysfeatError, match="cannot be written"):
        write_text(tmp_path / "file" / "law", "", overwrite=True)
