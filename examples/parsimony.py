"""A law with only the true terms holds far outside its training data.

This repeats the experiment of "Parsimonuous models are robust to context variation", from the
documentation of the MizoPol package. Three networks, ridge on all cubic monomials and
SparsePolynomial learn a four-term cubic on [-1, 1]^3, and are tested on [-5, 5]^3.

    python examples/parsimony.py --out figures
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import RidgeCV
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

from physfeat import SparsePolynomial

POWERS = np.array([[2, 1, 0], [2, 0, 1], [1, 0, 0], [1, 1, 1]])
NOISES = (0, 0.025)
# Hidden layers, in the order in which the article's code stacks them.
NETWORKS = [(8, 2, 8), (16, 4, 32), (128, 32, 128)]
# Edges of the shells, in max |x|, over which the figure takes its percentiles.
SHELLS = np.linspace(0, 5, 21)


def make_models(epochs):
    networks = {
        "network " + "-".join(map(str, layers)): MLPRegressor(
            hidden_layer_sizes=layers,
            alpha=0,
            batch_size=32,
            max_iter=epochs,
            n_iter_no_change=epochs,  # run every epoch, and keep the best on the held-out fifth
            early_stopping=True,
            validation_fraction=0.2,
            random_state=0,
        )
        for layers in NETWORKS
    }
    ridge = make_pipeline(PolynomialFeatures(3, include_bias=False), RidgeCV())
    return {**networks, "ridge": ridge, "sparse": SparsePolynomial(degree=3)}


def count_coefficients(model):
    """The fitted numbers in a model, with its constants."""
    if isinstance(model, MLPRegressor):
        return sum(layer.size for layer in model.coefs_ + model.intercepts_)
    return 1 + len((model if isinstance(model, SparsePolynomial) else model[-1]).coef_)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path(), help="folder for parsimony.png")
    parser.add_argument("--quick", action="store_true", help="train for 5 epochs, not 500")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", ConvergenceWarning)  # the number of epochs is fixed

    rng = np.random.default_rng(0)
    coefficients = rng.choice([-1, 1], 4) * rng.uniform(0.2, 1, 4)

    def law(x):
        return np.prod(x[:, None, :] ** POWERS, axis=2) @ coefficients

    train, test = rng.uniform(-1, 1, (10_000, 3)), rng.uniform(-5, 5, (10_000, 3))
    # Few test rows lie near the origin, so the figure draws the same number in every shell.
    directions = rng.uniform(-1, 1, (len(SHELLS) - 1, 500, 3))
    radii = rng.uniform(SHELLS[:-1], SHELLS[1:], (500, len(SHELLS) - 1)).T
    shells = directions * (radii / np.abs(directions).max(axis=2))[..., None]

    figure = Figure(figsize=(10, 4.5), layout="constrained")
    table = {}
    for noise, axes in zip(NOISES, figure.subplots(1, 2), strict=True):
        y = law(train) + noise * rng.normal(size=len(train))
        for name, model in make_models(5 if options.quick else 500).items():
            model.fit(train, y)
            error = np.percentile(np.abs(model.predict(test) - law(test)), 95)
            row = table.setdefault(name, {})
            row[f"error, noise {noise}"] = error / np.median(np.abs(law(test)))
            row[f"coefficients, noise {noise}"] = count_coefficients(model)
            errors = [np.percentile(np.abs(model.predict(x) - law(x)), 95) for x in shells]
            axes.semilogy((SHELLS[:-1] + SHELLS[1:]) / 2, errors, label=name)
        axes.axvspan(0, 1, color="0.92", label="training range")
        axes.set(title=f"noise {noise}", xlabel="max |x|", ylabel="95th percentile of |error|")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=6)
    figure.savefig(options.out / "parsimony.png", dpi=150)

    print("Error on [-5, 5]^3: 95th percentile of |y - prediction|, over the median of |y|.")
    print(pd.DataFrame.from_dict(table, orient="index").to_string(float_format="{:.2g}".format))
    print(f"\nSparse terms at noise {noise}:", ", ".join(model.terms_))
    print("Error against distance:", options.out / "parsimony.png")


if __name__ == "__main__":
    main()
