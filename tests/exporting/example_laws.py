"""Laws built by hand or at random, and rows to try them on."""

import numpy as np
import pandas as pd
import sympy as sp

import physfeat as pf
from physfeat.laws.law import Constant, Error, Scatter
from physfeat.quantities.column import Column

HOSTILE = [
    *["*/ x", "/* x", "</script>", r"\input{x}", "=1+1", 'a"b', "a'b", '"""', "x\\", "x??/"],
    *["x\nstop 1", "x\r#error", "\0", "a\u2028b", "\u202ex", "coding: utf-7", "$x%&#_^~{", "^^M"],
    *["du/dy", "y+", "y_plus", "U:0", "lambda", "E", "e", "pi", "I", "T", "t", "ρ", "rho", "温度"],
    *["wall shear", "1st", "_", "pow", "sqrt", "np", "sp", "torch", "self", "x", "NAN", "M_PI"],
    *["real", "real64", "merge", "abs", "huge", "double", "c0", "C1", "pf_value", "pf", "y0"],
    *["expr", "symbols", "constants", "None", "__import__('os')", "w" * 300, "w" * 301],
]


def build(form, groups, constants, scale=None, target="u", units=None):
    """A law whose columns are in SI, and dimensionless unless `units` says otherwise."""
    scale = scale or pf.Group({})
    groups = tuple(group for group in groups if sp.sympify(form).has(group.symbol))
    names = [target, *(column for group in (scale, *groups) for column in group.columns)]
    spread = [0.01 * abs(value) or 0.01 for value in constants.values()]
    return pf.Law(
        scaling=pf.Scaling(target, scale, groups, "u+"),
        form=sp.sympify(form),
        constants=tuple(
            Constant(name, value, value - 2 * s, value + 2 * s)
            for (name, value), s in zip(constants.items(), spread, strict=True)
        ),
        columns={name: Column.of((units or {}).get(name, "dimensionless")) for name in names},
        ranges={group.name: (0.2, 5.0) for group in groups},
        error=Error(True, 0.01, 0.3),
        scatter=Scatter(0.0, 0.01, 0.0, tuple(map(tuple, np.diag(spread) ** 2)), 50.0),
        rows_used=100,
        rows_left_out={},
        seed=0,
        data_hash="",
    )


def log_law():
    y_plus = pf.Group({"y": 1, "du/dy": "1/2", "nu": "-1/2"}, "y+")
    form = sp.Symbol("c0") + sp.Symbol("c1") * sp.log(y_plus.symbol)
    units = {"u": "m/s", "y": "m", "du/dy": "1/s", "nu": "m^2/s"}
    scale = pf.Group({"nu": "1/2", "du/dy": "1/2"})
    return build(form, [y_plus], {"c0": 4.27, "c1": 1 / 0.384}, scale, units=units)


def random_law(seed, names=("u", "a", "b", "T", "t")):
    """A law from the whole grammar: any function, power, ratio, sum of columns or magnitude."""
    rng = np.random.default_rng(seed)
    target, *columns = names
    constants = {}

    def pick(options):
        return options[rng.integers(len(options))]

    def constant():
        constants[name := f"c{len(constants)}"] = float(rng.uniform(-2, 2))
        return sp.Symbol(name)

    def group(name):
        factors = [pick([*columns, "dT"]) for _ in range(rng.integers(1, 4))]
        powers = {f: pick(["1", "1", "-1", "2", "-2", "3", "1/2", "-1/2", "1/3"]) for f in factors}
        sums = {"dT": {columns[-1]: pick([1, -1, 2]), columns[-2]: -1}}
        return pf.Group(powers, name, sums, frozenset(f for f in powers if rng.random() < 0.3))

    groups = [group("Re"), group("Pi_1")]
    functions = [sp.exp, sp.log, sp.tanh, sp.sin, sp.cos, sp.sqrt, sp.Abs, sp.atan, sp.tan]
    functions += [sp.asin, sp.acos, sp.sinh, sp.cosh]

    def term(depth):
        if not depth:
            return constant() * pick(groups).symbol
        x, other = term(depth - 1), pick(groups).symbol
        return pick(
            [
                lambda: pick(functions)(x),
                lambda: other * pick(functions)(x),
                lambda: x ** constant(),
                lambda: x ** pick([2, -2, -3, sp.Rational(1, 3), sp.Rational(-3, 2)]),
                lambda: x / (1 - term(depth - 1)),
                lambda: sp.sqrt(2) * x - sp.pi * other / 3,
                lambda: pick([sp.Min, sp.Max])(x, other, pick([0, 1]), evaluate=False),
                lambda: sp.Rational(1, 2) ** x,
            ]
        )()

    form = constant() + sum(term(rng.integers(3)) for _ in range(rng.integers(1, 3)))
    return build(form, groups, constants, pick([None, group(None), group(None)]), target)


def special_laws():
    """Shapes that chance would miss."""
    c0, c1, x = sp.symbols("c0 c1 x")
    bare, ratio = pf.Group({"x": 1}, "x"), pf.Group({"a": 1, "b": -1}, "x")
    many = {f"c{i}": 1 / (i + 3) for i in range(60)}
    return [
        log_law(),
        build(c0, [], {"c0": 1 / 3}),
        build(sp.Integer(2), [], {}, pf.Group({"a": 1})),
        build(sp.Integer(2), [], {}),
        build(x, [bare], {}),
        build(c0 * x * sp.log(x), [bare], {"c0": -1e-300}),
        build(sp.sin(x) / x, [bare], {}),
        build(x ** sp.Rational(1, 3), [bare], {}),
        build(x**c0 + c1, [bare], {"c0": 2.0, "c1": 0.0}),
        build((1 - x) ** -3 + x**4 + x**3, [bare], {}),
        build(sp.sqrt(1 - x), [ratio], {}),
        build(sp.Max(0, sp.log(x)) + sp.Min(x, c0), [ratio], {"c0": 1e22}),
        build(sum(sp.Symbol(c) * x**i for i, c in enumerate(many)), [bare], many),
    ]


def hostile_laws():
    """Every hostile name as an argument of one law, and in turn as a target, group and constant."""
    everything = pf.Group({name: (-1) ** i for i, name in enumerate(HOSTILE)}, "Pi_1")
    laws = [build(sp.Symbol("k") * everything.symbol, [everything], {"k": 1.5})]
    for i in range(0, len(HOSTILE) - 4, 5):
        target, group, constant, total, column = HOSTILE[i : i + 5]
        named = pf.Group({total: 1, "b": -1}, group, {total: {column: 1, "a": 2}})
        laws.append(
            build(sp.Symbol(constant) * named.symbol**2, [named], {constant: 0.7}, None, target)
        )
    return laws


def rows_for(law, count=120):
    """Ordinary values of one sign and of both, then edge values mixed in."""
    rng = np.random.default_rng(1)
    shape = (count // 4, len(law.inputs))
    edges = [0.0, 0.0, -0.0, 1.0, -1.0, -8.0, 49.0, 1e-300, 1e300, np.inf, -np.inf, np.nan]
    ordinary = [rng.uniform(0.3, 1.5, shape), rng.uniform(-2, 2, shape)]
    mixed = np.where(rng.random(shape) < 0.3, 0.0, ordinary[0])
    rows = np.vstack([*ordinary, mixed, rng.choice(edges, shape)])
    same = np.outer(edges, np.ones(shape[1]))
    return pd.DataFrame(np.vstack([rows, same]), columns=sorted(sorted(law.inputs), key=str.lower))


def predicted(law, rows):
    columns = {name: law.columns[name] for name in law.inputs}
    return law.predict(pf.Quantities(rows, columns)).pint.magnitude.to_numpy(dtype=float)
