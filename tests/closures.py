"""Closed-form laws to recover, and the test of whether a fitted law has the right form."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import sympy as sp
from scipy.optimize import least_squares

import physfeat as pf


@dataclass(frozen=True)
class Closure:
    """`out = formula`. Each input has a unit and a range."""

    unit: str
    formula: str
    inputs: dict

    @property
    def expr(self):
        return sp.sympify(self.formula, locals={name: sp.Symbol(name) for name in self.inputs})

    @property
    def units(self):
        return {name: spec[0] for name, spec in self.inputs.items()} | {"out": self.unit}

    def frame(self, rows, noise=0.0, seed=0, uniform=False):
        """Log-uniform inputs and relative noise, or uniform inputs and additive noise."""
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame()
        for name, (_, low, high) in self.inputs.items():
            share = rng.random(rows)
            frame[name] = low + (high - low) * share if uniform else low * (high / low) ** share
        exact = computed(self.expr, frame)
        size = np.sqrt(np.mean(exact**2)) if uniform else exact
        return frame.assign(out=exact + noise * size * rng.standard_normal(rows))

    def data(self, *arguments, **options):
        return pf.declare(self.frame(*arguments, **options), self.units)

    def bare_scaling(self):
        """A scale with the right dimension and no groups: all that units alone can say."""
        from physfeat.groups.dimensions import Dimensions, dimension

        units = self.data(4).units
        space = Dimensions.of({name: units[name] for name in self.inputs})
        scale = space.group(space.scale(dimension(units["out"])))
        return pf.Scaling("out", scale, (), inputs=tuple(self.inputs))


def computed(expr, frame):
    """An expression on each row, by sympy's own translation to numpy."""
    symbols = sorted(expr.free_symbols, key=str)
    function = sp.lambdify(symbols, expr, "numpy", dummify=True)
    with np.errstate(all="ignore"):
        return function(*(frame[s.name].to_numpy() for s in symbols)) + np.zeros(len(frame))


def has_true_form(law, exact):
    """Whether the constants can be refitted to noise-free rows, and none can be set to zero."""
    table = {name: exact[name].to_numpy() for name in law.inputs} or {"": np.ones(len(exact))}
    target = exact["out"].to_numpy()
    size = np.abs(target) + np.median(np.abs(target))

    def reaches(free):
        def misfit(factors):
            scaled = {c.name: c.value * f for c, f in zip(free, factors, strict=True)}
            constants = tuple(replace(c, value=scaled.get(c.name, 0.0)) for c in law.constants)
            values = replace(law, constants=constants).values(table)
            return np.clip(np.nan_to_num((values - target) / size, nan=10), -10, 10)

        start = np.ones(len(free))
        options = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "max_nfev": 80}
        return (
            np.abs(misfit(least_squares(misfit, start, **options).x if free else start)).max()
            < 1e-7
        )

    fewer = ([c for c in law.constants if c is not spare] for spare in law.constants)
    return reaches(law.constants) and not any(map(reaches, fewer))


FLOW = {"U": ("m/s", 0.02, 2), "D": ("m", 1e-3, 0.05), "nu": ("m^2/s", 1e-6, 2e-5)}

# fmt: off
CLOSURES = {
    "wall": Closure("m/s", "u_tau*(2.5*log(y*u_tau/nu) + 5.5)",
        {"y": ("m", 2e-3, 0.2), "u_tau": ("m/s", 0.3, 3), "nu": FLOW["nu"]}),
    "damped length": Closure("m", "0.4*y*(1 - exp(-y*u_tau/(25*nu)))",
        {"y": ("m", 5e-5, 3e-3), "u_tau": ("m/s", 0.3, 1), "nu": ("m^2/s", 1e-5, 2e-5)}),
    "flat plate": Closure("m", "0.37*D*(U*D/nu)**(-1/5)", FLOW),
    "Froessling": Closure("m/s", "K/D*(2 + 0.552*sqrt(U*D/nu)*(nu/K)**(1/3))",
        FLOW | {"K": ("m^2/s", 1e-6, 1e-4)}),
    "Ergun": Closure("m/s^2", "150*nu*U/D**2 + 1.75*U**2/D", FLOW),
    "fitted power": Closure("m/s^2", "18*nu*U/D**2*(1 + 0.19*(U*D/nu)**0.63)", FLOW),
    "Michaelis-Menten": Closure("mol/m^3/s", "0.9*V*c/(1.7*K + c)",
        {"c": ("mol/m^3", 0.05, 20), "K": ("mol/m^3", 0.5, 2), "V": ("mol/m^3/s", 1, 5)}),
    "Arrhenius": Closure("1/s", "3.3*A*sqrt(T/Ta)*exp(-1.4*Ta/T)",
        {"T": ("K", 300, 1500), "Ta": ("K", 800, 2000), "A": ("1/s", 1, 100)}),
    "Carreau": Closure("Pa*s", "mu0*(1 + (1.3*lam*rate)**2)**(-0.31)",
        {"rate": ("1/s", 0.01, 100), "lam": ("s", 0.3, 3), "mu0": ("Pa*s", 1, 10)}),
    "gravity waves": Closure("1/s", "sqrt(g*k*tanh(k*h))",
        {"k": ("1/m", 0.05, 2), "h": ("m", 0.3, 10), "g": ("m/s^2", 2, 20)}),
    "fin": Closure("W", "1.57*dT*sqrt(h*k*D**3)*tanh(2*L*sqrt(h/(k*D)))",
        {"L": ("m", 0.01, 0.3), "h": ("W/m^2/K", 10, 500), "k": ("W/m/K", 15, 400),
         "D": ("m", 2e-3, 2e-2), "dT": ("K", 10, 100)}),
    "series resistances": Closure("W/m^2/K", "1/(1/h1 + 1/h2 + L/k)",
        {"h1": ("W/m^2/K", 20, 500), "h2": ("W/m^2/K", 20, 500), "L": ("m", 0.01, 0.1),
         "k": ("W/m/K", 1, 20)}),
    "resonance": Closure("m", "F/sqrt((k - m*w**2)**2 + (c*w)**2)",
        {"w": ("1/s", 3, 30), "F": ("N", 1, 10), "m": ("kg", 0.5, 2), "k": ("N/m", 50, 200),
         "c": ("kg/s", 3, 20)}),
    "nozzle": Closure("Pa", "p*(1 + 0.2*(U/a)**2)**3.5",
        {"U": ("m/s", 50, 900), "a": ("m/s", 280, 380), "p": ("Pa", 1e4, 1e5)}),
    "incline": Closure("m/s^2", "g*(sin(angle) - mu*cos(angle))",
        {"angle": ("1", 0.1, 1.5), "mu": ("1", 0.1, 0.9), "g": ("m/s^2", 2, 20)}),
}
# fmt: on
