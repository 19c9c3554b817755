"""A discovery as plain text."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING

from physfeat.discovery.findings import LARGEST_DENOMINATOR, Exponent
from physfeat.groups.labels import printable
from physfeat.quantities.units import unit_text

if TYPE_CHECKING:
    from physfeat.discovery.result import Answer, Discovery

# Alternatives shown; the rest are in `Discovery.alternatives`.
SHOWN = 4


def summary(found: "Discovery") -> str:
    """The answer, its evidence, its exponents and its rivals."""
    sections = [_claim(found), map(printable, found.notes), _evidence(found)]
    if found.informative:
        sections += [_exponents(found), _information(found), _ranking(found)]
    sections.append(_rows(found))
    return "\n\n".join(filter(None, ("\n".join(section) for section in sections)))


def _table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ("  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def _claim(found: "Discovery") -> Iterator[str]:
    target = printable(found.target)
    if not found.informative:
        yield f"No law: no scaling of the inputs predicts {target} better than a constant."
        return
    if found.governs_spread:
        yield f"The groups govern only the scatter of {target}. What follows is about that scatter."
    shown, powers = found.familiar
    right = f"F({', '.join(printable(str(g.name)) for g in found.groups)})"
    if not found.groups:
        factors = (_power(str(g.name), p) for g, p in zip(shown.groups, powers, strict=True))
        right = " ".join(["constant", *factors]) if powers else "constant"
    yield f"{printable(str(shown.name))} = {right}"
    yield from (f"  {group!r}" for group in (shown.reduced, *shown.groups) if group.has_own_name)


def _power(name: str, power: Fraction) -> str:
    return f"* {printable(name)}" + ("" if power == 1 else f"^({power})")


def _evidence(found: "Discovery") -> Iterator[str]:
    evidence, unit = found.evidence, unit_text(found.columns[found.target].si)
    seen = "; the search for exponents saw these rows" * evidence.search_saw_held_out
    yield f"Error on held-out {evidence.held_out} (rms{seen})"
    models = {"a plain power law": evidence.power_law, "a constant": evidence.constant}
    if found.informative:
        models = {
            "these groups": evidence.groups,
            **models,
            "floor for these groups": evidence.floor,
        }
    unit = "" if unit == "1" else unit
    yield from _table(
        [(name, percent(m.relative), f"{m.absolute:.3g} {unit}") for name, m in models.items()]
    )


def percent(share: float) -> str:
    """A share as a percentage with two or three digits."""
    return f"{100 * share:.2g}%" if share < 0.1 else f"{100 * share:.0f}%"


def _exponents(found: "Discovery") -> Iterator[str]:
    def raw(e: Exponent) -> str:
        interval = f"{e.raw:.3f} +/- {e.margin:.2g}" if e.margin else ""
        status = f"not identifiable: vary {printable(e.vary)}" if e.vary else e.status
        return interval if e.status == "fitted" else ", ".join(filter(None, [interval, status]))

    rows = [
        (
            printable(e.part),
            printable(e.input),
            str(Fraction(e.rounded).limit_denominator(LARGEST_DENOMINATOR)),
            raw(e),
        )
        for e in found.raw
        if e.is_telling
    ]
    if rows:
        yield "Exponents, rounded and raw (95% intervals)"
        yield from _table(rows)
    if found.unused:
        yield f"Not needed: {', '.join(map(printable, found.unused))}"


def _information(found: "Discovery") -> Iterator[str]:
    if found.information:
        yield "Information in each group"
        yield from _table(
            [
                (printable(s.group), f"{s.nats:.2f} nats", f"{s.share:.0%}")
                for s in found.information
            ]
        )
    if len(found.regimes) > 1:
        yield "Regimes: the groups that matter, and where"
        yield from _table(
            [
                (
                    printable(", ".join(regime.groups) or "none"),
                    f"{regime.share:.0%} of rows",
                    *(
                        f"{printable(n)} {low:.3g} to {high:.3g}"
                        for n, (low, high) in regime.ranges.items()
                    ),
                )
                for regime in found.regimes
            ]
        )


def _ranking(found: "Discovery") -> Iterator[str]:
    def row(mark: str, answer: "Answer") -> tuple[str, ...]:
        groups = ", ".join(group.text for group in answer.groups)
        behind = "best" if answer is found else f"{answer.behind:.1f}" + " (tie)" * answer.tied
        formula = answer.scale.text + (f" * F({groups})" if groups else "")
        return mark, percent(answer.error), f"{answer.complexity:.0f}", behind, formula

    rows = [row("*", found), *(row(str(i), a) for i, a in enumerate(found.alternatives[:SHOWN]))]
    rows += [row("yours", answer) for answer in found.compared]
    if len(rows) > 1:
        yield "Ranking (complexity and lag in nats)"
        yield from _table([("", "error", "complexity", "lag", printable(found.target)), *rows])


def _rows(found: "Discovery") -> Iterator[str]:
    evidence = found.evidence
    sampled = f", {evidence.rows:,} of them searched" if evidence.rows < found.rows_used else ""
    worth = f", worth {evidence.independent_rows:,.0f} independent ones" * found.informative
    yield f"{found.rows_used:,} rows used{sampled}{worth}."
    for reason, count in found.rows_left_out.items():
        yield f"{count:,} left out: {printable(reason)}."
