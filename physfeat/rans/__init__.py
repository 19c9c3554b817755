"""Turbulence closures: from reference data to a corrected k-omega SST, judged by its flows."""

from physfeat.rans.calibration import calibrate
from physfeat.rans.cells import A1, GROUPS, KAPPA
from physfeat.rans.channel import Profile, solve_channel
from physfeat.rans.closure import Closure, Diverged, Term
from physfeat.rans.fields import foamlib, read_fields
from physfeat.rans.fit import Fit, fit_anisotropy, fit_production, library
from physfeat.rans.flow import Flow, in_si
from physfeat.rans.ranking import Ranking, Score, Trial, channel_changes, rank
from physfeat.rans.tensors import (
    anisotropy,
    invariants,
    realisable,
    strain_and_rotation,
    tensor_basis,
)
from physfeat.rans.wall import WallLaw

__all__ = [
    "A1",
    "GROUPS",
    "KAPPA",
    "Closure",
    "Diverged",
    "Fit",
    "Flow",
    "Profile",
    "Ranking",
    "Score",
    "Term",
    "Trial",
    "WallLaw",
    "anisotropy",
    "calibrate",
    "channel_changes",
    "fit_anisotropy",
    "fit_production",
    "foamlib",
    "in_si",
    "invariants",
    "library",
    "rank",
    "read_fields",
    "realisable",
    "solve_channel",
    "strain_and_rotation",
    "tensor_basis",
]
