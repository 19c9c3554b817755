"""Errors on held-out rows, beside plain models and the least that these groups allow."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from physfeat.discovery.critic import Fit, assess
from physfeat.discovery.findings import Evidence, Misfit
from physfeat.discovery.sample import Sample
from physfeat.discovery.spline import COARSE, Detail
from physfeat.discovery.study import Study

FOLDS = 5
# Neighbours looked through for one from another case.
NEIGHBOURS = 24


def evidence(study: Study) -> Evidence:
    """Cross-validate the best answer: by case if the user labelled cases, else by row."""
    sample, ranking, fit = study.search.sample, study.search.ranking, study.search.winner.fit
    by_case = study.request.cases is not None and sample.case is not None
    order = torch.arange(len(sample), device=sample.logs.device)
    fold = (sample.case if sample.case is not None and by_case else order) % FOLDS
    training = (fold != torch.arange(int(fold.max()) + 1, device=fold.device)[:, None]).double()
    held = replace(fit, network=replace(fit.network, moving=()))
    predictions = (
        _predict(sample, held, training, sample.detail),
        _predict(sample, study.baselines.power_law, training, COARSE),
        _predict(sample, study.baselines.constant, training, COARSE),
    )
    groups, power_law, constant = (misfit(sample, each[fold, order]) for each in predictions)
    return Evidence(
        groups=groups,
        power_law=power_law,
        constant=constant,
        floor=_floor(sample, fit),
        held_out="cases" if by_case else "rows",
        measure="relative" if sample.is_relative else "mixed",
        rows=len(sample),
        independent_rows=round(ranking.share * (len(sample) - ranking.cases) + ranking.cases, 1),
    )


def misfit(sample: Sample, predicted: Tensor) -> Misfit:
    """The errors of a prediction for each row."""
    gap = (sample.target - predicted) * sample.unit
    return Misfit(_rms(sample, sample.errors(predicted)), _rms(sample, gap))


def _rms(sample: Sample, values: Tensor) -> float:
    largest = values.abs().max().clamp_min(1e-300)  # so that squares cannot overflow
    return float(
        largest * ((values / largest).square() @ sample.weight / sample.weight.sum()).sqrt()
    )


def _predict(sample: Sample, fit: Fit, training: Tensor, detail: Detail) -> Tensor:
    """Each fold's prediction for every row, after a refit on its training rows."""
    folds = fit[[0] * len(training)]
    noise = replace(folds.noise, weight=folds.noise.weight * training)
    refit = assess(sample, folds.network, noise, detail)
    if folds.network.moving:
        refit = assess(sample, folds.network.moved(refit.step), noise, detail)
    return sample.restore(refit.scale, refit.curve)


def _floor(sample: Sample, fit: Fit) -> Misfit:
    """Rows that agree in the groups but not in the target differ by what no model can know."""
    predicted = sample.restore(fit.scale, fit.curve)[0]
    errors = sample.errors(predicted)
    scatter = fitted = _rms(sample, errors)
    if fit.network.groups:
        logs = fit.network(sample.logs)[0, 1:]
        signs = sample.signs(fit.network.odd[0, 1:])
        place = torch.cat([logs / logs.std(1, keepdim=True).clamp_min(1e-9), signs]).T.cpu().numpy()
        count = 2 if sample.case is None else min(NEIGHBOURS, len(sample))
        near = np.asarray(KDTree(place).query(place, k=count)[1])
        own = np.arange(len(sample))
        label = own if sample.case is None else sample.case.cpu().numpy()
        foreign = label[near] != label[:, None]
        other = near[own, np.where(foreign.any(1), foreign.argmax(1), -1)]
        scatter = min(fitted, _rms(sample, errors - errors[other]) / 2**0.5)
    # The spline has taken its degrees of freedom out of the noise.
    scatter /= max(1 - float(fit.flexibility) / len(sample), 0.25) ** 0.5
    size = predicted if sample.is_relative else sample.size
    return Misfit(scatter, scatter * _rms(sample, size * sample.unit))
