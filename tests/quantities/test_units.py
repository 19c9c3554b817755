import math
from contextlib import suppress

import pint
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from physfeat import UnitError
from physfeat.quantities import vocabulary
from physfeat.quantities.units import as_unit, parse_unit, to_si, unit_text

POUND, FOOT, GRAVITY = 0.45359237, 0.3048, 9.80665

# Spellings, the size of that unit in SI from its definition, and its base units.
SIZES = [
    ("m2/s|m²·s⁻¹|m2s-1|m^2 s^(-1)|m**2 / s|m2.s-1|m^{2}/s|m2 per s", 1, "m**2/s"),
    ("kg/m3|kgm-3|kg m−3|Kg/m³|g/L|kg/㎥", 1, "kg/m**3"),
    ("g/cc|g/cm3|t/m3|kg/l", 1000, "kg/m**3"),
    ("Pa s|Pas|N-s/m2|kg/ms|kg/m*s|kg/m/s|Ns/m^2", 1, "kg/m/s"),
    ("cP|mPas|mPa·s|centipoise", 1e-3, "kg/m/s"),
    ("W/mK|W/m K|W/m*K|W/m°C|W/m-C|Wm-1K-1|W/(m degC)|W/m oC", 1, "kg*m/s**3/K"),
    ("W/m2K|W/m²°C|Wm-2K-1|W/m^2*K", 1, "kg/s**3/K"),
    ("kJ/kgK|kJ/kg.K|J/gK|kJ/kg °C", 1000, "m**2/s**2/K"),
    ("Btu/hr-ft-F|BTU/(h ft degF)", 1055.056 / 3600 / FOOT * 1.8, "kg*m/s**3/K"),
    ("Nm|N.m|N-m|kNmm|Joule", 1, "kg*m**2/s**2"),
    ("mN/m|dyn/cm", 1e-3, "kg/s**2"),
    ("IN.LBF|lbf·in|inlbf", POUND * GRAVITY * FOOT / 12, "kg*m**2/s**2"),
    ("psi|PSIA|lbf/in2|psi (abs)", POUND * GRAVITY / (FOOT / 12) ** 2, "kg/m/s**2"),
    ("mmH2O|kgf/m2", GRAVITY, "kg/m/s**2"),
    ("lb/ft3|lbm/ft^3", POUND / FOOT**3, "kg/m**3"),
    ("MPH|mi/h", 5280 * FOOT / 3600, "m/s"),
    ("HP", 550 * FOOT * POUND * GRAVITY, "kg*m**2/s**3"),
    ("cfm", FOOT**3 / 60, "m**3/s"),
    ("rpm|RPM|rev/min", 2 * math.pi / 60, "1/s"),
    ("1/min|min-1|/min", 1 / 60, "1/s"),
    ("ms|msec|millisecond", 1e-3, "s"),
    ("deg|°|degrees", math.pi / 180, ""),
    ("%|percent", 0.01, ""),
    ("1|-|–|[-]|(-)|dimensionless|m/m|", 1, ""),
    ("delta_degF|Δ°F|degR", 5 / 9, "K"),
    ("1/°C|K^-1", 1, "1/K"),
    ("S/m|1/(ohm m)|1/Ωm", 1, "A**2*s**3/kg/m**3"),
    ("s/m^(1/3)|s m^(-1/3)", 1, "s/m**(1/3)"),
    ("MPa m^0.5", 1e6, "kg/m**0.5/s**2"),
]


@pytest.mark.parametrize(
    ("text", "size", "base"),
    [(text, size, base) for texts, size, base in SIZES for text in texts.split("|")],
)
def test_spellings_have_their_defined_size(text, size, base):
    si, factor, offset = to_si(parse_unit(text))
    assert si.dimensionality == pint.Unit(base).dimensionality
    assert pint.Quantity(1, si).m_as(base) == pytest.approx(1)
    assert (factor, offset) == (pytest.approx(size, rel=1e-6), 0)


@pytest.mark.parametrize(
    ("text", "boiling"), [("℃", 100), ("ºC", 100), ("deg. C", 100), ("°F", 212), ("°K", 373.15)]
)
def test_a_degree_alone_is_an_absolute_temperature(text, boiling):
    _, factor, offset = to_si(parse_unit(text))
    assert boiling * factor + offset == pytest.approx(373.15)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("ms-1", "'m/s' or '1/millisecond'"),
        ("C", "'degC' or 'coulomb'"),
        ("F", "'degF' or 'farad'"),
        ("mK/W", r"'m\*K/W' or 'millikelvin/W'"),
        ("KG/S", "'kg/s' or 'kg/siemens'"),
        ("m/s*kg", r"'m/\(s\*kg\)' or 'm\*kg/s'"),
        ("cp", "'cP'"),
        ("MM", "'mm'"),
        ("Mpa", "'mPa' or 'MPa'"),
        ("lb/in2", "'lbf' or 'lbm'"),
        ("kg/cm2", "'kgf'"),
        ("psig", "gauge"),
        ("bar g", "gauge"),
        ("kPa(g)", "gauge"),
        ("Nm3/h", "standard state"),
        ("dB", "logarithmic"),
        ("decibel", "logarithmic"),
        ("gauss", "Gaussian"),
        ("Re", "dimensionless number"),
        ("ton", "short_ton"),
        ("10^-3 m", "holds a number"),
        ("m^1/2", "holds a number"),
        ("kg/m-3", "negative power"),
        ("m**9**9**9", "out of place"),
        ("(m^20)^20", "not plausible"),
        ("TW^24", "out of range"),
        ("((m)", "not closed"),
        ("m/", "ends too early"),
        ("m" * 999, "longer than"),
        *(
            (text, "not a known symbol")
            for text in ("nb", "kG", "Gal", "lbF", "kgs", "a.u.", "Pe_")
        ),
    ],
)
def test_doubtful_units_are_refused_with_advice(text, advice):
    with pytest.raises(UnitError, match=advice):
        parse_unit(text)


@pytest.fixture
def own_registry():
    before, own = pint.get_application_registry().get(), pint.UnitRegistry(system="cgs")
    pint.set_application_registry(own)
    yield own
    pint.set_application_registry(before)


def test_user_defined_units_work_whatever_the_default_system(own_registry):
    own_registry.define("smoot = 1.7018 * meter = sm")
    own_registry.define("cell = [cell]")
    assert to_si(parse_unit("sm/s")) == (own_registry.Unit("m/s"), 1.7018, 0)
    assert to_si(parse_unit("cell/mL"))[:2] == (own_registry.Unit("cell/m**3"), 1e6)


def test_units_of_another_registry_are_taken_over():
    assert as_unit(pint.UnitRegistry().Unit("mm/s")) == pint.Unit("mm/s")


def test_pints_own_misreading_is_refused():
    with pytest.raises(UnitError, match="textile"):
        as_unit(pint.Unit("Nm"))


@pytest.mark.parametrize("text", ["m^2/s", "W/(m*K)", "degC", "1/s", "s/m^(1/3)", "%", "1", "rpm"])
def test_units_print_short(text):
    assert unit_text(parse_unit(text)) == text


SYMBOLS = sorted({*vocabulary.SYMBOLS, *vocabulary.JOINED, *vocabulary.TWO_WAYS})


def test_every_listed_symbol_means_what_pint_calls_it():
    for symbol, name in vocabulary.SYMBOLS.items():
        if symbol not in vocabulary.TWO_WAYS:
            assert parse_unit(symbol) == pint.Unit(name), symbol


NAMES = sorted({name for name in vocabulary.SYMBOLS.values() if name.isidentifier()})


@given(
    st.dictionaries(
        st.sampled_from([name for name in NAMES if "degree_" not in name]),
        st.sampled_from([-3, -2, -1, 1, 2, 0.5, -1 / 3]),
        max_size=4,
    )
)
def test_any_product_reads_back_exactly(powers):
    unit = pint.Unit(pint.util.UnitsContainer(powers))
    assert parse_unit(unit_text(unit)) == unit


PIECES = st.sampled_from(SYMBOLS) | st.sampled_from([*"/*^()[].-· 0129²⁻e_°", "**", "delta_"])


@settings(max_examples=1500)
@given(st.lists(PIECES, max_size=8).map("".join) | st.text(max_size=12))
def test_every_string_is_a_unit_or_a_unit_error(text):
    unit = None
    with suppress(UnitError):
        unit = parse_unit(text)
    if unit is not None:
        assert parse_unit(unit_text(unit)) == unit
        assert 0 < to_si(unit)[1] < math.inf
