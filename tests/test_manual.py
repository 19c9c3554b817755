"""The code in the README, the docs, the examples and the benchmarks runs as written."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda p: p.name
)
def test_the_code_in_a_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "__main__"}
    for block in BLOCK.findall(page.read_text()):
        exec(compile(block, page.name, "exec"), namespace)
    assert len(namespace) > 2


@pytest.mark.parametrize("page", [*PAGES, ROOT / "plugins" / "README.md"], ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.DOTALL)
    links = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [link for link in links if not (page.parent / link).exists()] == []


def run_example(monkeypatch, folder, name, *options):
    """Run an example in its quick mode, and return the figures that it wrote."""
    monkeypatch.setattr(sys, "argv", [name, "--quick", "--out", str(folder), *options])
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"), run_name="__main__")
    return list(folder.glob("*.png"))


@pytest.mark.parametrize("example", ["law_of_the_wall", "parsimony", "fedis_paper"])
def test_an_example_runs_in_its_quick_mode(example, tmp_path, monkeypatch):
    assert run_example(monkeypatch, tmp_path, example)


@pytest.mark.parametrize(
    "example",
    [["channel_closure"], ["separated_flow", "--hold-out", "ph10595"]],
    ids=lambda e: e[0],
)
def test_a_closure_example_runs_on_public_data(example, public_data, tmp_path, monkeypatch):
    if example[1:] and not os.environ.get("PHYSFEAT_OPENFOAM"):
        pytest.skip("needs OpenFOAM: run scripts/install-openfoam.sh, and set PHYSFEAT_OPENFOAM")
    assert run_example(monkeypatch, tmp_path, *example, "--data", str(public_data))


def test_every_benchmark_runs_in_its_quick_mode():
    pytest.importorskip("gplearn", reason="needs the bench extra")
    command = [sys.executable, ROOT / "tests" / "benchmarks", "--quick"]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    without_results = [p.split()[0] for p in printed.split("\n## ")[1:] if "|---|" not in p]
    assert without_results == ["tables"]  # which needs --data
