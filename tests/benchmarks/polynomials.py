"""`SparsePolynomial` beside sparse regressions on the full, normalised library, at 1% noise.

The pursuit, scikit-learn's `orthogonal_mp`, and fastcan are told the number of terms. pysindy's
STLSQ is given a threshold between the noise and the least coefficient. Memory is the fit's peak
allocation.
"""

from math import comb

import numpy as np
from fastcan import FastCan
from gauges import allocated, duration, timed
from pysindy import STLSQ
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import PolynomialFeatures

from physfeat import SparsePolynomial

CASES = [  # columns, degree, true terms, rows
    (10, 5, 8, 20_000),
    (30, 4, 10, 10_000),
    (50, 4, 20, 100_000),
]


def problem(columns, degree, terms, rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, columns))
    true = set()
    while len(true) < terms:
        true.add(tuple(sorted(rng.integers(columns, size=rng.integers(1, degree + 1)))))
    y = sum(rng.uniform(0.2, 1) * x[:, factors].prod(axis=1) for factors in sorted(true))
    powers = {tuple(np.bincount(factors, minlength=columns)) for factors in true}
    return x, y + 0.01 * y.std() * rng.normal(size=rows), powers


def pursuit(library, y, terms):
    library /= np.sqrt(np.einsum("ij,ij->j", library, library))
    return orthogonal_mp(library, y, n_nonzero_coefs=terms, copy_X=False) != 0


def fastcan(library, y, terms):
    return np.append(False, FastCan(terms, verbose=0).fit(library[:, 1:], y).get_support())


def stlsq(library, y, terms):
    return STLSQ(threshold=0.1).fit(library, y[:, None]).coef_[0] != 0


# Each peer, and the largest library that it is run on: beyond, it takes minutes or over 4 GB.
PEERS = {"Pursuit": (pursuit, 5e8), "fastcan": (fastcan, 1e8), "STLSQ": (stlsq, 1e8)}


def selected(select, x, y, degree, terms):
    features = PolynomialFeatures(degree, order="F")
    return features.fit(x).powers_[select(features.transform(x), y, terms)]


def verdict(powers, result):
    found, seconds = result
    return duration(seconds) + " (wrong)" * (set(map(tuple, found)) != powers)


def rows(options):
    for columns, degree, terms, count in [(3, 3, 3, 300)] if options.quick else CASES:
        size, model = comb(columns + degree, degree), SparsePolynomial(degree)
        x, y, powers = problem(columns, degree, terms, count, options.seed)
        peak = allocated(model.fit, x, y)
        seconds = timed(model.fit, x, y)[1]
        yield {
            "Monomials": f"{size:,}",
            "Rows": f"{count:,}",
            "True terms": terms,
            "physfeat": verdict(powers, (model.powers_, seconds)),
            "Memory": peak,
        } | {
            name: verdict(powers, timed(selected, select, x, y, degree, terms))
            if size * count <= most
            else "not run"
            for name, (select, most) in PEERS.items()
        }
