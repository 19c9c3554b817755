import numpy as np
import pandas as pd
import pytest
import torch
from generated import WALL

import physfeat as pf


@pytest.mark.parametrize("correlation", [0.5, 0.9])
def test_the_bound_is_the_mutual_information_of_gaussians(correlation):
    x, noise = np.random.default_rng(0).standard_normal((2, 2000))
    frame = pd.DataFrame({"x": x, "y": correlation * x + (1 - correlation**2) ** 0.5 * noise})
    data = pf.declare(np.exp(frame), {"x": "1", "y": "1"})
    history = pf.discover(data, "y", scale={}, critic="mine").history
    assert history.critic == "mine"
    assert np.mean(history.bound[-50:]) == pytest.approx(-np.log(1 - correlation**2) / 2, abs=0.05)


@pytest.mark.parametrize("critic", ["spline", "mine"])
def test_the_critic_itself_trains_to_the_group(critic):
    found = pf.discover(WALL.table(2000, 0.05, decoys=2), "out", critic=critic, max_groups=1)
    history = found.history
    last = dict(zip(history.inputs, history.groups[0][-1], strict=True))
    wanted = {"y": 2, "dudy_w": 1, "nu": -1, "H": 0, "decoy0": 0, "decoy1": 0}
    assert {n: e * np.sign(last["y"]) for n, e in last.items()} == pytest.approx(wanted, abs=0.2)
    assert len(history.bound) == len(history.scale) == len(history.groups[0])
    assert history.bound[-1] > history.bound[0]
    assert WALL.matches(found)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("critic", ["spline", "mine"])
def test_cuda_finds_what_the_cpu_finds(critic):
    data = WALL.table(1000, cases=20)
    on_cpu, on_cuda = (pf.discover(data, "out", critic=critic, device=d) for d in ("cpu", "cuda"))
    assert (on_cuda.scale, on_cuda.groups) == (on_cpu.scale, on_cpu.groups)


def test_a_constant_group_and_a_caller_without_gradients():
    frame = pd.DataFrame({"U": np.linspace(1, 9, 50), "D": 0.1, "L": 2.0})
    frame["a"] = frame.U**2 / frame.D * np.random.default_rng(0).normal(1, 0.01, 50)
    data = pf.declare(frame, {"U": "m/s", "D": "m", "L": "m", "a": "m/s^2"})
    with torch.inference_mode():
        found = pf.discover(data, "a", critic="mine")
    assert (found.groups, found.scale.exponents["U"]) == ((), 2)
