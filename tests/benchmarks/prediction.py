"""`predict` on a dataframe, beside the same formula written in numpy on bare arrays."""

import numpy as np
from gauges import duration, timed
from generated import WALL

import physfeat as pf


def log_law(y, dudy_w, nu):
    u_tau = np.sqrt(nu * dudy_w)
    return u_tau * (4.27 + 2.6 * np.log(y * u_tau / nu))


def blend(y, dudy_w, nu):
    u_tau = np.sqrt(nu * dudy_w)
    y_plus = y * u_tau / nu
    return u_tau * 1.01 * y_plus / (1 + 0.0062 * y_plus**2) ** 0.437


def rows(options):
    groups = tuple(map(pf.Group, WALL.groups))
    for formula in (log_law, blend)[: 1 if options.quick else None]:
        frame = WALL.frame(500, seed=options.seed)[["y", "dudy_w", "nu"]]
        data = WALL.declare(frame.assign(out=formula(**frame)))
        law = pf.fit_law(data, pf.Scaling("out", pf.Group(WALL.scale), groups))
        for count in (100, 10_000, 1_000_000, 10_000_000)[: 1 if options.quick else None]:
            frame = WALL.frame(count, seed=options.seed)[["y", "dudy_w", "nu"]]
            arrays = {name: frame[name].to_numpy().copy() for name in frame}
            (expected, theirs), (predicted, ours) = (
                timed(formula, **arrays),
                timed(law.predict, frame),
            )
            np.testing.assert_allclose(predicted.pint.magnitude, expected, rtol=1e-8)
            yield {
                "Law": formula.__name__.replace("_", " "),
                "Rows": f"{count:,}",
                "`predict`": duration(ours),
                "`values`": duration(timed(law.values, arrays)[1]),
                "numpy": duration(theirs),
                "`predict` / numpy": f"{ours / theirs:.2f}",
            }
