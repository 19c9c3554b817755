"""From a table to its groups and law, printed as each becomes known."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import physfeat as pf
from physfeat.cli.terminal import progress, remark, say
from physfeat.errors import PhysfeatError

if TYPE_CHECKING:
    from physfeat import Discovery, Group, Law, Quantities


def analyse(
    table: Callable[[], "Quantities"],
    search: Mapping[str, Any],
    fit: Mapping[str, Any],
    *,
    as_json: bool,
    save: Path | None,
    report: Path | None,
    overwrite: bool,
    synthetic: bool = False,
) -> None:
    """Run `discover` with the arguments in `search`, then `fit_law` with those in `fit`."""
    stages = ["Reading", "Discovering", "Fitting", *["Reporting"] * bool(report)]
    show = (lambda text: None) if as_json else say
    with progress("Reading", stages):
        data = table()
    show(f"{data!r}\n")
    with progress("Discovering", stages):
        found = pf.discover(data, **search)
    show(f"{found!r}\n")
    law = None
    if not (obstacle := _obstacle(found)):
        with progress("Fitting", stages):
            law = pf.fit_law(data, found, **fit)
    show(f"No law is fitted: {obstacle}." if law is None else repr(law))

    if save and law is not None:
        law.save(save, overwrite=overwrite)
        remark(f"Wrote {save}")
    if report:
        with progress("Reporting", stages):
            from physfeat.report.page import write_report

            write_report(report, data, found, law, overwrite=overwrite)
        remark(f"Wrote {report}")
    if as_json:
        say(json.dumps({"synthetic": synthetic, **_record(data, found, law)}, allow_nan=False))
    if save and law is None:
        raise PhysfeatError(f"{str(save)!r} was not written, as there is no law: {obstacle}.")


def _obstacle(found: "Discovery") -> str | None:
    if not found.informative:
        return f"no scaling predicts {found.target!r} better than a constant"
    if found.governs_spread:
        return f"the groups govern only the scatter of {found.target!r}, not its mean"
    return None


def _record(data: "Quantities", found: "Discovery", law: "Law | None") -> dict[str, Any]:
    """The answer in brief, then both results in full, as a saved file holds them."""
    from physfeat.groups.labels import text
    from physfeat.storage.records import encode

    def brief(group: "Group") -> dict[str, Any]:
        return {"text": group.text, **encode(group, pf.Group)}

    return {
        "target": found.target,
        "informative": bool(found.informative),
        "governs_spread": bool(found.governs_spread),
        "no_law": _obstacle(found),
        "notes": list(found.notes),
        "scale": brief(found.scale) if found.informative else None,
        "groups": [brief(group) for group in found.groups if found.informative],
        "formula": None if law is None else f"{found.target} = {text(law.expr)}",
        "receipt": data.receipt.to_dict("records"),
        "discovery": encode(found, pf.Discovery),
        "law": encode(law, pf.Law | None),
    }
