import numpy as np
import pytest

import physfeat as pf
from physfeat import rans
from physfeat.rans import Closure, Term

SHIELDED, PLAIN = Term("R", f_d=1), Term("R")


class Channel:
    """A trial whose reference is the channel that a known closure gives."""

    def __init__(self, re_tau, truth):
        self.name, self.re_tau, self.runs = f"Re_tau {re_tau}", re_tau, []
        self.reference = rans.solve_channel(re_tau, truth).u
        self.scale = np.linalg.norm(rans.solve_channel(re_tau).u - self.reference)

    def misfit(self, closure):
        self.runs.append(closure)
        if closure.terms.get(Term("T2"), 0) < -6:
            raise rans.Diverged("It blew up.")
        return (rans.solve_channel(self.re_tau, closure).u - self.reference) / self.scale


def test_rank_sorts_by_the_solved_flow_and_screens_on_the_channel():
    truth, harmful = Closure({SHIELDED: 1}), Closure({PLAIN: 0.4})
    unstable = Closure({Term("T2"): -9})
    trial, seen = Channel(300, truth), []
    ranking = rans.rank([harmful, Closure(), unstable, truth], [trial], progress=seen.append)
    assert ranking.closure == truth
    assert [score.mean for score in ranking.scores] == pytest.approx([0, 1, np.inf, np.inf])
    assert harmful not in trial.runs
    assert seen[0].channel < -0.05
    assert "It blew up." in repr(ranking)
    assert rans.rank([harmful], [trial], tolerance=0.2).closure == harmful
    with pytest.raises(pf.PhysfeatError, match="No closure passed"):
        _ = rans.rank([harmful], [trial]).closure


def test_a_flow_that_is_not_finite_ranks_last():
    class Broken:
        name = "broken"

        def misfit(self, closure):
            return np.array([np.nan if closure.terms else 1.0])

    ranking = rans.rank([Closure({Term("T2"): 1}), Closure()], [Broken()])
    assert ranking.closure == Closure()
    assert ranking.scores[1].failure == "broken: The flow is not finite."
    with pytest.raises(pf.PhysfeatError, match=r"list of rans\.Closure"):
        rans.rank([ranking], [Broken()])


def test_calibrate_finds_a_planted_closure_from_velocities_alone(random_fields):
    truth = Closure({Term("R", chi=1): 0.5, Term("T1"): -0.05})
    trials = [Channel(re_tau, truth) for re_tau in (300, 3000)]
    terms = [PLAIN, SHIELDED, *truth.terms]
    flows = [rans.Flow("a", **random_fields())]
    ranking = rans.calibrate(Closure(), terms, trials, flows, max_terms=2, tolerance=1)
    assert ranking.closure.terms == pytest.approx(truth.terms, rel=0.1)
    assert ranking.scores[0].mean < 1e-3


def test_kept_terms_stay_as_they_are(random_fields):
    start, trials = Closure({PLAIN: 0.01}), [Channel(1000, Closure({PLAIN: 0.02, SHIELDED: 0.3}))]
    flows = [rans.Flow("a", **random_fields())]
    best = rans.calibrate(start, [SHIELDED], trials, flows, keep=[PLAIN], max_terms=1).closure
    assert best.terms[PLAIN] == 0.01
    assert best.terms[SHIELDED] > 0.3


def test_calibrate_gives_up_accuracy_to_spare_the_channel(random_fields):
    trials = [Channel(1000, Closure({PLAIN: 0.4}))]
    flows = [rans.Flow("a", **random_fields())]
    best = rans.calibrate(Closure(), [PLAIN], trials, flows).scores[0]
    assert 0.02 < np.abs(rans.channel_changes(best.closure)).max() <= 0.03
    assert best.mean < 0.7
