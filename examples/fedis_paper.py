"""The three experiments of the FeDis paper, and what a reduced variable does for a network.

The paper's text does not give its two toy formulas, so these are reconstructions from its
description: 2 relevant inputs among 14 in [-1, 1], under 50% noise.

    python examples/fedis_paper.py --out DIR [--quick]
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import physfeat as pf
from physfeat.report import plots


def toy(rows: int, variables: int, rng: np.random.Generator) -> pf.Quantities:
    """f = q0^2/q1 + 3 cos(2 pi x), where x is q0^2/q1 again, or q0 q1 as a second variable."""
    q = pd.DataFrame(rng.uniform(-1, 1, (rows, 14))).add_prefix("q")
    ratio = q.q0**2 / q.q1
    wave = np.cos(2 * np.pi * (ratio if variables == 1 else q.q0 * q.q1))
    q["f"] = (ratio + 3 * wave) * rng.uniform(0.5, 1.5, rows)
    return pf.declare(q, dict.fromkeys(q.columns, "1"))


def wall(rows: int, rng: np.random.Generator) -> pf.Quantities:
    """The log law under 20% noise, with every input in (0, 1] and four that play no part."""
    units = {"y": "m", "dudy": "1/s", "mu": "Pa s", "rho": "kg/m^3"}
    units |= {f"omega_{i}": "1" for i in range(4)}
    q = pd.DataFrame({name: 1 - rng.random(rows) for name in units})
    friction = np.sqrt(q.mu * q.dudy / q.rho)
    profile = np.log(q.y * friction * q.rho / q.mu) / 0.41 + 5
    q["u"] = friction * profile * rng.uniform(0.8, 1.2, rows)
    return pf.declare(q, units | {"u": "m/s"})


def network_error(features: np.ndarray, target: np.ndarray) -> float:
    """The median error of a small network on the half of the rows that it was not trained on."""
    half = len(target) // 2
    network = MLPRegressor(
        hidden_layer_sizes=(16, 16),
        activation="tanh",
        learning_rate_init=0.02,
        max_iter=2000,
        random_state=0,
    )
    model = make_pipeline(StandardScaler(), network).fit(features[:half], np.arcsinh(target[:half]))
    return float(np.median(np.abs(np.sinh(model.predict(features[half:])) - target[half:])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="folder for the training plots")
    parser.add_argument("--quick", action="store_true", help="fewer rows, and the spline critic")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    rng, share = np.random.default_rng(0), 4 if options.quick else 1
    critic = "spline" if options.quick else "mine"

    experiments = {
        "one_variable": (toy(4000 // share, 1, rng), "f"),
        "two_variables": (toy(4000 // share, 2, rng), "f"),
        "wall": (wall(10_000 // share, rng), "u"),
    }
    answers = {}
    for name, (data, target) in experiments.items():
        found = answers[name] = pf.discover(data, target, critic=critic)
        groups = ", ".join(group.text for group in found.groups)
        print(f"{name}: {target} = {found.scale.text} * F({groups})")
        plots.history(found).savefig(options.out / f"{name}.png")

    frame, found = experiments["one_variable"][0].frame, answers["one_variable"]
    inputs = {
        "all 14 inputs": frame.drop(columns="f").to_numpy(),
        "q0 and q1": frame[["q0", "q1"]].to_numpy(),
        "the reduced variable": np.arcsinh([group.values(frame) for group in found.groups]).T,
    }
    print("\nMedian held-out error of one small network on the first toy, trained on")
    for name, features in inputs.items():
        print(f"  {name:22}{network_error(features, frame.f.to_numpy()):.2f}")


if __name__ == "__main__":
    main()
