"""Turning a finished study into a `Discovery`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from physfeat.discovery.evidence import evidence
from physfeat.discovery.findings import History
from physfeat.discovery.information import regimes, shares
from physfeat.discovery.intervals import raw_exponents
from physfeat.discovery.levels import PLAIN_SCALES
from physfeat.discovery.result import TIE, Answer, Discovery
from physfeat.discovery.rows import is_zero
from physfeat.discovery.scoring import Form, Scored, distinct
from physfeat.discovery.space import Candidate, by_smallest
from physfeat.discovery.study import Study
from physfeat.discovery.writing import Writer
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.quantities.fingerprint import fingerprint

MOST_ALTERNATIVES = 8
# Ties that differ only in their fractions are endless, so only a few are listed.
MOST_TIED = 3


def report(study: Study) -> Discovery:
    """The best answer with its evidence; with no groups and no claim if it is uninformative."""
    request, search, writer = study.request, study.search, Writer(study)
    rivals = [_score_rival(study, scale, groups) for scale, groups in request.compare]
    winner, *others = search.ranked
    if not study.informative:
        winner = next(
            each for each in search.ranked if len(each.candidate.groups) == len(request.keep)
        )
    scaling = writer.best(winner.candidate)
    shown, names = writer.candidate(scaling), [str(group.name) for group in scaling.groups]
    values = {str(group.name): group.values(study.table) for group in scaling.groups}

    def answer(written: Scaling, scored: Scored) -> Answer:
        return Answer(
            **vars(replace(writer.with_sign(written), informative=study.informative)),
            error=study.gauge.of_fit(scored.fit).relative,
            complexity=scored.length,
            behind=scored.score - winner.score,
        )

    known = study.informative
    return Discovery(
        **vars(answer(scaling, winner)),
        alternatives=tuple(
            answer(writer.familiar(s.candidate), s) for s in _front(winner, others) if known
        ),
        compared=tuple(
            answer(
                writer.named(
                    study.group(s.candidate.scale), groups, len(groups), scale is not None
                ),
                s,
            )
            for s, (scale, groups) in zip(rivals, request.compare, strict=True)
        ),
        raw=raw_exponents(search, shown, ["scale", *names], request.borrowed) if known else (),
        evidence=evidence(study),
        information=shares(search, shown, names) if known else (),
        regimes=regimes(search, shown, values) if known else (),
        history=_history(study, len(names)),
        governs_spread=study.governs_spread,
        notes=tuple(_notes(study)),
        columns={name: request.data.columns[name] for name in (request.target, *request.inputs)},
        rows_used=study.rows.usable,
        rows_left_out=study.rows.left_out,
        seed=request.seed,
        data_hash=fingerprint(request.data, [request.target, *request.inputs]),
    )


def _score_rival(study: Study, scale: Group | None, groups: tuple[Group, ...]) -> Scored:
    """A user's groups under their own scale, or else under the best of the likely ones."""
    search = study.search
    vector = search.space.dimensions.vector
    likely = [search.winner.candidate.scale, *search.space.scales[: 2 * PLAIN_SCALES]]
    scales = likely if scale is None else [vector(scale)]
    candidates = distinct(Candidate(each, tuple(map(vector, groups))) for each in scales)
    return search.scores.aside([Form.plain(c, search.space) for c in candidates])


def _front(winner: Scored, others: list[Scored]) -> list[Scored]:
    """The runners-up. Unless tied, one is left out if a shorter one in its inputs is better."""
    listed = [winner]
    for each in others:
        count, inputs = len(each.candidate.groups), each.candidate.array.any(0)
        outdone = sum(
            len(better.candidate.groups) == count
            and better.length <= each.length
            and (better.candidate.array.any(0) <= inputs).all()
            for better in listed
        )
        if not outdone or (each.score < winner.score + TIE and outdone < MOST_TIED):
            listed.append(each)
    return listed[1 : 1 + MOST_ALTERNATIVES]


def _history(study: Study, groups: int) -> History:
    search = study.search
    steps = search.levels[groups - len(search.space.kept)].history
    path = torch.stack([step.exponents for step in steps]).double().cpu().numpy()
    merit = np.array([step.merit for step in steps])
    critic = search.levels.critic if groups > len(search.space.kept) else "spline"
    if critic == "spline":  # its merit is minus an entropy, and a constant's is the reference
        merit += float(study.baselines.constant.cost) / len(search.sample)
    shapes = path[:, 1:] / np.linalg.norm(path[:, 1:], axis=-1, keepdims=True).clip(1e-30)
    for j, last in enumerate(shapes[-1].copy()):
        shapes[:, j] *= by_smallest(last) @ last
    return History(
        critic=critic,
        inputs=search.space.dimensions.names,
        scale=tuple(map(tuple, path[:, 0].tolist())),
        groups=tuple(tuple(map(tuple, group)) for group in shapes.transpose(1, 0, 2).tolist()),
        bound=tuple(merit.tolist()),
    )


def _notes(study: Study) -> Iterator[str]:
    request, search = study.request, study.search
    if study.lacks_a_quantity:
        yield (
            "A power law that ignores dimensions fits far better than any scaling. A quantity "
            "is probably missing, such as a constant like g, or a unit is wrong."
        )
    count = len(search.winner.candidate.groups)
    if study.informative and len(request.keep) < count == request.max_groups < len(
        search.space.directions
    ):
        yield f"The search stopped at {count} groups. Raise `max_groups` to look for more."
    if wild := int(study.gauge.wild.sum()):
        yield f"{wild:,} of the rows lie far from the rest. The errors leave them out."
    if repeats := study.rows.repeats:
        yield f"{repeats:,} rows repeat the inputs of others. Errors are of their medians."
    for name, values in study.rows.inputs.items():
        if is_zero(values).any():
            yield f"The search took zeros of {name} as a little below its smallest other value."
