"""The physical quantities that named numbers are made of, and the column names they go by."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache

import pint
from pint.util import UnitsContainer

from physfeat.groups.labels import GREEK

BASES = ("mass", "length", "time", "temperature", "current")


class Fit(IntEnum):
    """How well a column fills a role for which it has the dimension."""

    NAMED = 0  # its name says so
    ANY = 1  # the role takes any quantity of this dimension
    GUESSED = 2  # its name says nothing


@dataclass(frozen=True)
class Kind:
    """A dimension, as powers of `BASES`, and the lower-case names of one quantity that has it."""

    powers: tuple[int, ...]
    names: str
    general: bool = False  # any name will do, except one that a `special` kind claims
    special: bool = False


# Subscripts that say where a property was taken, and leave it the same property: not `nu_t`.
_AT = r"(_?(\d+|w|wall|f|film|fluid|l|liq|liquid|g|gas|air|water|b|bulk|m|e|inf|infty|ref))?"
_WALL = r"(_?(w|wall|0))?"
_SIZE = r"[dlrhacb]|d_?h|dia|diam|diameter|length|radius|chord|height|depth|size"
_DIFFUSIVITY, _RATE, _SPEED = (0, 2, -1), (0, 0, -1), (0, 1, -1)
_LENGTH, _STRESS, _FORCE = (0, 1), (1, -1, -2), (1, 1, -2)

KINDS = {
    "L": Kind(_LENGTH, rf"({_SIZE})(_?(\d|p|ref|pipe|jet|drop|prop))?", general=True),
    "D": Kind(_LENGTH, r"(d|dia|diam|diameter)(_?(\d|p|prop|rotor))?"),
    "y": Kind(_LENGTH, r"y(_?(w|wall|n))?|d_?wall|wall_?dist(ance)?"),
    "x": Kind(_LENGTH, r"[xyz]|k_?s"),
    "delta": Kind(_LENGTH, r"delta(_?99)?|half_?(height|width)"),
    "mfp": Kind(_LENGTH, r"mfp|mean_?free_?path|(l|lambda)_mfp", special=True),
    "U": Kind(_SPEED, rf"([uvw]|vel|velocity|speed|airspeed){_AT}", general=True),
    "u": Kind(_SPEED, r"(u|vel|velocity)(_?(x|mean))?|mean_(u|velocity)"),
    "u_tau": Kind(_SPEED, r"u_?(tau|star|\*)|friction_velocity", special=True),
    "c": Kind(_SPEED, rf"(a|c_?s|c_sound|sound_speed|speed_of_sound){_AT}|c", special=True),
    "k_m": Kind(_SPEED, r"[kh]_?[mcl]|mass_transfer_coefficient", special=True),
    "t": Kind((0, 0, 1), r"t|time"),
    "t_relax": Kind((0, 0, 1), r"lambda_?1?|(t|tau)_relax|relaxation_time"),
    "dudy": Kind(_RATE, rf"du_?/?_?dy{_WALL}|wall_shear_rate"),
    "shear": Kind(_RATE, r"du_?/?_?dy|shear_?rate|gamma_?dot"),
    "n": Kind(_RATE, r"n|rps|rpm|rev_rate"),
    "f": Kind(_RATE, r"f(_?(s|shed))?|freq|frequency"),
    "omega": Kind(_RATE, r"omega|angular_(velocity|speed|frequency)"),
    "f_c": Kind(_RATE, r"f_?(c|cor)|coriolis(_parameter)?"),
    "g": Kind((0, 1, -2), r"g_?0?|grav|gravity"),
    "rho": Kind((1, -3), rf"(rho|dens|density){_AT}"),
    "drho": Kind((1, -3), r"(d|delta)_?rho|density_difference"),
    "mu": Kind((1, -1, -1), rf"(mu|eta|visc|(dynamic_)?viscosity){_AT}"),
    "nu": Kind(_DIFFUSIVITY, rf"(nu|visc|(kinematic_)?viscosity){_AT}"),
    "alpha": Kind(_DIFFUSIVITY, rf"(alpha|kappa|a|thermal_diffusivity){_AT}"),
    "D_m": Kind(_DIFFUSIVITY, r"d(_?(ab|m))?|(mass_)?diffusivity|diffusion_coefficient"),
    "sigma": Kind((1, 0, -2), rf"(sigma|gamma|surface_tension){_AT}"),
    "tau_w": Kind(_STRESS, r"tau_?(w|wall|0)|wall_?shear(_?stress)?"),
    "dp": Kind(_STRESS, r"(d|delta)_?p|pressure_(drop|difference|loss)|p_?\w*_?-_?p\w*"),
    "dpdx": Kind((1, -2, -2), r"dp_?/?_?d[xzl]|g|pressure_gradient"),
    "drag": Kind(_FORCE, r"f|f_?[dl]|(drag|lift)(_force)?|force"),
    "thrust": Kind(_FORCE, r"t|thrust"),
    "torque": Kind((1, 2, -2), r"q|torque"),
    "power": Kind((1, 2, -3), r"p|pwr|power"),
    "dT": Kind((0, 0, 0, 1), r"(d|delta)_?t|temperature_difference|t\w*-_?t\w*"),
    "beta": Kind((0, 0, 0, -1), rf"(beta|alpha|(thermal_)?expansion(_coefficient)?){_AT}"),
    "cp": Kind((0, 2, -2, -1), rf"(c_?p?|specific_heat|heat_capacity){_AT}"),
    "k": Kind((1, 1, -3, -1), rf"(k|lambda|kappa|(thermal_)?conductivity){_AT}"),
    "k_s": Kind((1, 1, -3, -1), r"(k|lambda)_?(s|solid|fin|body)"),
    "h": Kind((1, 0, -3, -1), r"h(_?(c|x|conv|avg|mean))?|htc|alpha|heat_transfer_coefficient"),
    "q": Kind((1, 0, -3), r"q(_?(w|wall))?|heat_flux"),
    "B": Kind((1, 0, -2, 0, -1), r"b_?0?|magnetic_field", general=True),
    "sigma_e": Kind((-1, -3, 3, 0, 2), r"sigma(_?e)?|(electrical_)?conductivity", general=True),
    "eta_e": Kind((1, 3, -3, 0, -2), r"eta|rho_?e|resistivity", general=True),
}
# Wall units take these properties at the wall, and semi-local units take them at each point.
_WALL_OR_LOCAL = ("rho", "mu", "nu")

Roles = dict[str, dict[str, Fit]]


def roles(
    names: Collection[str],
    units: Mapping[str, pint.Unit],
    swept: Collection[str],
    target: str | None,
) -> Roles:
    """For each kind, the columns among `names` that could be it. The target could be any
    kind of its dimension: it scales alike whatever it is called.

    `rho_w` and `rho_local` split `rho`, and so on: a property is local if it varies within a
    case, or if the table also has its value at the wall.
    """
    found: Roles = {}
    for name in names:
        fits = _fits(name, units[name].dimensionality)
        if name == target:
            fits = dict.fromkeys(_fits("", units[name].dimensionality), Fit.GUESSED) | fits
        for kind, fit in fits.items():
            found.setdefault(kind, {})[name] = fit
    at_wall = {name for name in units if re.search(r"(w|wall)$", _spelling(name))}
    for kind in _WALL_OR_LOCAL:
        for name, fit in found.get(kind, {}).items():
            twin = any(kind in _fits(other, units[other].dimensionality) for other in at_wall)
            is_local = name not in at_wall and (twin or name in swept)
            found.setdefault(kind + ("_local" if is_local else "_w"), {})[name] = fit
    return found


@lru_cache(maxsize=4096)
def _fits(name: str, powers: UnitsContainer) -> dict[str, Fit]:
    spelling = _spelling(name)
    alike = {
        key: kind
        for key, kind in KINDS.items()
        if dict(powers)
        == {f"[{base}]": p for base, p in zip(BASES, kind.powers, strict=False) if p}
    }
    named = {key for key, kind in alike.items() if re.fullmatch(kind.names, spelling)}
    fits = dict.fromkeys(() if named else alike, Fit.GUESSED)
    if not any(alike[key].special for key in named):
        fits |= {key: Fit.ANY for key, kind in alike.items() if kind.general}
    return fits | dict.fromkeys(named, Fit.NAMED)


@lru_cache(maxsize=4096)
def _spelling(name: str) -> str:
    """`Δ T` as `delta_t`. `N` stays: as a rate it is often a buoyancy frequency, and not `n`."""
    if name == "N":
        return name
    lower = unicodedata.normalize("NFKC", name).lower()
    words = "".join({**GREEK, "∞": "inf", "∂": "d"}.get(c, c) for c in lower)
    return re.sub(r"[\s_:.()]+", "_", words).strip("_")
