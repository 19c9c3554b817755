import keyword
import re
from dataclasses import replace

import numpy as np
import pytest
import sympy as sp
from exporting.example_laws import HOSTILE, build, log_law
from hypothesis import given
from hypothesis import strategies as st

import physfeat as pf

texts = st.text() | st.sampled_from(HOSTILE) | st.text("*/?\\ \naA_2+")


@given(st.lists(texts, max_size=8))
def test_identifiers_are_valid_and_differ_beyond_case(names):
    taken = []
    for name in [*names, *names]:
        taken.append(safe := pf.Program.identifier(name, taken))
        assert re.fullmatch(r"(?i)(?!pf_)[a-z][a-z0-9_]{0,55}", safe)
        assert not keyword.iskeyword(safe)
    assert len({name.lower() for name in taken}) == 2 * len(names)


@given(texts)
def test_a_comment_can_neither_end_nor_continue(text):
    for line in pf.Program.comment(text):
        assert line.isprintable()
        assert not re.search(r"\*/|/\*|\?\?|\\", line)


def test_familiar_names_stay_readable():
    names = ["du/dy", "y+", "U:0", "ρ", "lambda", "gamma", "Re", "T_∞"]
    safe = ["du_dy", "y_plus", "U_0", "rho", "lambda_", "gamma_", "Re", "T_inf"]
    assert [pf.Program.identifier(name) for name in names] == safe


def test_a_column_that_is_already_safe_keeps_its_name():
    group = pf.Group({"ρ": 1, "rho": -1, "T": 1, "t": -1}, "x")
    inputs = pf.Program.of(build(group.symbol, [group], {})).inputs
    assert inputs == {"rho_2": "ρ", "rho": "rho", "T": "T", "t_2": "t"}


def test_arguments_keep_their_order_however_the_law_lists_them():
    law = log_law()
    turned = replace(law, columns=dict(reversed(law.columns.items())))
    assert list(pf.Program.of(law).inputs) == list(pf.Program.of(turned).inputs)


def heated():
    group = pf.Group({"dT": 1, "T_w": -1}, "theta", {"dT": {"T_w": 1, "T_inf": -1}})
    law = build(sp.Symbol("c0") * group.symbol, [group], {"c0": 2.0}, pf.Group({"k": 1}), "q")
    return replace(law, ranges={"theta": (-0.5, -0.1)})


def test_sums_come_before_groups_and_groups_before_the_law():
    assert [step.name for step in pf.Program.of(heated()).steps] == ["dT", "theta", "u_plus", "q"]


def test_the_header_gives_units_and_range():
    header = pf.Program.of(log_law()).header
    assert {'  du_dy [1/s]: "du/dy"', "  u [m/s]", "  0.2 <= y+ <= 5"} <= set(header)


@pytest.mark.parametrize("law", [log_law(), heated()], ids=["positive", "negative"])
def test_vectors_cover_the_fitted_range_and_the_edges(law):
    program = pf.Program.of(law)
    rows = np.array([row for row, _ in program.vectors()])
    values = law.scaling.groups[0].values(dict(zip(program.inputs.values(), rows.T, strict=True)))
    ((low, high),) = law.ranges.values()
    assert np.sum((low <= values) & (values <= high)) >= 8
    assert (rows == 0).any(axis=0).all() and (rows < 0).any(axis=0).all()


@pytest.mark.parametrize("format", ["c", "fortran", "python", "torch", "sympy", "latex"])
def test_what_cannot_be_exported_is_named(format):
    law, y = log_law(), sp.Symbol("y+")
    for form, message in [
        (sp.erf(y), r"erf\(y\+\) cannot be exported.*tanh"),
        (y * sp.Symbol("stray"), "stray cannot be exported"),
        (y + sp.I, "I cannot be exported"),
        (y + sp.oo, "not a finite number"),
    ]:
        with pytest.raises(pf.PhysfeatError, match=message):
            pf.export(replace(law, form=form), format)
    with pytest.raises(pf.PhysfeatError, match=r"not a Scaling.*fit_law"):
        pf.export(law.scaling, format)
    with pytest.raises(pf.PhysfeatError, match="Try 'my_law'"):
        pf.export(law, format, name="../my law")
