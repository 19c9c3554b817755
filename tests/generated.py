"""Laws with known scalings, and tables drawn from them, and random flows."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import sympy as sp

import physfeat as pf


@dataclass(frozen=True)
class Known:
    """`out = scale * curve(*groups)`. Each input has a unit and a range; the first is swept."""

    inputs: dict
    unit: str
    scale: dict
    groups: tuple
    curve: Callable

    @property
    def units(self):
        return {name: spec[0] for name, spec in self.inputs.items()} | {"out": self.unit}

    def exact(self, frame):
        def product(exponents):
            return np.prod([frame[n] ** float(sp.Rational(e)) for n, e in exponents.items()], 0)

        return product(self.scale) * self.curve(*map(product, self.groups))

    def frame(self, rows, noise=0.02, *, seed=0, decoys=0, cases=0, bias=0.02, design="scattered"):
        rng = np.random.default_rng(seed)
        ranges = {n: spec[1:] for n, spec in self.inputs.items()}
        ranges |= {f"decoy{i}": (0.2, 2) for i in range(decoys)}
        place = DESIGNS[design](rng, rows, len(ranges))
        error = noise * rng.standard_normal(rows)
        if cases:
            case = np.arange(rows) % cases
            place[:, 1:] = place[case, 1:]
            error += bias * rng.standard_normal(cases)[case]
        low, high = np.array(list(ranges.values())).T
        frame = pd.DataFrame(low * (high / low) ** place, columns=list(ranges))
        frame["out"] = self.exact(frame) * np.exp(error)
        return frame.assign(run=[f"run {c}" for c in case]) if cases else frame

    def declare(self, frame):
        return pf.declare(frame, {n: self.units.get(n, "1") for n in frame if n != "run"})

    def table(self, rows, noise=0.02, **options):
        return self.declare(self.frame(rows, noise, **options))

    def matches(self, found):
        return same_answer(found, self.scale, self.groups)


def same_answer(found, scale, groups):
    """The groups have one span, and the scales differ by a product of their powers."""
    parts = [scale, *groups, found.scale.exponents, *(g.exponents for g in found.groups)]
    names = sorted({name for part in parts for name in part})
    rows = [sp.Matrix([[sp.Rational(part.get(n, 0)) for n in names]]) for part in parts]
    count = len(groups)
    together = [rows[0] - rows[1 + count], *rows[1 : 1 + count], *rows[2 + count :]]
    return len(found.groups) == count == sp.Matrix.vstack(*together).rank()


def flow_fields(seed=0, count=400):
    """The fields of a random three-dimensional flow, as keyword arguments of `Flow`."""
    rng = np.random.default_rng(seed)
    gradient = rng.normal(size=(count, 3, 3))
    gradient -= np.trace(gradient, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
    return {
        "gradient": gradient,
        "convention": "dUi/dxj",
        "k": rng.uniform(0.5, 2, count),
        "omega": rng.uniform(4, 20, count),
        "nu": 1e-2,
        "wall_distance": rng.uniform(0.1, 2, count),
        "volume": rng.uniform(0.5, 2, count),
    }


def _correlated(rng, rows, inputs):
    return 0.6 * rng.random((rows, 1)) + 0.4 * rng.random((rows, inputs))


def _one_at_a_time(rng, rows, inputs):
    varied = np.arange(rows)[:, None] % inputs == np.arange(inputs)
    return np.where(varied, rng.random((rows, inputs)), 0.5)


def _clustered(rng, rows, inputs):
    centres = rng.random((12, inputs))
    return centres[rng.integers(12, size=rows)] + 0.06 * rng.standard_normal((rows, inputs))


DESIGNS = {
    "scattered": lambda rng, rows, inputs: rng.random((rows, inputs)),
    "levels": lambda rng, rows, inputs: rng.integers(4, size=(rows, inputs)) / 3,
    "skewed": lambda rng, rows, inputs: rng.random((rows, inputs)) ** 3,
    "correlated": _correlated,
    "one at a time": _one_at_a_time,
    "clustered": _clustered,
}

WALL = Known(
    {
        "y": ("m", 2e-5, 2e-2),
        "dudy_w": ("1/s", 500, 5e4),
        "nu": ("m^2/s", 1e-6, 3e-5),
        "H": ("m", 0.2, 2),
    },
    "m/s",
    {"nu": "1/2", "dudy_w": "1/2"},
    ({"y": 1, "dudy_w": "1/2", "nu": "-1/2"},),
    lambda y: (y**-3 + (2.5 * np.log1p(y) + 5) ** -3) ** (-1 / 3),
)
PIPE = Known(
    {
        "U": ("m/s", 0.2, 20),
        "D": ("m", 0.03, 0.5),
        "nu": ("m^2/s", 4e-7, 4e-6),
        "k": ("m", 2e-6, 2e-3),
    },
    "m/s^2",
    {"U": 2, "D": -1},
    ({"U": 1, "D": 1, "nu": -1}, {"k": 1, "D": -1}),
    lambda re, rough: 0.5 / (1.8 * np.log10((rough / 3.7) ** 1.11 + 6.9 / re)) ** 2,
)
PENDULUM = Known(
    {"L": ("m", 0.1, 3), "g": ("m/s^2", 1.6, 25), "m": ("kg", 0.1, 5), "r": ("m", 1e-3, 1e-2)},
    "s",
    {"L": "1/2", "g": "-1/2"},
    (),
    lambda: 2 * np.pi,
)
TUBE = Known(
    {
        "U": ("m/s", 0.5, 8),
        "D": ("m", 0.01, 0.1),
        "nu": ("m^2/s", 3e-7, 3e-6),
        "alpha": ("m^2/s", 5e-8, 5e-7),
        "k": ("W/m/K", 0.1, 0.7),
    },
    "W/m^2/K",
    {"k": 1, "D": "-1/5", "U": "4/5", "nu": "-2/5", "alpha": "-2/5"},
    (),
    lambda: 0.023,
)
BLAST = Known(
    {
        "r": ("m", 0.5, 30),
        "E": ("J", 1e5, 1e8),
        "p0": ("Pa", 2e4, 2e5),
        "rho": ("kg/m^3", 0.3, 2),
        "g": ("m/s^2", 3, 12),
    },
    "Pa",
    {"p0": 1},
    ({"r": 1, "p0": "1/3", "E": "-1/3"},),
    lambda z: 0.16 / z**3 + 0.2 / z**2 + 0.25 / z,
)
PELLET = Known(
    {
        "k": ("1/s", 0.01, 100),
        "R": ("m", 5e-4, 5e-3),
        "De": ("m^2/s", 1e-7, 3e-6),
        "km": ("m/s", 5e-4, 5e-2),
        "c": ("mol/m^3", 1, 50),
    },
    "mol/m^3/s",
    {"k": 1, "c": 1},
    ({"k": 1, "R": 2, "De": -1}, {"km": 1, "R": 1, "De": -1}),
    lambda p, bi: 1 / (p / 3 / (p**0.5 / np.tanh(p**0.5) - 1) + p / 3 / bi),
)
FILM = Known(
    {
        "U": ("m/s", 0.005, 2),
        "mu": ("Pa*s", 0.005, 1),
        "sigma": ("N/m", 0.02, 0.07),
        "R": ("m", 1e-4, 2e-3),
        "rho": ("kg/m^3", 800, 1300),
    },
    "m",
    {"R": 1},
    ({"U": 1, "mu": 1, "sigma": -1},),
    lambda ca: 1.34 * ca ** (2 / 3) / (1 + 3.35 * ca ** (2 / 3)),
)
PLUME = Known(
    {
        "z": ("m", 0.2, 50),
        "B": ("m^4/s^3", 1e-3, 1),
        "M": ("m^4/s^2", 1e-2, 10),
        "nu": ("m^2/s", 1e-6, 2e-5),
    },
    "m/s",
    {"M": "1/2", "z": -1},
    ({"z": 1, "B": "1/2", "M": "-3/4"},),
    lambda x: (7**3 + 4.7**3 * x**2) ** (1 / 3),
)
EXCHANGER = Known(
    {
        "UA": ("W/K", 100, 5000),
        "Ch": ("W/K", 300, 3000),
        "Cc": ("W/K", 300, 3000),
        "loss": ("W/K", 20, 1000),
        "dT": ("K", 10, 90),
        "L": ("m", 0.5, 4),
    },
    "W",
    {"Ch": 1, "dT": 1},
    ({"UA": 1, "Ch": -1}, {"Ch": 1, "Cc": -1}, {"loss": 1, "Ch": -1}),
    lambda ntu, ratio, loss: -np.expm1(-ntu * (1 + ratio)) / (1 + ratio) / (1 + loss**2) ** 0.5,
)
