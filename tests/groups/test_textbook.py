import random
from fractions import Fraction

import numpy as np
import pint
import pytest
import sympy as sp
from hypothesis import assume, given
from hypothesis import strategies as st

from physfeat.groups.catalogue import CATALOGUE, Use
from physfeat.groups.dimensions import dimension_of
from physfeat.groups.group import Group
from physfeat.groups.kinds import BASES, KINDS
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import name_groups, split_power_law, textbook

Unit = pint.get_application_registry().Unit
SI = {
    "m": "y delta D d L ks DIAMETER PITCH x z b H",
    "m/s": "u U V U_b u_tau c out",
    "1/s": "dudy dudy_w RPM n N f omega shear_rate",
    "m^2/s": "nu nu_t alpha",
    "kg/m^3": "rho rho_w",
    "Pa*s": "mu mu_w",
    "Pa": "tau_w",
    "Pa/m": "dpdx",
    "N": "Thrust drag",
    "N/m": "sigma",
    "W/m/K": "k k_s",
    "W/m^2/K": "h",
    "J/kg/K": "cp",
    "m/s^2": "g",
    "1/K": "beta",
    "K": "dT T",
    "s": "t",
    "kg": "m",
    "J": "E",
    "m^3/s": "Q",
    "dimensionless": "p q r s",
}
UNITS = {name: Unit(unit) for unit, names in SI.items() for name in names.split()}
INCOMPRESSIBLE = {n: unit for n, unit in UNITS.items() if n not in ("rho_w", "mu_w")}


def G(words, name=None):
    factors = (word.partition("^") for word in words.split())
    return Group({column: power or 1 for column, _, power in factors}, name)


def S(target, scale, *groups):
    return Scaling(target, G(scale), tuple(map(G, groups)), inputs=tuple(INCOMPRESSIBLE))


def written(scaling):
    return [(g.name, dict(g.exponents)) for g in (scaling.reduced, *scaling.groups)]


def rank(*groups):
    names = sorted({name for group in groups for name in group.exponents})
    return sp.Matrix([[g.exponents.get(n, 0) for n in names] for g in groups]).rank()


def assert_same_answer(a, b):
    assert len(a.groups) == len(b.groups) == rank(*b.groups)
    assert rank(*a.groups, *b.groups, a.scale / b.scale) == len(a.groups)


def disguised(scaling, rng):
    """The same answer in a random basis."""
    powers = [Fraction(n, d) for n in (-3, -1, 1, 2) for d in (1, 2, 5)]
    groups, scale = [g ** rng.choice(powers) for g in scaling.groups], scaling.scale
    for i in range(len(groups)):
        scale *= groups[i] ** rng.choice(powers)
        for other in groups[:i] + groups[i + 1 :]:
            groups[i] *= other ** rng.choice(powers)
    return Scaling(scaling.target, scale, tuple(rng.sample(groups, len(groups))))


RE, PR = "rho U D mu^-1", "mu cp k^-1"
RA = "g beta dT L^3 nu^-1 alpha^-1"
CHANNEL = S("u", "nu^1/2 dudy_w^1/2", "y dudy_w^1/2 nu^-1/2")
SEMI_LOCAL = S("dudy", "tau_w mu^-1", "y rho^1/2 tau_w^1/2 mu^-1")
PIPE = S("dpdx", "rho U^2 D^-1", RE, "ks D^-1")
PROPELLER = S("Thrust", "rho RPM^2 DIAMETER^4", "V RPM^-1 DIAMETER^-1", "PITCH DIAMETER^-1")
FORCED = S("h", "k D^-1", RE, PR)
KNOWN = [
    (CHANNEL, "", "u+ y+"),
    (CHANNEL, "y", "u+ y+"),
    (S("out", "mu^1/2 dudy^1/2 rho^-1/2", "y rho^1/2 dudy^1/2 mu^-1/2"), "", "out+ y+"),
    (S("c", "mu^1/2 dudy^1/2 rho^-1/2", "y rho^1/2 dudy^1/2 mu^-1/2"), "", "Pi_0 y+"),
    (S("u", "u_tau", "y u_tau nu^-1"), "", "u+ y+"),
    (S("u", "u_tau", "y u_tau nu^-1", "y delta^-1"), "y", "u+ y+ Pi_1"),
    (S("u", "tau_w^1/2 rho^-1/2", "y rho^1/2 tau_w^1/2 mu^-1"), "y", "u+ y+"),
    (SEMI_LOCAL, "y rho mu", "Pi_0 y*"),
    (PIPE, "", "Pi_0 Re Pi_1"),
    (S("dpdx", "mu^2 rho^-1 D^-3", RE, "ks D^-1"), "U", "Hg Re Pi_1"),
    (PROPELLER, "", "Pi_0 Pi_1 Pi_2"),
    (PROPELLER, "V RPM", "Pi_0 Pi_1 Pi_2"),
    (S("drag", "rho U^2 D^2", RE, "U c^-1"), "", "Pi_0 Re Ma"),
    (FORCED, "", "Nu Re Pr"),
    (S("h", "k D^-1", RE, PR, "L D^-1"), "", "Nu Re Pr Pi_1"),
    (S("h", "k d^-1", "rho U d mu^-1", PR, "L d^-1"), "", "Nu Re Pr Pi_1"),
    (
        S("u", "nu^1/2 dudy_w^1/2", "y dudy_w^1/2 nu^-1/2", "U_b nu^-1/2 dudy_w^-1/2"),
        "y",
        "u+ y+ U_b+",
    ),
    (S("h", "k x^-1", "U x nu^-1", "nu alpha^-1"), "", "Nu_x Re_x Pr"),
    (S("h", "k L^-1", RA, "nu alpha^-1"), "", "Nu Ra Pr"),
    (S("H", "d", "rho U d mu^-1", "rho U^2 d sigma^-1"), "", "Pi_0 Re We"),
    (S("u", "U", "y nu^-1/2 t^-1/2"), "y", "Pi_0 Pi_1"),
    (S("p", "", "omega D^2 nu^-1"), "", "p Re_omega"),
    (S("p", "", "q", "r"), "", "p q r"),
]


@pytest.mark.parametrize(("answer", "swept", "names"), KNOWN)
def test_every_form_of_a_known_answer_is_rewritten_as_the_textbook_has_it(answer, swept, names):
    rng = random.Random(0)
    for _ in range(5):
        units = dict(rng.sample(list(INCOMPRESSIBLE.items()), len(INCOMPRESSIBLE)))
        found = textbook(disguised(answer, rng), units, swept=swept.split())
        assert (found.scale, found.groups) == (answer.scale, answer.groups)
        assert [name for name, _ in written(found)] == names.split()


def test_wall_units_print_in_textbook_order():
    assert repr(textbook(S("u", "nu y^-1", "nu y^-2 dudy_w^-1"), UNITS)) == (
        "u+ = F(y+), with u+ = u/sqrt(nu*dudy_w), y+ = y*sqrt(dudy_w/nu)"
    )


def test_a_number_takes_the_bulk_property_before_the_wall_one():
    answer = S("h", "k D^-1", RE, PR, "mu_w mu^-1")
    assert textbook(disguised(answer, random.Random(0)), UNITS).groups == answer.groups


def test_properties_are_local_when_the_table_also_has_their_wall_values():
    assert textbook(SEMI_LOCAL, UNITS).groups[0].name == "y*"
    assert name_groups([G("y rho_w^1/2 tau_w^1/2 mu_w^-1")], UNITS)[0].name == "y+"


@pytest.mark.parametrize(
    ("unit", "names"), [("1/min", ["C_T", "J"]), ("Hz", ["C_T", "J"]), ("rpm", ["Pi_0", "Pi_1"])]
)
def test_propeller_numbers_are_named_only_when_the_rate_counts_revolutions(unit, names):
    found = textbook(PROPELLER, UNITS, given={"RPM": Unit(unit)})
    assert [found.name, found.groups[0].name] == names


@pytest.mark.parametrize(
    "group",
    [
        "U D nu_t^-1",  # an eddy viscosity
        "U^2 D^2 nu^-2",  # a power of Re
        "V N^-1 D^-1",  # a Froude number, if N is the buoyancy frequency
        "h L k^-1",  # Nu or Bi
        "g beta T L^3 nu^-2",  # not a temperature difference
        "U V^-1",
        "drag rho^-1 U^-2 D^-2",  # pi/8 of C_D
        "D shear_rate^1/2 nu^-1/2",
    ],
)
def test_a_doubtful_number_is_not_named(group):
    assert name_groups([G(group)], UNITS, given=UNITS)[0].name == "Pi_1"


def test_names_are_distinct_and_leave_columns_and_given_names_alone():
    units = UNITS | {"Pr": Unit(""), "Pi_1": Unit("")}
    groups = [G(RE), G("U L nu^-1"), G(PR), G("Pr"), G("ks D^-1", "Pi_3"), G("h L k_s^-1")]
    named = name_groups(groups, units)
    assert named == tuple(groups)
    assert [g.name for g in named] == ["Pi_2", "Pi_4", "Pi_5", "Pr", "Pi_3", "Bi"]


def test_greek_and_spelled_out_column_names_are_recognised():
    units = {"ρ": "rho", "Velocity": "U", "Diameter": "D", "µ": "mu"}
    group = Group({"ρ": 1, "Velocity": 1, "Diameter": 1, "µ": -1})
    assert name_groups([group], {n: UNITS[like] for n, like in units.items()})[0].name == "Re"


@pytest.mark.parametrize("answer", [CHANNEL, PIPE, PROPELLER, FORCED])
def test_anonymous_columns_give_the_same_answer_with_no_names(answer):
    alias = {name: f"col{i}x" for i, name in enumerate(UNITS)}
    scale, *groups = (
        Group({alias[n]: e for n, e in g.exponents.items()}) for g in (answer.scale, *answer.groups)
    )
    hidden = Scaling(alias[answer.target], scale, tuple(groups))
    found = textbook(hidden, {alias[name]: unit for name, unit in UNITS.items()})
    assert_same_answer(hidden, found)
    assert all(name.startswith("Pi_") for name, _ in written(found))


def test_pins_are_left_as_they_are():
    mine = G("mu^2 rho^-2 U^-2 ks^-2", "mine")
    found = textbook(
        Scaling("dpdx", G("mu U ks^-2"), (mine, G(RE) ** 3)), UNITS, pinned_scale=True, kept=1
    )
    assert found.scale == G("mu U ks^-2")
    assert (found.groups[0], found.groups[0].name) == (mine, "mine")
    assert found.groups[1] in (G("ks D^-1"), G("D ks^-1"))


def test_a_fixed_basis_is_not_mixed():
    found = textbook(S("p", "", "q^-4 r^2", "q^3 r^3"), UNITS, fixed_basis=True)
    assert found.groups == (G("q^2 r^-1"), G("q r"))


def test_a_swept_input_stays_on_top_even_against_the_catalogue():
    found = textbook(S("p", "", "U g^-1/2 L^-1/2"), UNITS, swept=["L"])
    assert found.groups[0].exponents["L"] == 1


def test_sums_are_kept():
    sums = {"T_w - T_inf": {"T_w": 1, "T_inf": -1}}
    rayleigh = Group(G("g beta L^3 nu^-1 alpha^-1").exponents | {"T_w - T_inf": 1}, sums=sums)
    found = textbook(Scaling("h", G("k L^-1"), (rayleigh**-2,)), UNITS | {"T_w - T_inf": Unit("K")})
    assert (found.groups, found.groups[0].name) == ((rayleigh,), "Ra")


def test_a_signed_input_keeps_its_sign_and_an_unavoidable_root_takes_its_magnitude():
    found = textbook(CHANNEL, UNITS, signed=["dudy_w"], swept=["y"])
    assert found.groups == (G("y^2 dudy_w nu^-1"),)
    assert found.scale == Group(CHANNEL.scale.exponents, absolute=frozenset({"dudy_w"}))


def test_groups_show_each_sign_that_their_span_can():
    found = textbook(S("s", "", "U V g^-1 L^-1", "U V^-1"), UNITS, signed=["U", "V"])
    table = {"U": [2, 2, -2, -2], "V": [3, -3, 3, -3], "g": [1] * 4, "L": [1] * 4}
    signs = np.sign([group.values(table) for group in found.groups]).T
    assert len({tuple(row) for row in signs}) == 4


def test_a_scale_keeps_a_sign_that_the_groups_do_not_show():
    scale = Group({"U": "1/2", "V": "1/2"}, absolute=frozenset("UV"))
    found = textbook(Scaling("u", scale, (G("U V^-1"),)), UNITS, signed=["U", "V"])
    assert (found.scale.values({"U": [2, -2], "V": [3, -3]}) > 0).all()


FEW = ["y", "D", "U", "V", "nu", "dudy", "g", "t", "p", "q"]
vectors = st.lists(st.sampled_from([0, 0, 0, 1, -1, 2]), min_size=8, max_size=8)
subsets = st.sets(st.sampled_from(FEW), max_size=3)


@given(st.lists(vectors, min_size=2, max_size=5), subsets, subsets, st.randoms())
def test_the_result_is_the_same_answer_whatever_basis_it_came_in(rows, swept, signed, rng):
    every = ["y D^-1", "V U^-1", "U D nu^-1", "dudy D U^-1", "g D U^-2", "t U D^-1", "p", "q"]
    products = [Group({})] * len(rows)
    for i, row in enumerate(rows):
        for words, power in zip(every, row, strict=True):
            products[i] *= G(words) ** power
    answer = Scaling("u", G("U") * products[0], tuple(products[1:]))
    assume(all(g.exponents for g in answer.groups) and rank(*answer.groups) == len(rows) - 1)
    a, b = (textbook(disguised(answer, rng), UNITS, swept=swept, signed=signed) for _ in range(2))
    assert_same_answer(answer, a)
    assert written(a) == written(b)
    assert len({name for name, _ in written(a)}) == len(rows)
    for group in a.groups:
        powers = [e for name, e in group.exponents.items() if name in signed]
        assert all(e.denominator == 1 for e in powers)
        assert not powers or any(e % 2 for e in powers)
    negative = {name: np.array([-2.0 if name in signed else 2.0]) for name in FEW}
    assert np.isfinite(a.scale.values(negative)).all()


def test_forty_inputs_in_dense_groups_keep_their_answer():
    rng = random.Random(1)
    units = {f"c{i}": Unit("") for i in range(41)}
    groups = tuple(Group({f"c{i}": rng.randint(-3, 3) for i in range(1, 41)}) for _ in range(4))
    answer = Scaling("c0", Group({}), groups)
    found = textbook(answer, units)
    assert_same_answer(answer, found)
    assert found.scale == Group({})


@pytest.mark.parametrize(
    ("answer", "powers", "names"),
    [
        (FORCED, "4/5 2/5", "Nu Re Pr"),
        (FORCED, "1/2 1/3", "Nu Re Pr"),
        (S("dpdx", "rho U^2 D^-1", RE), "-1/4", "Pi_0 Re"),
        (S("h", "k L^-1", RA), "1/4", "Nu Ra"),
    ],
)
def test_a_power_law_is_split_into_named_numbers(answer, powers, names):
    powers, scale = tuple(map(Fraction, powers.split())), answer.scale
    for group, power in zip(answer.groups, powers, strict=True):
        scale *= group**power
    found, found_powers = split_power_law(Scaling(answer.target, scale, ()), UNITS)
    assert (found.scale, found.groups, found_powers) == (answer.scale, answer.groups, powers)
    assert [name for name, _ in written(found)] == names.split()


def test_a_length_that_cancels_is_brought_back():
    scale = G("k L^-1") * G(RA) ** Fraction(1, 3)
    found, powers = split_power_law(Scaling("h", scale, (), inputs=("L", "U", "p")), UNITS)
    assert (found.scale, found.groups, powers) == (G("k L^-1"), (G(RA),), (Fraction(1, 3),))


@pytest.mark.parametrize(
    "plain",
    [S("E", "m g z"), S("Q", "b g^1/2 H^3/2"), S("t", "L^1/2 g^-1/2"), S("tau_w", "mu L Q D^-4")],
)
def test_a_plain_scale_is_not_split(plain):
    assert split_power_law(plain, UNITS) == (plain, ())


def unit_of(kind):
    powers = KINDS[kind.removesuffix("_local") if kind in KINDS or "_local" in kind else kind[:-2]]
    unit = Unit("")
    for base, power in zip(["kg", "m", "s", "K", "A"], powers.powers, strict=False):
        unit *= Unit(base) ** power
    return unit


def test_every_catalogued_form_is_dimensionless_and_linear_in_its_response():
    assert BASES == ("mass", "length", "time", "temperature", "current")
    for form in CATALOGUE:
        units = {kind: unit_of(kind) for kind, _ in form.factors}
        assert not dimension_of(Group(dict(form.factors)), units), form
        assert form.use is Use.GROUP or form.factors[0][1] == 1
