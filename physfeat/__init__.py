"""From a table with units to dimensionless groups and a closure law."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from physfeat.errors import PhysfeatError, UnitError

if TYPE_CHECKING:
    from physfeat.discovery.discover import discover
    from physfeat.discovery.result import Answer, Discovery, JointDiscovery
    from physfeat.exporting.program import Program
    from physfeat.exporting.registry import export
    from physfeat.groups.group import Group
    from physfeat.groups.scaling import Scaling
    from physfeat.laws.estimator import SparsePolynomial
    from physfeat.laws.fit import fit_law
    from physfeat.laws.law import Law
    from physfeat.loading import load
    from physfeat.quantities.declare import declare
    from physfeat.quantities.read import read
    from physfeat.quantities.table import Quantities
    from physfeat.transformer import GroupTransformer

# Loaded on first use: torch and scikit-learn take seconds to import.
_HOMES = {
    "Answer": "discovery.result",
    "Discovery": "discovery.result",
    "Group": "groups.group",
    "GroupTransformer": "transformer",
    "JointDiscovery": "discovery.result",
    "Law": "laws.law",
    "Program": "exporting.program",
    "Quantities": "quantities.table",
    "Scaling": "groups.scaling",
    "SparsePolynomial": "laws.estimator",
    "declare": "quantities.declare",
    "discover": "discovery.discover",
    "export": "exporting.registry",
    "fit_law": "laws.fit",
    "load": "loading",
    "read": "quantities.read",
}

__all__ = [
    "Answer",
    "Discovery",
    "Group",
    "GroupTransformer",
    "JointDiscovery",
    "Law",
    "PhysfeatError",
    "Program",
    "Quantities",
    "Scaling",
    "SparsePolynomial",
    "UnitError",
    "declare",
    "discover",
    "export",
    "fit_law",
    "load",
    "read",
]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'physfeat' has no attribute {name!r}")
    return getattr(import_module(f"physfeat.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
