"""Errors on held-out rows, beside plain models and the least that these groups allow."""

from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree
from torch import Tensor

from physfeat.discovery.critic import Fit, assess
from physfeat.discovery.findings import Evidence, Misfit
from physfeat.discovery.misfit import Gauge
from physfeat.discovery.sample import Sample
from physfeat.discovery.spline import COARSE, Detail
from physfeat.discovery.study import Study

FOLDS = 5
# A power law is linear in its exponents, or nearly so.
POWER_LAW_STEPS = 2
# Neighbours looked through for one from another case.
NEIGHBOURS = 24


def evidence(study: Study) -> Evidence:
    """Cross-validate the best answer: by case if the user labelled cases, else by row."""
    sample, ranking, fit = study.search.sample, study.search.ranking, study.search.winner.fit
    gauge = study.gauge
    by_case = study.request.cases is not None and sample.case is not None
    order = torch.arange(len(sample), device=sample.logs.device)
    fold = (sample.case if sample.case is not None and by_case else order) % FOLDS
    training = (fold != torch.arange(int(fold.max()) + 1, device=fold.device)[:, None]).double()
    held, free = replace(fit.network, moving=()), study.baselines.power_law.network
    # The power law starts afresh, so that no exponent remembers the rows that a fold holds out.
    afresh = replace(free, exponents=0 * free.exponents)
    models = (
        (replace(fit, network=held), sample.detail),
        (replace(study.baselines.power_law, network=afresh), COARSE),
        (study.baselines.constant, COARSE),
    )
    groups, power_law, constant = (
        gauge(gauge.predicted(_refit(sample, model, training, detail))[fold, order])
        for model, detail in models
    )
    return Evidence(
        groups=groups,
        power_law=power_law,
        constant=constant,
        floor=_floor(gauge, fit),
        held_out="cases" if by_case else "rows",
        measure="relative" if sample.is_relative else "mixed",
        rows=len(sample),
        wild_rows=int(gauge.wild.sum()),
        independent_rows=round(ranking.share * (len(sample) - ranking.cases) + ranking.cases, 1),
    )


def _refit(sample: Sample, fit: Fit, training: Tensor, detail: Detail) -> Fit:
    """One fit again for each fold, on that fold's training rows."""
    folds = fit[[0] * len(training)]
    noise = replace(folds.noise, weight=folds.noise.weight * training)
    refit = assess(sample, folds.network, noise, detail)
    for _ in range(POWER_LAW_STEPS if folds.network.moving else 0):
        refit = assess(sample, refit.network.moved(refit.step), noise, detail)
    return refit


def _floor(gauge: Gauge, fit: Fit) -> Misfit:
    """Rows that agree in the groups but not in the target differ by what no model can know."""
    sample, fitted = gauge.sample, gauge.of_fit(fit)
    errors = torch.where(gauge.wild, 0, sample.errors(gauge.predicted(fit)[0]))
    scatter = fitted.relative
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
        scatter = min(scatter, gauge.rms(errors - errors[other]) / 2**0.5)
    # The spline has taken its degrees of freedom out of the noise.
    scatter /= max(1 - float(fit.flexibility) / len(sample), 0.25) ** 0.5
    return Misfit(scatter, fitted.absolute * scatter / (fitted.relative or 1))
