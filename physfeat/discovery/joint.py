"""Several targets that share one set of groups."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from physfeat.discovery.request import MOST_GROUPS, Request
from physfeat.discovery.result import Discovery, JointDiscovery
from physfeat.groups.group import Group


def jointly(
    requests: Sequence[Request], discover: Callable[[Request], Discovery]
) -> JointDiscovery:
    """Start from the target that needs most groups, and ask what else each of the others needs."""
    alone = {request.target: discover(request) for request in requests}
    governed = [r for r in requests if alone[r.target].informative]
    governed.sort(key=lambda request: (-len(alone[request.target].groups), request.target))
    if not governed:
        return JointDiscovery(alone)
    found = {governed[0].target: alone[governed[0].target]}
    shared = found[governed[0].target].groups
    for request in governed[1:]:
        most = min(len(shared) + len(alone[request.target].groups), MOST_GROUPS)
        found[request.target] = discover(_sharing(request, shared, alone[request.target], most))
        shared = found[request.target].groups
    for request in governed:
        own = alone[request.target]
        if found[request.target].groups != shared:
            found[request.target] = discover(_sharing(request, shared, own, len(shared)))
        found[request.target] = replace(found[request.target], alternatives=own.alternatives)
    return JointDiscovery(alone | found)


def _sharing(request: Request, shared: tuple[Group, ...], alone: Discovery, most: int) -> Request:
    """The request with the shared groups kept, and with the sums that its own answer needed."""
    widened = request.with_sums_of([*shared, alone.scale, *alone.groups])
    borrowed = len(shared) - len(request.keep)
    return replace(widened, keep=shared, borrowed=borrowed, max_groups=most, critic="spline")
