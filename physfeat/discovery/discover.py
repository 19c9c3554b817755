"""`discover`: from a table with units to the scale and groups that govern a target."""

import numpy as np

from physfeat.discovery.result import Discovery
from physfeat.discovery.rows import choose_rows
from physfeat.discovery.sample import Sample
from physfeat.discovery.search import Search
from physfeat.discovery.space import Space
from physfeat.groups.dimensions import Dimensions, dimension
from physfeat.groups.group import Group
from physfeat.groups.scaling import Scaling
from physfeat.groups.textbook import textbook

DEBUG = []


def discover(data, target, *, inputs=None, cases=None, scale=None, keep=(), critic="spline", seed=0):
    inputs = inputs or [n for n in data.units if n != target]
    rows = choose_rows(data, target, inputs, cases, np.ones(len(data.frame)), seed)
    dims = Dimensions.of({n: data.units[n] for n in rows.inputs})
    signed = tuple(i for i, v in enumerate(rows.inputs.values()) if v.min() < 0)
    space = Space(dims, dimension(data.units[target]), scale and dims.vector(Group(scale)), (), signed)
    search = Search(Sample.of(rows, "cpu"), space, seed, 3)
    ranked = search.run()
    DEBUG[:] = [search, ranked]
    forms = [
        textbook(Scaling(target, dims.group(s.candidate.scale), tuple(map(dims.group, s.candidate.groups)), inputs=tuple(inputs), cases=cases), data.units, pinned_scale=bool(scale), signed=[dims.names[i] for i in signed])
        for s in ranked[:8]
    ]
    return Discovery(**vars(forms[0]), alternatives=tuple(forms[1:]))
