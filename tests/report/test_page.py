import base64
import re
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import physfeat as pf
from physfeat.groups.labels import label, latex
from physfeat.laws.evaluate import OPERATIONS
from physfeat.report.markup import formula
from physfeat.report.notation import display
from physfeat.report.page import render, write_report

pytestmark = pytest.mark.filterwarnings("error")

HOSTILE = ["*/ x", "</script>", r"\input{x}", "=1+1", 'a"b', "$"]
INERT = re.compile(
    "html|head|meta|title|style|body|h[123]|p|div|span|strong|ul|li|table|thead|tbody|t[rhd]|"
    "figure|figcaption|img|svg|path|details|summary|pre|footer"
)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.elements, self.words, self.open = [], [], []
        self.feed(html)
        self.text = " ".join(self.words)

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        if tag not in ("img", "meta"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open.pop() == tag

    def handle_data(self, data):
        self.words.append(data)

    def assert_inert(self):
        assert not self.open
        for tag, attributes in self.elements:
            assert INERT.fullmatch(tag)
            assert not any(name == "href" or name.startswith("on") for name in attributes)
            if tag == "img":
                kind, _, content = attributes["src"].partition(",")
                assert kind == "data:image/png;base64"
                assert base64.b64decode(content).startswith(b"\x89PNG")
        assert not re.search(r"url\(|@import", self.text)


def test_report_is_whole_and_self_contained(drag, tmp_path):
    data, found, law = drag
    path = tmp_path / "new" / "report.html"
    write_report(path, data, replace(found, notes=("Mind the gap.",)), law)
    page = Page(path.read_text("utf-8"))
    page.assert_inert()
    for words in ("D [mm]", "Mind the gap.", found.data_hash, "Alternatives"):
        assert words in page.text
    assert "the search 2 F is missing or infinite" in page.text
    assert "another table" not in page.text
    shown = [float(n) for n in re.findall(r"(\S+) ± ", page.text.partition("Evidence")[0])]
    assert sorted(shown) == pytest.approx([0.2, 9], rel=0.02)
    assert "Re = rho*U*D/mu" in page.words  # a typeset formula's plain text
    assert sum(tag == "img" for tag, _ in page.elements) >= 4


def test_existing_file_is_kept_unless_asked(noise, tmp_path):
    path = tmp_path / "report.html"
    path.write_text("mine")
    with pytest.raises(pf.PhysfeatError, match="already exists"):
        write_report(path, *noise)
    with pytest.raises(pf.PhysfeatError, match="result of discover"):
        write_report(path, noise[0], None, overwrite=True)
    assert path.read_text() == "mine"
    write_report(path, *noise, overwrite=True)
    assert path.read_text("utf-8") == render(*noise)


def test_uninformative_result_claims_nothing(noise):
    page = Page(render(*noise))
    assert "No law: no scaling predicts t better than a constant" in page.text
    assert not re.search("This scaling|groups|Alternatives|xponents", page.text)


def test_rejected_groups_are_not_shown(drag):
    page = Page(render(drag[0], replace(drag[1], informative=False)))
    assert not re.search("This scaling|groups|Alternatives|xponents", page.text)


def test_wild_rows_are_counted_beside_the_errors(drag):
    data, found, _ = drag
    page = Page(render(data, replace(found, evidence=replace(found.evidence, wild_rows=3))))
    assert "They leave out 3 wild rows" in page.text


def test_another_table_and_ties_are_pointed_out(drag, make_drag):
    found = drag[1]
    tie = replace(found.alternatives[0], behind=1.0)
    page = Page(render(pf.declare(make_drag(seed=5)), replace(found, alternatives=(tie,))))
    assert "another table" in page.text
    assert "do not choose between this answer and 1 of" in page.text


def test_name_with_two_meanings_is_pointed_out(drag):
    data, found, law = drag
    (group,) = law.scaling.groups
    other = replace(found, groups=((group**2).named(group.name),))
    assert "differently from the rest" in Page(render(data, other, law)).text


def test_power_law_is_written_in_groups():
    rng = np.random.default_rng(0)
    rho, mu, speed, diameter = rng.lognormal(size=(4, 80))
    tau = 0.04 * rho * speed**2 * (rho * speed * diameter / mu) ** -0.25 * rng.normal(1, 0.005, 80)
    columns = {"rho [kg/m^3]": rho, "mu [Pa s]": mu, "U [m/s]": speed, "D [m]": diameter}
    data = pf.declare(pd.DataFrame({**columns, "tau [Pa]": tau}))
    found = pf.discover(data, "tau")
    page = Page(render(data, found, pf.fit_law(data, found, max_terms=1)))
    assert "constant/Re**(1/4)" in page.text


def test_hostile_names_stay_text(make_drag):
    table = make_drag().set_axis(HOSTILE[::-1], axis=1)
    table["$"] = [*HOSTILE, "<img src=x onerror=alert(1)>", "$^$"] * 15
    table.loc[0, "*/ x"] = np.nan
    units = dict(zip(HOSTILE, ["N", "m/s", "mm", "Pa s", "kg/m^3"], strict=False))
    data = pf.declare(table, units)
    found = replace(pf.discover(data, "*/ x", cases="$"), notes=("<script>alert(1)</script>",))
    page = Page(render(data, found, pf.fit_law(data, found, max_terms=2)))
    page.assert_inert()
    assert {*HOSTILE, "<script>alert(1)</script>"} <= set(page.words)


@settings(max_examples=60)
@given(st.sampled_from(HOSTILE) | st.text(min_size=1, max_size=8))
def test_any_name_can_be_typeset(name):
    page = Page(formula(display(label(name)), name))
    assert [tag for tag, _ in page.elements] == ["svg", "title", "path"]


@pytest.mark.parametrize("function", OPERATIONS)
def test_any_function_of_a_law_can_be_typeset(function):
    x, y = sp.symbols("x y+")
    arguments = (x / y, y) if function in (sp.Add, sp.Mul, sp.Pow, sp.Min, sp.Max) else (x / y,)
    expr = 1.5e-7 * function(*arguments) ** 2 + function(*arguments) ** sp.Rational(1, 3)
    assert len(Page(formula(display(latex(expr)), "")).elements[-1][1]["d"]) > 1000


def test_only_outer_fractions_are_enlarged():
    math = r"\frac{a}{\frac{b}{c}} + e^{\frac{x}{y}} + \sqrt{\frac{p}{q}}"
    assert display(math) == r"\dfrac{a}{\frac{b}{c}} + e^{\frac{x}{y}} + \sqrt{\dfrac{p}{q}}"


def test_report_on_channel_flow(public_data):
    data = pf.read(public_data / "tables" / "channel_inner.csv")
    page = Page(render(data, pf.discover(data, "u", cases="case")))
    page.assert_inert()
    assert {"u+ = F(y+)", "nu [m^2/s]"} <= set(page.words)
