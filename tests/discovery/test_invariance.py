import numpy as np
import pandas as pd
import pint
import torch
from generated import BLAST, PELLET, WALL, same_answer
from hypothesis import given, settings
from hypothesis import strategies as st

import physfeat as pf

OTHER_UNITS = {"m": "inch", "1/s": "1/min", "Pa": "psi", "J": "kcal", "m/s": "km/h"}
laws, seeds = st.sampled_from([BLAST, PELLET, WALL]), st.integers(0, 1000)


def ranking(found):
    return [(a.scale, a.groups, round(a.behind, 2)) for a in (found, *found.alternatives[:2])]


@settings(max_examples=6)
@given(laws, seeds)
def test_units_do_not_matter(law, seed):
    frame = law.frame(80, 0.1, seed=seed)
    units = {name: OTHER_UNITS.get(unit, unit) for name, unit in law.units.items()}
    other = frame * pd.Series({n: pint.Quantity(1, u).m_as(units[n]) for n, u in law.units.items()})
    before = pf.discover(law.declare(frame), "out")
    assert ranking(pf.discover(pf.declare(other, units), "out")) == ranking(before)


@settings(max_examples=6)
@given(laws, seeds, st.sampled_from([80, 3000]))
def test_row_and_column_order_do_not_matter(law, seed, rows):
    frame = law.frame(rows, 0.1, seed=seed, decoys=2)
    shuffled = frame.sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
    before, after = (pf.discover(law.declare(f), "out") for f in (frame, shuffled))
    assert ranking(after) == ranking(before)


@settings(max_examples=6)
@given(laws, seeds)
def test_names_never_change_which_answer_wins(law, seed):
    frame = law.frame(40, 0.3, seed=seed)
    names = {name: f"c{len(frame.columns) - i}" for i, name in enumerate(frame)}
    anonymous = pf.declare(frame.rename(columns=names), {names[n]: u for n, u in law.units.items()})
    before, after = pf.discover(law.declare(frame), "out"), pf.discover(anonymous, names["out"])
    scale, *groups = (
        {names[n]: e for n, e in part.exponents.items()} for part in (before.scale, *before.groups)
    )
    assert same_answer(after, scale, groups)
    assert after.error == before.error


def test_a_seed_repeats_and_nothing_else_changes():
    frame = WALL.frame(100)
    kept, state, threads = frame.copy(), torch.get_rng_state(), torch.get_num_threads()
    legacy = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (pf.discover(WALL.declare(frame), "out", seed=5) for _ in range(2))
    assert first == second
    pd.testing.assert_frame_equal(frame, kept)
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads
    assert (np.random.get_state()[1] == legacy).all()  # noqa: NPY002
