"""A tensor closure with three terms, planted in random three-dimensional gradients."""

import numpy as np
from gauges import allocated, duration, timed
from generated import flow_fields

from physfeat import rans

PLANTED = rans.Closure(
    {rans.Term("T1", f_d=1): -0.3, rans.Term("T2"): -2.0, rans.Term("T3", I1=1): 40.0}
)


def fitted(given):
    return rans.fit_anisotropy([rans.Flow("planted", **given)])


def rows(options):
    for count in (1000, 100_000, 1_000_000)[: 1 if options.quick else None]:
        given = flow_fields(options.seed, count) | {"volume": None}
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
