"""Short formulas in the groups: terms, their selection, and the fitted law."""
