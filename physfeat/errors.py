"""The errors that physfeat raises on purpose."""


class PhysfeatError(ValueError):
    """Input that cannot be used. The message names the cause and the remedy."""


class UnitError(PhysfeatError):
    """A unit that is missing, unknown or ambiguous, or dimensions that do not agree."""
