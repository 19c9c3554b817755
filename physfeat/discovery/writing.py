"""Writing a candidate as a scaling in textbook form."""

from dataclasses import replace
from fractions import Fraction
from functools import partial

import numpy as np

from physfeat.discovery.rows import is_zero
from physfeat.discovery.separation import separated
from physfeat.discovery.space import Candidate
from physfeat.discovery.study import Study
from physfeat.groups.group import Group
from physfeat.groups.monomials import magnitude_of
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import textbook


class Writer:
    """Gives the candidates of one study their familiar forms and names."""

    def __init__(self, study: Study) -> None:
        self.study, self.request = study, study.request
        names = study.search.space.dimensions.names
        self.signed = [names[i] for i in study.search.space.signed]
        # A scale should neither vanish, nor vary within a case.
        sums = (name for name in study.sums if is_zero(study.rows.inputs[name]).any())
        self.vanishing = {*study.rows.vanishing, *sums}
        self.swept = [name for name in names if self._is_swept(name)]

    def _is_swept(self, name: str) -> bool:
        values, case = self.study.rows.inputs[name], self.study.rows.case
        if self.request.cases is None or case is None:
            return False
        first = values[np.unique(case, return_index=True)[1]]
        return not np.allclose(values, first[case], rtol=1e-6, atol=0)

    def best(self, candidate: Candidate) -> Scaling:
        """The form to report. Groups that have no name are mixed if the law separates then."""
        scaling = self.familiar(candidate)
        named = [g for g in scaling.groups if g.has_own_name and not str(g.name).startswith("Pi_")]
        if named or self.request.keep:
            return scaling
        if found := separated(self.study.search, self.candidate(scaling)):
            return self.familiar(found[0], fixed_basis=True, pinned_scale=found[1])
        return scaling

    def familiar(
        self, candidate: Candidate, fixed_basis: bool = False, pinned_scale: bool = False
    ) -> Scaling:
        """A candidate under the user's pins and the catalogue's forms."""
        request, kept = self.request, self.request.keep
        scale = self.study.group(candidate.scale) if request.scale is None else request.scale
        groups = (*kept, *map(self.study.group, candidate.groups[len(kept) :]))
        return self.named(
            scale, groups, len(kept), pinned_scale or request.scale is not None, fixed_basis
        )

    def named(
        self,
        scale: Group,
        groups: tuple[Group, ...],
        kept: int,
        pinned_scale: bool,
        fixed_basis: bool = False,
    ) -> Scaling:
        """A scale and groups in textbook form, of which the first `kept` stay as they are."""
        request, columns = self.request, self.study.columns
        rewrite = partial(
            textbook,
            Scaling(request.target, scale, groups, inputs=request.inputs, cases=request.cases),
            {name: column.si for name, column in columns.items()},
            given={name: column.given for name, column in columns.items()},
            pinned_scale=pinned_scale,
            kept=kept,
            fixed_basis=fixed_basis,
            signed=self.signed,
        )
        scaling = rewrite(swept={*self.vanishing, *self.swept})
        if scaling.scale.exponents.keys().isdisjoint(self.swept):
            return scaling
        return rewrite(swept=self.vanishing)  # no scale is steady within a case: keep it familiar

    def candidate(self, scaling: Scaling) -> Candidate:
        """A scaling's exponents."""
        vector = self.study.search.space.dimensions.vector
        return Candidate(vector(scaling.scale), tuple(map(vector, scaling.groups)))

    def with_sign(self, scaling: Scaling) -> Scaling:
        """The scale with the target's own sign, as `U*|U|` for a drag, where no group gives it."""
        sample, scale = self.study.search.sample, scaling.scale
        if not sample.sign_is_known or self.request.scale is not None:
            return scaling
        exponents, sums, absolute = dict(scale.exponents), dict(scale.sums), set(scale.absolute)
        for name, wanted in zip(self.study.rows.inputs, sample.odd, strict=True):
            values, power = self.study.rows.inputs[name], exponents.get(name, Fraction(0))
            in_group = any(name in group.exponents for group in scaling.groups)
            has = power % 2 == 1 and name not in absolute
            if in_group or has == wanted or not values.min() < 0 < values.max():
                continue
            if has:
                absolute.add(name)
                continue
            size = magnitude_of(name)
            exponents |= {name: Fraction(1), size: power - 1}
            sums |= {**self.study.sums, **self.request.data.sums}
            sums[size] = sums.get(name, {name: 1})
            absolute = absolute - {name} | {size}
        return replace(scaling, scale=Group(exponents, None, sums, frozenset(absolute)))
