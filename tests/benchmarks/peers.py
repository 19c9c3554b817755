"""`discover` beside scikit-learn's screening, and `fit_law` beside gplearn's symbolic regression.

Tables have 10,000 rows and 5% noise. The screening, one pass of `mutual_info_regression`, only
ranks single inputs. gplearn has its default settings, with logarithms and roots, and is given the
true scale and groups. Errors are relative, against the law without noise, on new rows.
"""

import numpy as np
from gauges import duration, timed, took
from generated import PIPE, WALL
from gplearn.genetic import SymbolicRegressor
from sklearn.feature_selection import mutual_info_regression

import physfeat as pf

FUNCTIONS = ("add", "sub", "mul", "div", "sqrt", "log")


def reduced(known, frame):
    groups = np.column_stack([pf.Group(group).values(frame) for group in known.groups])
    return groups, frame.out.to_numpy() / pf.Group(known.scale).values(frame)


def error(predicted, exact):
    return f"{np.sqrt(np.mean((predicted / exact - 1) ** 2)):.2%}"


def rows(options):
    count, generations = (100, 1) if options.quick else (10_000, 20)
    for known, inputs in [(WALL, 8), (PIPE, 8), (WALL, 40)][: 1 if options.quick else None]:
        data = known.table(count, 0.05, seed=options.seed, decoys=inputs - len(known.inputs))
        new = known.frame(1000, 0, seed=options.seed + 1, decoys=inputs - len(known.inputs))
        found, discovering = timed(pf.discover, data, "out")
        law, fitting = timed(pf.fit_law, data, found)
        peer = SymbolicRegressor(function_set=FUNCTIONS, generations=generations, random_state=0)
        (groups, target), (new_groups, exact) = reduced(known, data.frame), reduced(known, new)
        evolving = took(peer.fit, groups, target, sample_weight=1 / target)
        yield {
            "Inputs": inputs,
            "Groups": len(known.groups),
            "`discover`": duration(discovering),
            "Screening": took(
                mutual_info_regression, data.frame.drop(columns="out"), data.frame.out
            ),
            "`fit_law`": duration(fitting),
            "Its error": error(law.predict(new).pint.magnitude, new.out),
            "gplearn": evolving,
            "gplearn's error": error(peer.predict(new_groups), exact),
        }
