"""The one step that every exporter shares: a law as safe names, assignments and a header."""

from collections.abc import Collection
from dataclasses import dataclass
from importlib.metadata import version
from math import isfinite
from typing import ClassVar

from physfeat.errors import PhysfeatError
from physfeat.exporting import names
from physfeat.exporting.steps import Step, Steps
from physfeat.exporting.vectors import vectors
from physfeat.groups.labels import text
from physfeat.groups.monomials import sum_name
from physfeat.laws.evaluate import NEAR_ZERO
from physfeat.laws.law import Constant, Law
from physfeat.laws.text import error_text
from physfeat.quantities.units import unit_text


@dataclass(frozen=True)
class Program:
    """A law ready to print in any language. Make one with `Program.of(law)`.

    Identifiers are ASCII, differ beyond case, are reserved in none of Python, C, C++ and
    Fortran, and never start with `pf_`, which is left to templates. Values are in SI.

    To match `Law.predict`, add 0.0 to each input (so that -0.0 counts as zero) and run `steps`.
    If the result is NaN, run them again with `NEAR_ZERO` for each input that is zero; that
    result stands if it is finite.
    """

    law: Law
    name: str  # for the function and the files; `name_mod` and `name_test` are free too
    inputs: dict[str, str]  # identifier -> column, in the order of the arguments
    fitted: dict[str, Constant]  # identifier -> constant, with its name and interval
    groups: dict[str, str]  # identifier -> the name of a group, as in `Law.ranges`
    steps: tuple[Step, ...]  # sums, groups, target/scale, then the target

    NEAR_ZERO: ClassVar[float] = NEAR_ZERO
    identifier = staticmethod(names.identifier)
    comment = staticmethod(names.comment)

    @classmethod
    def of(cls, law: Law, name: str | None = None, *, taken: Collection[str] = ()) -> "Program":
        """The program of a law. Its variables avoid the identifiers in `taken`."""
        if not isinstance(law, Law):
            raise PhysfeatError(
                f"This format exports a Law, not a {type(law).__name__}. Get one from fit_law."
            )
        if name is None:
            name = names.identifier(f"{names.identifier(law.target)} law", taken)
        elif name != (safe := names.identifier(str(name))):
            raise PhysfeatError(f"{name!r} cannot name a function in every language. Try {safe!r}.")
        fitted = {constant.name: constant for constant in law.constants}
        for label, constant in fitted.items():
            if not isfinite(constant.value):
                raise PhysfeatError(f"The constant {label!r} is not finite. Fit the law again.")
        built = Steps(law, {*taken, name, f"{name}_mod", f"{name}_test"})
        return cls(
            law,
            name,
            {safe: column for column, safe in built.inputs.items()},
            {safe: fitted[label] for label, safe in built.constants.items()},
            {safe: group for group, safe in built.groups.items()},
            tuple(built.steps),
        )

    @property
    def constants(self) -> dict[str, float]:
        """The fitted value of each constant, by its identifier."""
        return {safe: float(constant.value) for safe, constant in self.fitted.items()}

    @property
    def result(self) -> str:
        """The identifier of the target, which the last step assigns."""
        return self.steps[-1].name

    @property
    def header(self) -> list[str]:
        """The law, its units, range and error, as lines that are safe after a comment mark."""
        law, scaling = self.law, self.law.scaling
        # Python reads an encoding from the first two lines, so they hold none of the user's text.
        lines = [f"{self.name}: a law fitted by physfeat {version('physfeat')}.", ""]
        lines += [f"  {text(scaling.reduced.symbol)} = {text(law.form)}"]
        lines += [f"  {group!r}" for group in scaling.defined]
        lines += [f"  {name} = {sum_name(terms)}" for name, terms in scaling.named_sums.items()]
        lines += ["", "Arguments, in SI:" if self.inputs else "No arguments."]
        lines += [self._described(safe, column) for safe, column in self.inputs.items()]
        lines += ["Result, in SI:", self._described(self.result, law.target), ""]
        size = error_text(law, law.error.fitted)
        lines += [f"Fitted on {law.rows_used} rows. Root-mean-square error: {size}."]
        lines += ["Fitted range, which the code does not check:"] if law.ranges else []
        lines += [f"  {low:.6g} <= {n} <= {high:.6g}" for n, (low, high) in law.ranges.items()]
        return [safe for line in lines for safe in names.comment(line)]

    def vectors(self) -> list[tuple[tuple[float, ...], float]]:
        """Test rows as (arguments, result): across the fitted range, then zeros and negatives.

        A result may be NaN or infinite. Rows that rounding alone would fail are left out.
        """
        return vectors(self.law, list(self.inputs.values()))

    def _described(self, safe: str, name: str) -> str:
        column = self.law.columns[name]
        unit = "dimensionless" if column.si.dimensionless else unit_text(column.si)
        typed = f': "{name}"' if name != safe else ""
        declared = "" if column.constant is None else f", declared as {column.constant!r}"
        return f"  {safe} [{unit}]{typed}{declared}"
