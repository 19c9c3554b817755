import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import sympy as sp
from exporting.example_laws import build, hostile_laws, log_law, random_law, special_laws

import physfeat as pf
from physfeat.laws.law import Error
from physfeat.quantities.column import Column

PDFLATEX = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape"]


def body(law):
    (text,) = pf.export(law, "latex").values()
    return "\n".join(line for line in text.splitlines() if not line.startswith("%"))


def in_unit(unit):
    law = log_law()
    columns = {**law.columns, "u": Column.of(unit)}
    return replace(law, columns=columns, error=Error(False, 2.04e-7, 1.0, 3.04e-7))


def test_holds_the_law_its_groups_range_and_intervals():
    text = body(log_law())
    assert r"u^{+} &= c_{0} + c_{1}\,\ln{\left(y^{+} \right)}" in text
    assert r"&= 4.27 + 2.6" in text
    assert r"y^{+} &= y\,\sqrt{" in text
    assert r"$0.2 \le y^{+} \le 5$" in text
    assert r"$c_{0}$ & $4.27$ & $[4.18,\ 4.36]$" in text


def test_an_absolute_error_carries_its_unit():
    assert r"$2.1 \times 10^{-7}\mathrm{\,m^{2}/s}$" in body(in_unit("m^2/s"))


def test_an_unbounded_interval_is_said_so():
    law = log_law()
    constants = (replace(law.constants[0], low=-np.inf, high=np.inf), law.constants[1])
    assert "not determined" in body(replace(law, constants=constants))


@pytest.mark.parametrize("noise", [1e-2, 1e-7])
def test_printed_constants_meet_the_printed_error(noise):
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 3, 200)
    y = (1234.56789 - 987.654321 * x + 321.987654 * x**2) * (1 + noise * rng.normal(size=200))
    data = pf.declare(pd.DataFrame({"x": x, "y": y}), {"x": "-", "y": "-"})
    law = pf.fit_law(data, pf.Scaling("y", pf.Group({}), (pf.Group({"x": 1}, "x"),)), max_terms=3)
    text = re.sub(r" \\times 10\^\{(.*?)\}", r"e\1", body(law))
    printed = map(float, re.findall(r"\$ & \$(\S+)\$ &", text))
    constants = tuple(replace(c, value=v) for c, v in zip(law.constants, printed, strict=True))
    misfit = replace(law, constants=constants).values({"x": x}) - y
    stated = float(re.search(r" is \$([0-9.e-]+)", text)[1])
    assert np.sqrt(np.mean((100 * misfit / y if law.error.relative else misfit) ** 2)) <= stated


def test_everything_compiles_and_names_stay_text(run, tmp_path):
    laws = [*special_laws(), *hostile_laws(), *map(random_law, range(20))]
    laws += [in_unit("W/(m^2 K)"), in_unit("m^(1/3)/s")]
    lines = [r"\documentclass{article}\usepackage{amsmath}\begin{document}"]
    for i, law in enumerate(laws):
        pf.export(law, "latex", name=f"law{i}", to=tmp_path)
        lines.append(rf"\input{{law{i}}}\clearpage")
    (tmp_path / "x.tex").write_text(r"\errmessage{a column name was run}")
    (tmp_path / "paper.tex").write_text("\n".join([*lines, r"\end{document}"]))
    assert b"Missing character" not in run(*PDFLATEX, "paper.tex").stdout


def test_a_long_sum_is_broken_to_fit_the_page(run, tmp_path):
    law = special_laws()[-1]
    terms = [term for term in law.form.args if term.has(*(c.symbol for c in law.constants[:14]))]
    law = replace(law, form=sum(terms))
    pf.export(law, "latex", to=tmp_path, document=True)
    assert b"Overfull \\hbox" not in run(*PDFLATEX, "u_law.tex").stdout


def test_only_sums_with_names_of_their_own_are_defined():
    c, speed, wall, far = sp.symbols("c0 U T_w T_inf")
    scale = pf.Group(speed * abs(speed) * (wall - far))
    text = body(build(c, [], {"c0": 2.0}, scale))
    assert r"\left(T_{w} - T_{\infty}\right)" in text
    assert r"\left|U\right|" in text
    assert text.partition("where")[2].count("&=") == 1
    named = build(c, [], {"c0": 2.0}, pf.Group({"dT": 1}, sums={"dT": {"T_w": 1, "T_inf": -1}}))
    assert r"\mathrm{dT} &= T_{w} - T_{\infty}" in body(named)
    assert "//   dT = T_w - T_inf" in pf.export(named, "c")["u_law.c"]


def test_a_law_from_celsius_says_that_temperatures_are_absolute():
    assert "absolute" in body(in_unit("degC"))
    assert "absolute" not in body(in_unit("m/s"))


def test_a_constant_in_the_thousands_is_written_out():
    assert "$c_{0}$ & $2000$ &" in body(build(sp.Symbol("c0"), [], {"c0": 2000.0}))
