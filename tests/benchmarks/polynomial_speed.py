"""Time, memory and exact recovery of SparsePolynomial, beside orthogonal matching pursuit.

    OMP_NUM_THREADS=1 python tests/benchmarks/polynomial_speed.py

The pursuit is scikit-learn's, on the full normalised library, and is told the number of terms.
"""

import time
import tracemalloc
from math import comb

import numpy as np
from sklearn.linear_model import orthogonal_mp
from sklearn.preprocessing import PolynomialFeatures

from physfeat import SparsePolynomial

CASES = [  # columns, degree, true terms, rows
    (10, 5, 8, 20_000),
    (30, 4, 10, 10_000),
    (50, 4, 20, 100_000),
]
SEEDS = 3
# The pursuit holds the whole library, and is left out where that takes more than 4 GB.
PURSUIT_ENTRIES = 5e8


def problem(columns, degree, terms, rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, (rows, columns))
    true = set()
    while len(true) < terms:
        true.add(tuple(sorted(rng.integers(columns, size=rng.integers(1, degree + 1)))))
    y = sum(rng.uniform(0.2, 1) * x[:, factors].prod(axis=1) for factors in sorted(true))
    powers = {tuple(np.bincount(factors, minlength=columns)) for factors in true}
    return x, y + 0.01 * y.std() * rng.normal(size=rows), powers


def pursue(x, y, degree, terms):
    library = PolynomialFeatures(degree, order="F").fit_transform(x)
    library /= np.sqrt(np.einsum("ij,ij->j", library, library))
    orthogonal_mp(library, y, n_nonzero_coefs=terms, copy_X=False)


def seconds(call, *arguments):
    start = time.process_time()
    call(*arguments)
    return time.process_time() - start


def main():
    print("monomials     rows  exact   CPU s  peak MB  pursuit s")
    for columns, degree, terms, rows in CASES:
        size, model = comb(columns + degree, degree), SparsePolynomial(degree)
        ours, theirs, exact = [], [], 0
        for seed in range(SEEDS):
            x, y, powers = problem(columns, degree, terms, rows, seed)
            ours.append(seconds(model.fit, x, y))
            exact += set(map(tuple, model.powers_)) == powers
            if size * rows <= PURSUIT_ENTRIES:
                theirs.append(seconds(pursue, x, y, degree, terms))
        tracemalloc.start()
        model.fit(x, y)
        peak = tracemalloc.get_traced_memory()[1] / 1e6
        tracemalloc.stop()
        peer = f"{np.median(theirs):.2f}" if theirs else "not run"
        print(f"{size:9,}{rows:9,}{exact:5}/{SEEDS}{np.median(ours):8.2f}{peak:9.0f}{peer:>11}")


if __name__ == "__main__":
    main()
