"""`discover`: from a table with units to the scale and groups that govern a target."""

from collections.abc import Iterable, Sequence
from typing import Any, overload

from numpy.typing import ArrayLike

from physfeat.discovery.joint import jointly
from physfeat.discovery.request import Request, Rival, Written, check
from physfeat.discovery.result import Discovery, JointDiscovery
from physfeat.errors import PhysfeatError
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
        max_groups: The most groups in an answer: three, or one more than are kept if that is more.
        critic: "spline", or "mine" for the neural estimate of mutual information.
        device: Where torch computes, such as "cuda".
        seed: Fixes the sample of rows and the random starts.
    """
    targets = _listed(target)
    if not targets or (len(targets) > 1 and (scale is not None or compare)):
        raise PhysfeatError(
            "Give one target or more, and `scale` or `compare` only with one. To pin the scales of "
            "several, discover each alone with `keep` set to the shared groups."
        )
    inputs = None if inputs is None else _listed(inputs)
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
    return _discover(requests[0]) if isinstance(target, str) else jointly(requests, _discover)


def _listed(names: str | Iterable[str]) -> list[str]:
    several = isinstance(names, Iterable) and not isinstance(names, str)
    return list(dict.fromkeys(names if several else [names]))  # type: ignore[list-item]


def _discover(request: Request) -> Discovery:
    # Imported here, so that bad input is refused before torch has taken its seconds to load.
    import torch

    from physfeat.discovery.reporting import report
    from physfeat.discovery.study import study

    with torch.inference_mode(False):  # MINE needs gradients, whatever mode the caller is in
        return report(study(request))
