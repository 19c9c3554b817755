import shutil
import subprocess

import pytest
import sympy as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.mathtext import MathTextParser

from physfeat.groups.group import Group
from physfeat.groups.labels import label, latex, text
from physfeat.groups.scaling import Scaling

LABELS = {
    "y+": "y^{+}",
    "y*": "y^{*}",
    "u_rms+": r"u_{\mathrm{rms}}^{+}",
    "dudy_w": r"\mathrm{dudy}_{w}",
    "rho": r"\rho",
    "ρ": r"\rho",
    "lambda": r"\lambda",
    "Re": r"\mathrm{Re}",
    "Nu": r"\mathrm{Nu}",
    "Re_tau": r"\mathrm{Re}_{\tau}",
    "Pi_1": r"\Pi_{1}",
    "r0": "r_{0}",
    "T_inf": r"T_{\infty}",
    "du/dy": "du/dy",
    "U:0": r"\mathrm{U{:}0}",
    "T_w - T_inf": r"T_{w} - T_{\infty}",
    "a + 2*rho": r"a + 2\,\rho",
    "wall gap": r"\mathrm{wall\ gap}",
}
AWKWARD = [
    *LABELS,
    *map(chr, range(128)),
    *(r"\input{x}", "$x$", "</script>", 'a"b', "50%", "^^5cinput", "a__b", "_", "u''", "a/b/c"),
    *("", "ΔT", "°C", "température", "速度", "x²", "Α", "ϵ", "T_w - T_inf", "1e5", "y+_1", "∂u/∂y"),
]


def formulas(name):
    x = sp.Symbol(name)
    group = Group({name: 2, "nu": "-1/2", "k": "2/5"}, name + "+")
    scaling = Scaling("u", Group({name: "1/3"}, absolute=frozenset([name])), (group,), "u+")
    law = sp.Eq(x, 1.5e-7 * x**2 * sp.log(x) / sp.sqrt(1 + x) + sp.Abs(x) ** 0.3 * sp.exp(-x))
    return [label(name), latex(law), scaling._repr_latex_()[1:-1]]


@pytest.mark.parametrize("name", LABELS)
def test_labels(name):
    assert label(name) == LABELS[name]


def test_matplotlib_reads_every_label_and_formula():
    parser = MathTextParser("path")
    for name in AWKWARD:
        for formula in formulas(name) if len(name) != 1 else [label(name)]:
            assert parser.parse(f"${formula}$").width > 0


@settings(max_examples=60)
@given(st.text(max_size=8) | st.text("ab_+*'/1 αΩ\\{}$", max_size=6))
def test_any_name_gives_ascii_that_matplotlib_reads(name):
    assert label(name).isascii()
    assert MathTextParser("path").parse(f"${label(name)}$").width > 0


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_pdflatex_reads_every_label_and_formula(tmp_path):
    body = "\n\n".join(f"${formula}$" for name in AWKWARD for formula in formulas(name))
    (tmp_path / "all.tex").write_text(
        r"\documentclass{article}\usepackage{amsmath}\begin{document}" + body + r"\end{document}"
    )
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout[-1000:]


def test_commands_and_markup_stay_text():
    assert r"\input" not in label(r"\input{x}")
    assert "</" not in label("</script>")
    assert text(sp.Symbol("a\x1b[2J")) == r"a\x1b[2J"


def test_text_brackets_a_name_only_where_it_could_be_misread():
    x, dudy, y, u = map(sp.Symbol, ["x", "du/dy", "y+", "u+"])
    assert text(x / dudy) == "x/(du/dy)"
    assert text(y**2 - x) == "-x + (y+)**2"
    assert text(1 / y) == "1/(y+)"
    assert text(sp.Eq(u, 2.5 * sp.log(y) + sp.sqrt(y))) == "u+ = sqrt(y+) + 2.5*log(y+)"


def test_latex_brackets_compound_names_and_keeps_symbols_apart():
    assert latex(sp.Symbol("du/dy") ** 2).count(r"\left(") == 1
    assert latex(sp.Symbol("y+") ** 2) == r"\left(y^{+}\right)^{2}"
    assert latex(sp.Symbol("U0") * sp.Symbol("U_0")) == r"\mathrm{U0}\,\mathrm{U\_0}"


def test_a_string_is_never_parsed():
    with pytest.raises(sp.SympifyError):
        text("1 + 1")


def test_the_exponential_is_not_a_power_of_a_column():
    e = sp.Symbol("e")
    assert latex(sp.exp(e)) == r"\exp\left(e\right)"
    assert latex(sp.E * e) != r"e\,e"


def test_coefficients_lead_their_products():
    c, re = sp.symbols("c0 Re")
    assert latex(-re * c, [c]) == r"- c_{0}\,\mathrm{Re}"
    assert latex(sp.sqrt(re) * c, [c]) == r"c_{0}\,\sqrt{\mathrm{Re}}"


def test_large_constants_print_with_an_exponent():
    assert text(9.228e14 * sp.Symbol("x") - 2367.1) == "9.228e+14*x - 2367.1"
