"""A tensor closure with three terms, planted in random three-dimensional gradients."""

import numpy as np
from gauges import allocated, duration, timed

from physfeat import rans

PLANTED = rans.Closure(
    {rans.Term("T1", f_d=1): -0.3, rans.Term("T2"): -2.0, rans.Term("T3", I1=1): 40.0}
)


def fields(count, rng):
    gradient = rng.normal(size=(count, 3, 3))
    gradient -= np.trace(gradient, axis1=1, axis2=2)[:, None, None] * np.eye(3) / 3
    return {
        "gradient": gradient,
        "convention": "dUi/dxj",
        "k": rng.uniform(0.5, 2, count),
        "omega": rng.uniform(4, 20, count),
        "nu": 1e-2,
        "wall_distance": rng.uniform(0.1, 2, count),
    }


def fitted(given):
    return rans.fit_anisotropy([rans.Flow("planted", **given)])


def rows(options):
    for count in (1000, 100_000, 1_000_000)[: 1 if options.quick else None]:
        given = fields(count, np.random.default_rng(options.seed))
        plain = rans.Flow("planted", **given)
        given["stress"] = (
            2 * given["k"][:, None, None] * (plain.anisotropy(PLANTED) + np.eye(3) / 3)
        )
        fit, seconds = timed(fitted, given)
        yield {
            "Cells": f"{count:,}",
            "Features and fit": duration(seconds),
            "Memory": allocated(fitted, given),
            "Exact terms": "yes" if list(fit.closure.terms) == list(PLANTED.terms) else "no",
        }
