"""Whether a formula can be trusted everywhere in the range of its groups."""

from collections.abc import Mapping

import numpy as np
import sympy as sp

from physfeat.laws.evaluate import Array, evaluate

# Points of a law's range on which it must be finite.
PROBES = 4096
# A divisor that falls to this share of its least value on the rows is as bad as a pole.
NEAR_POLE = 0.03


def is_regular(
    form: sp.Expr,
    constants: Mapping[str, float],
    scale: Array,
    groups: Mapping[str, Array],
    sign: int,
) -> bool:
    """Whether a formula is finite and free of poles over its range, and gives the target `sign`."""
    shares = np.random.default_rng(0).random((PROBES, len(groups)))
    shares[: PROBES // 2] = np.clip(2 * shares[: PROBES // 2] - 0.5, 0, 1)  # faces and corners
    rows, probes = {**constants, **groups}, {**constants, **groups}
    for (name, values), share in zip(groups.items(), shares.T, strict=True):
        low, high = values.min(), values.max()
        probes[name] = low * (high / low) ** share if low * high > 0 else low + (high - low) * share
    for power in form.atoms(sp.Pow):
        # Dividing by a group is no fault: if it passes zero, that pole is the table's own.
        if power.base.has(sp.Add, sp.log, sp.sin, sp.cos) and np.any(evaluate(power.exp, rows) < 0):
            divisor, least = evaluate(power.base, probes), np.abs(evaluate(power.base, rows)).min()
            if np.ptp(np.sign(divisor)) == 2 or np.abs(divisor).min() < NEAR_POLE * least:
                return False
    result = evaluate(form, probes)
    wanted = np.unique(sign * np.sign(scale)).mean().round()  # none if the scale has both signs
    return bool((np.isfinite(result) & (result * wanted >= 0)).all())
