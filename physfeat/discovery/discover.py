"""`discover`: from a table with units to the scale and groups that govern a target."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, overload

from numpy.typing import ArrayLike

from physfeat.discovery.request import MOST_GROUPS, Request, Rival, Written, check
from physfeat.discovery.result import Discovery, JointDiscovery
from physfeat.errors import PhysfeatError
from physfeat.groups.dimensions import Dimensions
from physfeat.groups.exact import echelon
from physfeat.groups.group import Group
from physfeat.groups.textbook import name_groups
from physfeat.quantities.table import Quantities


@overload
def discover(data: Quantities, target: str, **options: Any) -> Discovery: ...
@overload
def discover(
    data: Quantities, target: list[str] | tuple[str, ...], **options: Any
) -> JointDiscovery: ...


def discover(  # type: ignore[misc]
    data: Quantities,
    target: str | list[str] | tuple[str, ...],
    *,
    inputs: Iterable[str] | None = None,
    cases: str | None = None,
    weights: str | ArrayLike | None = None,
    scale: Written | None = None,
    keep: Written | Sequence[Written] = (),
    compare: Sequence[Rival] = (),
    max_groups: int | None = None,
    critic: str = "spline",
    device: str = "cpu",
    seed: int = 0,
) -> Discovery | JointDiscovery:
    """Find `target = scale * F(groups)`, with exact rational exponents.

    Args:
        data: The table, from `declare` or `read`.
        target: A column, or several that are to share one set of groups.
        inputs: The columns to search; all others by default. Declared constants are always in.
        cases: A label column. Rows with one label come from one run, rig or material.
        weights: A column, or one number for each row, saying how much each row counts.
        scale: Pins the target's scale, as in `{"r0": 1}`.
        keep: Groups that are known to matter. The search asks what else does.
        compare: Groups, lists of groups or `Scaling`s to score beside the answer.
        max_groups: The most groups in an answer: three, or one more than those kept.
        critic: "spline", or "mine" for the neural estimate of mutual information.
        device: Where torch computes, such as "cuda".
        seed: Fixes the sample of rows and the random starts.
    """
    targets = list(dict.fromkeys(target)) if isinstance(target, list | tuple) else [target]
    if not targets or (len(targets) > 1 and (scale is not None or compare)):
        raise PhysfeatError(
            "Give one target or more, and `scale` or `compare` only with one. To pin the scales of "
            "several, discover each alone with `keep` set to the shared groups."
        )
    inputs = inputs if inputs is None or isinstance(inputs, str) else list(inputs)
    requests = [
        check(
            data,
            each,
            targets,
            inputs=inputs,
            cases=cases,
            weights=weights,
            scale=scale,
            keep=keep,
            compare=compare,
            max_groups=max_groups,
            critic=critic,
            device=device,
            seed=seed,
        )
        for each in targets
    ]
    return _jointly(requests) if isinstance(target, list | tuple) else _discover(requests[0])


def _discover(request: Request) -> Discovery:
    # Imported here, so that bad input is refused before torch has taken its seconds to load.
    from physfeat.discovery.reporting import report
    from physfeat.discovery.study import study

    return report(study(request))


def _jointly(requests: Sequence[Request]) -> JointDiscovery:
    """Targets share the smallest set of groups that holds those of each."""
    alone = [_discover(request) for request in requests]
    data, shared = requests[0].data, list[Group]()
    for found in sorted(alone, key=lambda found: (-len(found.groups), found.target)):
        for group in found.groups:
            names = tuple({name: 0 for each in (*shared, group) for name in each.exponents})
            if len(echelon(map(Dimensions(names, (), ()).vector, (*shared, group)))[0]) > len(
                shared
            ):
                shared.append(
                    group if group.name in (g.name for g in requests[0].keep) else group.named(None)
                )
    if len(shared) > MOST_GROUPS:
        raise PhysfeatError(
            f"These targets need {len(shared)} groups between them, and at most {MOST_GROUPS} can "
            "be fitted. Discover them one at a time."
        )
    sums = {
        name: terms
        for part in (*shared, *(f.scale for f in alone))
        for name, terms in part.sums.items()
    }
    added = [name for name, terms in sums.items() if name not in data.columns and len(terms) > 1]
    for name in added:
        data = data.derive(name, sums[name])
    keep = name_groups(shared, data.units, given={n: c.given for n, c in data.columns.items()})
    again = (
        replace(
            r,
            data=data,
            inputs=(*r.inputs, *added),
            keep=keep,
            max_groups=len(keep),
            critic="spline",
        )
        for r in requests
    )
    return JointDiscovery({request.target: _discover(request) for request in again})
