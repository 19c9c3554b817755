import json
import math
import struct
from dataclasses import dataclass
from fractions import Fraction

import pytest
import sympy as sp
from hypothesis import given
from hypothesis import strategies as st

import physfeat as pf
from physfeat.laws.evaluate import OPERATIONS
from physfeat.storage.expressions import ARITIES, from_tree, to_tree
from physfeat.storage.records import decode, encode


def through_json(value, kind):
    return decode(json.loads(json.dumps(encode(value, kind), allow_nan=False)), kind, "value")


def nested(wrap, core, depth):
    return core if depth == 0 else wrap(nested(wrap, core, depth - 1))


@given(st.floats())
def test_every_double_comes_back_bit_for_bit(value):
    back = through_json(value, float)
    assert (
        math.isnan(back) if math.isnan(value) else struct.pack("d", back) == struct.pack("d", value)
    )


@given(st.dictionaries(st.text(), st.fractions(-9, 9, max_denominator=999)), st.text())
def test_groups_keep_any_name_and_their_order(exponents, name):
    group = pf.Group(exponents, name, absolute=frozenset(list(exponents)[:1]))
    back = through_json(group, pf.Group)
    assert (back, back.name, list(back.exponents)) == (group, name, list(group.exponents))


x, y = sp.symbols("y+ E")


@pytest.mark.parametrize(
    "expr",
    [
        sp.Float(0.1 + 0.2) * x ** sp.Rational(-1, 3) + 2,
        sp.Mul(2, x + 1, evaluate=False),
        sp.Max(0, x, y) * sp.Min(1, sp.Abs(y)) / sp.tanh(x) ** y,
        sp.E * sp.sqrt(2) * sp.log(x) + sp.pi * y + sp.Symbol("pi"),
        sp.Symbol("__import__('os').getcwd()") + sp.exp(-x),
    ],
    ids=str,
)
def test_an_expression_keeps_its_structure(expr):
    assert sp.srepr(through_json(expr, sp.Expr)) == sp.srepr(expr)


def test_a_file_may_name_exactly_what_a_law_may_hold():
    assert set(ARITIES) == set(OPERATIONS)
    with pytest.raises(pf.PhysfeatError, match="cannot hold gamma"):
        to_tree(sp.gamma(x))


@pytest.mark.parametrize(
    "tree",
    [
        ["sympify", "1"],
        ["log"],
        ["log", "x", "y"],
        ["Rational", 1, 0],
        [],
        [["Add"], 1, 2],
        {"Add": [1, 2]},
        None,
        True,
        10**40,
        math.inf,
        ["log", -1],
        ["Pow", 9, 10**9],
        nested(lambda base: ["Pow", base, 99], ["Mul", 9, "x"], 6),
        ["Max", "x", nested(lambda inner: ["exp", inner], 100, 4)],
        nested(lambda inner: ["sin", inner], "x", 50),
        ["Add", *[["log", "x"]] * 3000],
    ],
    ids=lambda tree: str(tree)[:30],
)
def test_other_trees_are_refused(tree):
    with pytest.raises(pf.PhysfeatError):
        from_tree(tree)


@pytest.mark.parametrize("text", ["1e999999999", "1/0", "5000", "", 0.5])
def test_other_exponents_are_refused(text):
    with pytest.raises(pf.PhysfeatError, match="fraction"):
        decode(text, Fraction, "value")


@dataclass(frozen=True)
class Grown:
    old: tuple[float, float]
    new: int | None = 7


def test_a_field_with_a_default_may_be_absent():
    assert decode({"old": [1, "inf"]}, Grown, "g") == Grown((1.0, math.inf), 7)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({}, "g: It lacks the entry 'old'"),
        ({"old": [1, 2], "other": 1}, "unknown entry 'other'"),
        ({"old": [1]}, r"g.old: It cannot be \[1\]"),
        ({"old": [1, "2"]}, r"g.old\[1\]: It must be a number"),
        ({"old": [1, 2], "new": True}, "g.new: It must be a whole number"),
    ],
)
def test_an_error_names_its_place(record, message):
    with pytest.raises(pf.PhysfeatError, match=message):
        decode(record, Grown, "g")
