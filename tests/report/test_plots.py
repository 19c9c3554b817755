import io
import subprocess
import sys
from dataclasses import replace

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from generated import PIPE
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

import physfeat as pf
from physfeat import Group, Scaling
from physfeat.report import plots

pytestmark = pytest.mark.filterwarnings("error")

DYNAMIC = Group({"rho": 1, "U": 2, "D": 2})
REYNOLDS = Group({"rho": 1, "U": 1, "D": 1, "mu": -1}, name="Re")
DRAG = Scaling("F", DYNAMIC, (REYNOLDS,), "C", cases="fluid")


def marks(ax):
    found = np.concatenate([np.asarray(each.get_offsets()) for each in ax.collections])
    return found[np.lexsort(found.T[::-1])]


def curves(ax, style="-"):
    lines = (line.get_xydata() for line in ax.lines if line.get_linestyle() == style)
    return [xy[np.isfinite(xy[:, 1])] for xy in lines if len(xy)]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def drawn(figure, kind="png"):
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=40)
    return buffer.getvalue()


def pure(function, **columns):
    """Dimensionless columns, with each as a group, and a polynomial law for `t`."""
    frame = pd.DataFrame(columns).assign(t=function(*columns.values()))
    data = pf.declare(frame, dict.fromkeys(frame, "1"))
    found = Scaling("t", Group({}), tuple(Group({name: 1}, name=name) for name in columns), "t")
    return data, found, pf.fit_law(data, found, polynomial=True)


def test_collapse_shows_raw_rows_as_given_and_the_groups(make_drag):
    table = make_drag()
    rho, mu, millimetres, speed, force = table.iloc[:, 1:].to_numpy().T
    raw, scaled = plots.collapse(pf.declare(table), DRAG).axes
    reynolds = rho * speed * millimetres / 1000 / mu
    order = np.argsort(reynolds)
    expected = np.c_[reynolds, force / (rho * (speed * millimetres / 1000) ** 2)][order]
    np.testing.assert_allclose(marks(scaled), expected)
    np.testing.assert_allclose(np.sort(marks(raw)[:, 1]), np.sort(force))
    assert sorted(legend(raw)) == ["air", "glycerol", "water"]
    assert scaled.get_xscale() == "log"


def test_raw_axis_is_in_the_given_unit():
    frame = pd.DataFrame(
        {"y [mm]": [1.0, 2, 3], "h [m]": 1.0, "T [degC]": [10.0, 20, 30], "T0 [K]": 1}
    )
    found = Scaling("T", Group({"T0": 1}), (Group({"y": 1, "h": -1}),))
    figure = plots.collapse(pf.declare(frame), found)
    np.testing.assert_allclose(marks(figure.axes[0]), [[1, 10], [2, 20], [3, 30]])
    assert "mm" in figure.axes[0].get_xlabel()
    assert drawn(figure)


@pytest.mark.parametrize(
    "unit", ["%", "um", "s/m^(1/3)", "W/(m^2 K)", "delta_degC", "ohm m", "1/s"]
)
def test_units_can_be_typeset(unit):
    data = pf.declare(pd.DataFrame({"a": [1.0, 2], "b": [2.0, 3]}), {"a": unit, "b": unit})
    assert drawn(plots.collapse(data, Scaling("a", Group({"b": 1}), ())))


@settings(max_examples=5)
@given(st.randoms(use_true_random=False), st.sampled_from([("m", 1e-3), ("in", 1 / 25.4)]))
def test_collapse_ignores_units_and_order(make_drag, random, length):
    table = make_drag(30)
    other = table.assign(**{f"D [{length[0]}]": table["D [mm]"] * length[1]}).drop(columns="D [mm]")
    other = other.iloc[random.sample(range(30), 30), random.sample(range(6), 6)]
    one, two = (plots.collapse(pf.declare(each), DRAG).axes[1] for each in (table, other))
    np.testing.assert_allclose(marks(one), marks(two))


def test_law_is_drawn_in_the_coordinates_of_any_equivalent_scaling(drag):
    data, _, law = drag
    ((x, y),) = (xy.T for xy in curves(plots.collapse(data, DRAG, law).axes[1]))
    np.testing.assert_allclose(y, 0.2 + 9 / x, rtol=0.02)
    stokes = Scaling("F", Group({"mu": 1, "U": 1, "D": 1}), (REYNOLDS**-2,))
    ((x, y),) = (xy.T for xy in curves(plots.collapse(data, stokes, law).axes[1]))
    np.testing.assert_allclose(y, 9 + 0.2 / np.sqrt(x), rtol=0.02)


def test_law_is_dashed_beyond_its_range(drag):
    data, _, law = drag
    (name,) = law.ranges
    ax = plots.collapse(data, law.scaling, replace(law, ranges={name: (10, 100)})).axes[1]
    (solid,), (dashed,) = curves(ax), curves(ax, "--")
    assert solid[[0, -1], 0] == pytest.approx([10, 100], rel=0.05)
    assert not ((dashed[:, 0] > 11) & (dashed[:, 0] < 90)).any()
    assert legend(ax) == ["law", "law, extrapolated"]


def test_signed_groups_keep_their_sign():
    x = np.sinh(np.linspace(-8, 8, 80))
    data, found, law = pure(lambda x: 2 * x + 1e-3 * x**2, x=x)
    ax = plots.collapse(data, found, law).axes[1]
    np.testing.assert_allclose(marks(ax)[:, 0], x)
    assert ax.get_xscale() == "asinh"
    inverse = replace(found, groups=(Group({"x": -1}),))
    a, b = np.concatenate(curves(plots.collapse(data, inverse, law).axes[1])).T
    np.testing.assert_allclose(b, 2 / a + 1e-3 / a**2, rtol=1e-6)
    assert a.min() < 0 < a.max()


def test_two_groups_get_a_curve_for_each_setting():
    b, a = (each.ravel() for each in np.meshgrid([1.0, 2, 3], np.linspace(1, 2, 20)))
    data, found, law = pure(lambda b, a: 1 + a * b, b=b, a=a)
    figure = plots.collapse(data, found, law)
    for slope, xy in zip([1, 2, 3], curves(figure.axes[1]), strict=True):
        np.testing.assert_allclose(xy[:, 1], 1 + slope * xy[:, 0])
    ax = plots.plane(data, found, law).axes[0]
    rows, contours = ax.collections
    np.testing.assert_allclose(rows.get_offsets(), np.c_[a, b])
    for level, path in zip(contours.levels, contours.get_paths(), strict=True):
        np.testing.assert_allclose(1 + path.vertices.prod(axis=1), level, rtol=1e-3)


def test_third_group_is_held_at_its_median_and_named():
    a, b, c = np.random.default_rng(0).uniform(1, 2, (3, 101))
    data, found, law = pure(lambda a, b, c: a + 5 * c + 1e-4 * b, a=a, b=b, c=c)
    ax = plots.collapse(data, found, law).axes[1]
    x, y = np.concatenate(curves(ax)).T
    np.testing.assert_allclose(y, x + 5 * np.median(c), atol=1e-3)
    assert legend(ax)[0] == f"law at $c$ = {np.median(c):.3g}"


def test_no_groups_collapse_to_a_level_line():
    length = np.geomspace(0.1, 10, 20)
    frame = pd.DataFrame({"L [m]": length, "T [s]": 2 * np.pi * np.sqrt(length / 9.81)})
    data = pf.declare(frame, constants={"g": "9.81 m/s^2"})
    found = Scaling("T", Group({"L": "1/2", "g": "-1/2"}), (), "Pi_0")
    law = pf.fit_law(data, found)
    figure = plots.collapse(data, found, law)
    ax = figure.axes[1]
    np.testing.assert_allclose(marks(ax), np.c_[length, np.full(20, 2 * np.pi)])
    np.testing.assert_allclose(curves(ax)[0][:, 1], 2 * np.pi)
    assert np.ptp(ax.get_ylim()) > 1e-3  # round-off is not magnified into a trend
    assert all(map(drawn, [figure, plots.residuals(data, law), plots.front(law)]))


def test_uninformative_result_shows_no_collapse(noise):
    data, found = noise
    raw, scaled = plots.collapse(data, found).axes
    assert len(marks(raw)) == 150
    assert not scaled.collections
    assert "better than a constant" in scaled.texts[0].get_text()
    assert all(drawn(plot(found)) for plot in (plots.exponents, plots.front, plots.history))


def test_rows_without_a_place_are_counted(make_drag):
    table = make_drag()
    table.loc[0, "U [m/s]"], table.loc[1, "F [N]"] = 0, np.nan
    ax = plots.collapse(pf.declare(table), DRAG).axes[1]
    assert len(marks(ax)) == 118
    assert ax.get_title("right") == "2 zero or undefined, not shown"


def test_long_table_is_sampled_with_its_rare_case_and_its_outlier(make_drag, drag):
    table = make_drag(200_000)
    table.loc[:9, "fluid"] = "rare"
    table.loc[12_345, "F [N]"] *= 2
    data = pf.declare(table)
    figure = plots.residuals(data, drag[2])
    ax = figure.axes[0]
    assert ax.get_title("right") == "4,000 of 200,000 rows"
    assert len(ax.collections[legend(ax).index("rare")].get_offsets()) == 10
    assert marks(ax)[:, 1].max() == pytest.approx(50, abs=2)
    assert len(drawn(figure, "pdf")) < 500_000


def test_many_cases_get_no_legend(make_drag):
    table = make_drag().assign(fluid=np.arange(120) // 2)
    raw = plots.collapse(pf.declare(table), DRAG).axes[0]
    assert raw.get_legend() is None
    assert raw.get_title("right") == "60 cases"


def test_residuals_have_the_stated_error(drag):
    data, _, law = drag
    percentages = marks(plots.residuals(data, law).axes[0])[:, 1]
    assert np.sqrt(np.mean(percentages**2)) == pytest.approx(100 * law.error.fitted, rel=0.02)


def test_exponents_show_their_intervals(drag):
    first = drag[1].raw[0]
    fitted = replace(first, rounded=0.5, raw=0.47, margin=0.05, status="fitted")
    lost = replace(first, margin=None, status="not identifiable", vary="D")
    ax = plots.exponents(replace(drag[1], raw=(fitted, lost))).axes[0]
    (bar,) = ax.collections
    np.testing.assert_allclose(bar.get_segments(), [[[0.42, 0], [0.52, 0]]])
    assert "not identifiable" in legend(ax)


def test_front_and_history_show_the_results_numbers(drag):
    _, found, law = drag
    lines = {line.get_label(): line.get_xydata() for line in plots.front(law).axes[0].lines}
    expected = [(len(fit.constants), 100 * fit.error.fitted) for fit in law.front]
    np.testing.assert_allclose(lines["fitted rows"], expected)
    np.testing.assert_allclose(lines["chosen"], [expected[law.pick]])
    ring = plots.front(found).axes[0].lines[-1].get_xydata()
    np.testing.assert_allclose(ring, [[found.complexity, 100 * found.error]])
    bound = plots.history(found).axes[0].lines[0].get_ydata()
    np.testing.assert_allclose(bound, found.history.bound)


def test_callers_axes_are_used_and_nothing_global_changes(drag):
    data, found, law = drag
    settings, frame = dict(mpl.rcParams.items()), data.frame.copy()
    figure = Figure()
    axes = figure.subplots(2, 4).ravel()
    results = [
        plots.collapse(data, found, law, axes=axes[:2]),
        plots.collapse(data, found, law, axes=axes[2]),
        plots.residuals(data, law, axes=axes[3]),
        plots.exponents(found, axes=axes[4]),
        plots.front(law, axes=[axes[5]]),
        plots.history(found, axes=axes[6:]),
    ]
    assert all(result is figure for result in results)
    assert figure.axes == list(axes)
    assert all(ax.has_data() for ax in axes)
    assert {"water", "law"} <= set(legend(axes[2]))
    assert dict(mpl.rcParams.items()) == settings
    pd.testing.assert_frame_equal(data.frame, frame)


def test_plots_need_neither_pyplot_nor_torch():
    code = (
        "import sys, physfeat.report.page; print({'matplotlib.pyplot', 'torch'} & {*sys.modules})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_case_labels_stay_text_even_under_usetex(make_drag):
    labels = ["$x^$", r"\input{x}", "_hidden"]
    data = pf.declare(make_drag().assign(fluid=labels * 40))
    figure = plots.collapse(data, DRAG)
    assert sorted(legend(figure.axes[0])) == sorted(labels)
    assert drawn(figure)
    with mpl.rc_context({"text.usetex": True}):
        texts = plots.collapse(data, DRAG).axes[0].get_legend().get_texts()
    assert not any(text.get_usetex() for text in texts)


def test_bad_arguments_are_refused(drag, make_drag):
    data, found, law = drag
    calls = {
        "physfeat.declare": lambda: plots.collapse(make_drag(), found),
        "one target": lambda: plots.collapse(data, law),
        "fit_law for 'U'": lambda: plots.collapse(data, replace(DRAG, target="U"), law),
        "no column 'mu'": lambda: plots.collapse(
            pf.declare(make_drag().drop(columns="mu [Pa s]")), found
        ),
        "another dimension": lambda: plots.collapse(
            pf.declare(make_drag().rename(columns={"D [mm]": "D [s]"})), found
        ),
        "1 or 2 matplotlib Axes": lambda: plots.collapse(data, found, axes=Figure().subplots(3)),
        "needs two groups": lambda: plots.plane(data, found),
        "result of discover": lambda: plots.exponents(DRAG),
    }
    for message, call in calls.items():
        with pytest.raises(pf.PhysfeatError, match=message):
            call()


def test_the_history_of_many_inputs_names_those_of_the_answer():
    figure = plots.history(pf.discover(PIPE.table(500, 0.05, decoys=30), "out"))
    figure.savefig(io.BytesIO())  # which warns if the legend leaves the axes no room
    named = [text.get_text() for text in figure.axes[1].get_legend().get_texts()]
    assert {"$U$", "$D$", "$k$"} < set(named) and any(name.endswith(" more") for name in named)
