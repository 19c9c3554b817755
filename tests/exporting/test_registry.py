import re
import sys
from pathlib import Path

import pytest
from exporting.example_laws import log_law

import physfeat as pf


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lays out a one-module package as an installer does, in a folder on the path."""
    modules = []

    def install(module, source, format):
        (info := tmp_path / module / f"{module}-1.0.dist-info").mkdir(parents=True)
        (info.parent / f"{module}.py").write_text(source)
        (info / "METADATA").write_text(f"Name: {module}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[physfeat.exporters]\n{format} = {module}:export")
        monkeypatch.syspath_prepend(tmp_path / module)
        modules.append(module)

    yield install
    for module in modules:
        sys.modules.pop(module, None)


def test_the_plugin_in_the_guide_works_from_outside_the_tree(install, tmp_path):
    guide = (Path(__file__).parents[2] / "plugins" / "README.md").read_text()
    install("physfeat_julia", re.search(r"```python\n(.*?)```", guide, re.S)[1], "julia")
    pf.export(log_law(), "julia", name="wall", to=tmp_path)
    text = (tmp_path / "wall.jl").read_text()
    assert "function wall(du_dy, nu, y)" in text
    assert "y_plus = y * sqrt(du_dy) / sqrt(nu)" in text


def test_any_object_and_options_reach_the_plugin(install, tmp_path):
    install("echo", "def export(x, *, name, more): return {'a/b': f'{x} {name} {more}'}", "echo")
    assert pf.export(1, "echo", more=2, to=tmp_path / "out") == {"a/b": "1 None 2"}
    assert (tmp_path / "out" / "a" / "b").read_text() == "1 None 2"


@pytest.mark.parametrize("source", ["import a_missing_module", "def export(:", "export = 3"])
def test_a_broken_plugin_stops_no_other(install, source):
    install("broken", source, "shaky")
    with pytest.raises(pf.PhysfeatError, match=r"'shaky' failed to load.*'broken'"):
        pf.export(log_law(), "shaky")
    with pytest.raises(pf.PhysfeatError, match=r"no format 'f77'.*c, fortran, latex.*shaky, sympy"):
        pf.export(log_law(), "f77")
    assert list(pf.export(log_law(), "c")) == ["u_law.h", "u_law.c"]


def test_plugins_cannot_take_a_name_from_each_other(install):
    for module, format in [("first", "twice"), ("second", "twice"), ("third", "c")]:
        install(module, "def export(law, name): return {}", format)
    assert "u_law.c" in pf.export(log_law(), "c")
    with pytest.raises(pf.PhysfeatError, match="first and second"):
        pf.export(log_law(), "twice")


def test_a_plugin_cannot_name_a_file_outside_the_folder(install, tmp_path):
    install("echo", "def export(files, name): return files", "echo")
    for files in [{"../x": ""}, {str(tmp_path / "x"): ""}, {"": ""}, {"x": b""}, "text"]:
        with pytest.raises(pf.PhysfeatError, match="exporter of 'echo'"):
            pf.export(files, "echo", to=tmp_path / "out")
    assert not (tmp_path / "x").exists()


def test_an_unknown_option_lists_the_known_ones():
    with pytest.raises(pf.PhysfeatError, match=r"'tests'.*name, document"):
        pf.export(log_law(), "latex", tests=True)


def test_nothing_is_written_if_one_file_exists(tmp_path):
    (tmp_path / "u_law.c").write_text("mine")
    with pytest.raises(pf.PhysfeatError, match="already exists"):
        pf.export(log_law(), "c", to=tmp_path)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"u_law.c": "mine"}
    files = pf.export(log_law(), "c", to=tmp_path, overwrite=True)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == files
