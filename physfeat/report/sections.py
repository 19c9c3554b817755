"""The sections of the report, each as a run of HTML elements."""

from collections.abc import Iterator
from fractions import Fraction

import sympy as sp

from physfeat.discovery.findings import Exponent
from physfeat.discovery.result import Answer, Discovery
from physfeat.discovery.summary import percent
from physfeat.groups.group import Group
from physfeat.groups.labels import label, latex, text
from physfeat.groups.monomials import sum_name
from physfeat.groups.scaling import Scaling
from physfeat.laws.law import Law
from physfeat.laws.text import as_latex, digits, error_text, rounded
from physfeat.quantities.fingerprint import fingerprint
from physfeat.quantities.table import Quantities
from physfeat.quantities.units import unit_text
from physfeat.report import plots
from physfeat.report.diagnostics import FREE
from physfeat.report.markup import Markup, formula, join, listed, picture, table, tag
from physfeat.report.notation import definition, display

Section = Iterator[Markup]


def answer(data: Quantities, found: Discovery, law: Law | None) -> Section:
    """The claim, what to beware of, and the collapse."""
    if found.informative:
        yield _scaling(found)
        evidence = found.evidence
        yield tag(
            "p",
            f"This scaling predicts held-out {evidence.held_out} with an error of ",
            tag("strong", percent(evidence.groups.relative)),
            f". A plain power law has {percent(evidence.power_law.relative)}, "
            f"and a constant {percent(evidence.constant.relative)}.",
        )
    else:
        verdict = f"No law: no scaling predicts {found.target} better than a constant."
        yield tag("div", tag("p", verdict), class_="claim")
    if cautions := [tag("li", words) for words in _cautions(data, found)]:
        yield tag("ul", *cautions, class_="caution")
    caption = "The rows as given (left) and scaled (right)."
    caption = caption if found.informative else "The rows as given."
    shown = found.groups if found.informative else ()
    if len(shown) > 1:
        caption += " Colour shows the second group."
        caption += " Each curve is the law at one value of it." if law else ""
    if len(shown) > 2:
        caption += " The other groups are not shown, and account for some of the scatter."
    yield picture(plots.collapse(data, found, law), caption)
    if len(shown) > 1:
        caption = "Where the rows lie in the plane of two groups. Empty parts are untested."
        yield picture(plots.plane(data, found, law), caption)


def _scaling(found: Discovery) -> Markup:
    if found.groups:
        unknown = sp.Function("F")(*(group.symbol for group in found.groups))
        return _claim(_math(sp.Eq(found.reduced.symbol, unknown, evaluate=False)), found)
    shown, powers = found.familiar
    factors = (
        group.symbol ** sp.Rational(p) for group, p in zip(shown.groups, powers, strict=True)
    )
    right = sp.Mul(sp.Symbol("constant"), *factors)
    return _claim(_math(sp.Eq(shown.reduced.symbol, right, evaluate=False)), shown)


def _cautions(data: Quantities, found: Discovery) -> Iterator[str]:
    if found.governs_spread:
        yield (
            f"Only the scatter of {found.target} depends on the groups. The scaling and its errors "
            "are those of that scatter; the plots show the rows themselves."
        )
    if found.informative and (ties := sum(each.tied for each in found.alternatives)):
        yield f"The data do not choose between this answer and {ties} of the alternatives below."
    if found.informative and (vary := sorted({e.vary for e in found.raw if e.vary})):
        yield f"These rows cannot fix every exponent. To fix the rest, vary {', '.join(vary)}."
    if not found.columns.keys() <= data.columns.keys() or (
        fingerprint(data, found.columns) != found.data_hash
    ):
        yield "The plots and the units show another table than the one that was searched."
    yield from found.notes


def closure(data: Quantities, found: Scaling, law: Law) -> Section:
    """The law, its constants, range and errors, and the competing fits."""
    error, count = law.error, digits(law)
    yield tag("h2", "The law")
    yield _claim(_math(rounded(law)), law.scaling)
    before = {group.name: group for group in found.defined}
    if reused := [g for g in law.scaling.defined if before.get(g.name, g) != g]:
        names = listed((_name(str(group.name)) for group in reused), " and ")
        note = join("The law defines ", names, " differently from the rest of this report.")
        yield tag("ul", tag("li", note), class_="caution")
    held_out = error.held_out is not None and error_text(law, error.held_out)
    yield tag(
        "p",
        "Its rms error is ",
        tag("strong", error_text(law, error.fitted)),
        f" on the fitted rows, where the best constant has {error_text(law, error.constant)}.",
        f" On held-out cases it is {held_out}." if held_out else "",
    )
    facts = {
        "Fitted range": [
            join(f"{low:.4g} ≤ ", _name(name), f" ≤ {high:.4g}")
            for name, (low, high) in law.ranges.items()
        ],
        "Constants, with 95% intervals": [
            join(f"{c.value:.{count}g} ± {(c.high - c.low) / 2:.2g}") for c in law.constants
        ],
    }
    for name, parts in facts.items():
        if parts:
            yield tag("p", f"{name}: ", *(tag("span", part) for part in parts), class_="facts")
    sources = (tag("pre", source) for source in (text(rounded(law)), as_latex(law)))
    yield tag("details", tag("summary", "As text and LaTeX"), *sources)
    caption = "The rows less the law. A trend, or cases that lie apart, is what the law misses."
    yield picture(plots.residuals(data, law), caption)
    if len(law.front) > 1:
        yield tag("h3", "Shorter and longer fits")
        caption = "Error against size. law.choose(number) gives another fit."
        yield picture(plots.front(law), caption)
        head = ["Fit", "Constants", "Error", "Held out", "Law"]
        yield table(head, (_fit(i, fit, law) for i, fit in enumerate(law.front)), law.pick)


def _fit(index: int, fit: Law, law: Law) -> list[str]:
    shown = {(group.name, group) for group in law.scaling.defined}
    own = [_group(group) for group in fit.scaling.defined if (group.name, group) not in shown]
    held_out = "" if fit.error.held_out is None else error_text(fit, fit.error.held_out)
    written = listed([_math(rounded(fit)), *own], ", ")
    return [
        str(index),
        str(len(fit.constants)),
        error_text(fit, fit.error.fitted),
        held_out,
        written,
    ]


def evidence(found: Discovery) -> Section:
    """The errors beside plain models, the exponents, and what each group contributes."""
    measured, unit = found.evidence, unit_text(found.columns[found.target].si)
    yield tag("h2", "Evidence for the groups" if found.informative else "Evidence")
    yield tag(
        "p",
        f"Root-mean-square errors in {found.target} on held-out {measured.held_out}. Each curve "
        "was refitted without them",
        ", but the search for exponents saw them." if found.informative else ".",
        f" They leave out {measured.wild_rows:,} wild rows." if measured.wild_rows else "",
    )
    models = {
        "A free curve in these groups": measured.groups,
        "A plain power law of the inputs": measured.power_law,
        "A constant": measured.constant,
        "Estimated floor for these groups": measured.floor,
    }
    if not found.informative:
        models = {name: misfit for name, misfit in models.items() if "groups" not in name}
    rows = ([name, percent(m.relative), f"{m.absolute:.3g}"] for name, m in models.items())
    head = ["Model", "Relative", "Absolute" if unit == "1" else f"In {unit}"]
    yield table(head, rows, 0 if found.informative else None)
    if not found.informative:
        return
    if shown := [e for e in found.raw if e.is_telling]:
        yield tag("h3", "Exponents")
        if any(e.status in FREE for e in shown):
            yield picture(plots.exponents(found), "The exponents before and after rounding.")
        else:
            yield tag("p", "No exponent was left to fit: the units, and any pins, set them all.")
        numbers = table(["In", "Input", "Rounded", "Before rounding"], map(_exponent, shown))
        yield tag("details", tag("summary", "As a table"), numbers)
    if found.unused:
        yield tag("p", "Not needed: ", listed(map(_name, found.unused)), ".")
    if len(found.information) > 1:
        yield tag("h3", "What each group contributes")
        rows = ([_name(s.group), f"{s.nats:.2f}", f"{s.share:.0%}"] for s in found.information)
        yield table(["Group", "Information [nats]", "Share"], rows)
    if len(found.regimes) > 1:
        yield tag("h3", "Regimes")
        names = list(found.regimes[0].ranges)
        rows = (
            [
                listed(map(_name, regime.groups)) or "none",
                f"{regime.share:.0%}",
                *("{:.3g} to {:.3g}".format(*regime.ranges[name]) for name in names),
            ]
            for regime in found.regimes
        )
        yield table(["Groups that matter", "Rows", *map(_name, names)], rows)


def _exponent(e: Exponent) -> list[str]:
    raw = f"{e.raw:.3f} ± {e.margin:.2g}" if e.status == "fitted" else e.status
    return [
        "the scale" if e.part == "scale" else _name(e.part),
        _name(e.input),
        str(Fraction(e.rounded).limit_denominator(3600)),
        f"{raw}: vary {e.vary}" if e.vary else raw,
    ]


def alternatives(found: Discovery) -> Section:
    """The ranking, with the user's own scalings."""
    if not (found.informative and (found.alternatives or found.compared)):
        return

    def row(mark: str, each: Answer) -> list[str]:
        groups = r",\ ".join(definition(group.named(None)) for group in each.groups)
        scale = definition(each.scale.named(None)) if each.scale.exponents or not groups else ""
        math = scale + (rf"\ F\left({groups}\right)" if groups else "")
        spoken = ", ".join(group.text for group in each.groups)
        written = formula(math, each.scale.text + (f" * F({spoken})" if groups else ""))
        lag = "best" if each is found else f"{each.behind:.1f}" + " (tie)" * each.tied
        return [mark, percent(each.error), f"{each.complexity:.0f}", lag, written]

    yield tag("h2", "Alternatives")
    yield tag(
        "p",
        "Answers are ranked by error and complexity together. The error is that of a free curve "
        "on the rows searched. The lag is how far an answer is behind the best: a lag of 3 nats "
        "is odds of 20 to 1.",
    )
    rows = [row("", found), *(row(str(i), each) for i, each in enumerate(found.alternatives))]
    rows += [row("yours", each) for each in found.compared]
    head = ["", "Error", "Complexity", "Lag", join(_name(found.target), " scales as")]
    yield table(head, rows, 0)
    yield picture(plots.front(found), "Error against complexity, numbered as in the table.")


def inputs(data: Quantities, found: Discovery, law: Law | None) -> Section:
    """The rows that were used and left out, and the unit receipt."""
    yield tag("h2", "Rows")
    measured = found.evidence
    sampled = f", on a sample of {measured.rows:,}" if measured.rows < found.rows_used else ""
    yield tag(
        "p",
        f"The search used {found.rows_used:,} rows{sampled}. Allowing for errors that neighbours "
        f"share, they are worth {measured.independent_rows:,.0f} independent ones.",
        f" The law was fitted to {law.rows_used:,} rows." if law else "",
    )
    steps = {"the search": found.rows_left_out, "the fit": law.rows_left_out if law else {}}
    rows = [[step, f"{n:,}", why] for step, lost in steps.items() for why, n in lost.items()]
    yield table(["Left out of", "Rows", "Reason"], rows) or tag("p", "No row was left out.")
    yield tag("h2", "Units")
    yield tag("p", "How each column was read. Every result above rests on this, so check it.")
    receipt = data.receipt
    head = [name[0].upper() + name[1:] for name in receipt.columns]
    yield table(head, receipt.to_numpy().tolist())


def training(found: Discovery) -> Section:
    """The history of the continuous search, if it took any steps."""
    if found.informative and len(found.history.bound) > 1:
        yield tag("h2", "Training")
        caption = (
            f"The continuous search, with the {found.history.critic} critic. Its exponents are "
            "then rounded and ranked with the sparse candidates, so the answer may differ."
        )
        yield picture(plots.history(found), caption)


def _claim(equation: Markup, scaling: Scaling) -> Markup:
    sums = (
        formula(f"{label(name)} = {sum_name(terms, latex)}", f"{name} = {sum_name(terms)}")
        for name, terms in scaling.named_sums.items()
    )
    where = (tag("span", part) for part in (*map(_group, scaling.defined), *sums))
    return tag("div", tag("p", equation), tag("p", *where), class_="claim")


def _group(group: Group) -> Markup:
    return formula(definition(group), repr(group))


def _name(name: str) -> Markup:
    return formula(label(name), name)


def _math(equation: sp.Eq) -> Markup:
    return formula(display(latex(equation)), text(equation))
