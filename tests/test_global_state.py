"""The library leaves the process as it found it. Each test runs this file in a fresh one."""

import importlib
import inspect
import itertools
import os
import pickle
import random
import subprocess
import sys
import warnings
from contextlib import contextmanager
from pathlib import Path

import matplotlib
import mpmath
import numpy as np
import pandas as pd
import pint
import pytest
import torch

# Importing these adds warning filters or environment variables, whoever does it.
SELF_CONFIGURING = ("scipy.spatial", "scipy.special", "sklearn", "sympy")
# Interrupts fall at these shares of a run's calls.
MOMENTS = (0.002, 0.05, 0.15, 0.35, 0.6, 0.95)


@pytest.mark.parametrize("scenario", ["every_verb", "interrupts"])
def test_global_state_is_left_alone(scenario, tmp_path):
    # This process has imported libraries that set variables, which would hide a second setting.
    kept = ("PATH", "PYTHONPATH", "HOME", "SYSTEMROOT", "USERPROFILE", "OMP_NUM_THREADS")
    done = subprocess.run(
        [sys.executable, __file__, scenario, tmp_path],
        env={name: os.environ[name] for name in kept if name in os.environ},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "unchanged\n"), done.stderr


def pandas_options(options=pd.options, prefix=""):
    for name in dir(options):
        value = getattr(options, name)
        if isinstance(value, type(pd.options)):
            yield from pandas_options(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def pint_definitions(registry, untouched=pint.UnitRegistry()):  # noqa: B008
    """pint memoises each prefixed unit that it parses; `untouched` then does the same."""
    units = {
        n: d
        for n, d in registry._units.items()
        if n not in untouched or d != untouched._units.get(n)
    }
    return repr((units, registry._prefixes, registry._dimensions, sorted(registry._contexts)))


def snapshot():
    registry = pint.get_application_registry().get()
    with warnings.catch_warnings(action="ignore"):  # reading a deprecated option warns
        options = dict(pandas_options())
    return {
        "Python's random state": random.getstate(),
        "numpy's random state": pickle.dumps(np.random.get_state()),  # noqa: NPY002
        "torch's random state": torch.get_rng_state().tolist(),
        "torch's threads": (torch.get_num_threads(), torch.get_num_interop_threads()),
        "torch's default dtype": torch.get_default_dtype(),
        "torch's grad mode": (torch.is_grad_enabled(), torch.is_inference_mode_enabled()),
        "numpy's errstate": np.geterr(),
        "numpy's print options": np.get_printoptions(),
        "mpmath's precision": mpmath.mp.prec,
        "warning filters": list(warnings.filters),
        "rcParams": {k: v for k, v in dict.items(matplotlib.rcParams) if k != "backend"},
        "matplotlib's backend": matplotlib.get_backend(auto_select=False),
        "pandas options": options,
        "os.environ": dict(os.environ),
        "pint's registry": id(registry),
        "pint's definitions": pint_definitions(registry),
        "pint's formatter": (
            registry.formatter.default_format,
            registry.formatter.default_sort_func,
            registry.formatter.locale,
        ),
        "pint's settings": (
            registry.default_system,
            registry.autoconvert_offset_to_baseunit,
            registry.force_ndarray_like,
            list(registry.preprocessors),
        ),
    }


@contextmanager
def unchanged(by):
    before = snapshot()
    yield
    after = snapshot()
    changed = {name: (was, after[name]) for name, was in before.items() if after[name] != was}
    assert not changed, f"{by} changed {', '.join(changed)}: {changed}"


def pipe_table(folder):
    rng = np.random.default_rng(0)
    U, D, nu = np.exp(rng.uniform([-3, 0, -1], [1, 3, 2], (120, 3))).T
    a = U**2 / D * (0.02 + 0.064 * nu / (U * D)) * rng.normal(1e3, 5, len(U))
    frame = pd.DataFrame({"U [m/s]": U, "D [mm]": D, "nu [cSt]": nu, "a [m/s2]": a})
    frame.to_csv(folder / "pipe.csv", index=False)
    return frame


def every_verb(folder):
    frame = pipe_table(folder)
    with unchanged("import"):
        import physfeat as pf
    with unchanged("read"):
        pf.read(folder / "pipe.csv")
    with unchanged("declare"):
        data = pf.declare(frame, constants={"T": "20 degC"})
    for critic in ("mine", "spline"):
        with unchanged(f"discover with {critic}"):
            found = pf.discover(data, "a", critic=critic, max_groups=1)
    with torch.no_grad(), unchanged("discover without gradients"):
        pf.discover(data, "a")
    with unchanged("fit_law"):
        law = pf.fit_law(data, found)
    with unchanged("predict"):
        law.predict(frame)
    with unchanged("check"):
        law.check(frame)
    with unchanged("printing"):
        repr((data, found, law))
    with unchanged("save and load"):
        law.save(folder / "law.json")
        pf.load(folder / "law.json")
    for language in ("sympy", "latex", "python", "torch", "c", "fortran"):
        with unchanged(f"export to {language}"):
            pf.export(law, language, to=folder)
    with unchanged("the report"):
        from physfeat.report.page import write_report

        write_report(folder / "report.html", data, found, law)
    with unchanged("SparsePolynomial"):
        inputs = frame.to_numpy()[:, :3]
        pf.SparsePolynomial(2).fit(inputs, inputs[:, 0] * inputs[:, 1]).predict(inputs)


def run_until(work, last_call=None, within=""):
    """Count the calls of the library's functions, and press Ctrl-C in one of them."""
    import physfeat

    home, calls = str(Path(physfeat.__file__).parent / within), itertools.count()

    def profile(frame, event, _):
        code = frame.f_code
        # Python itself drops what is raised while it closes a generator.
        ours = code.co_filename.startswith(home) and not code.co_flags & inspect.CO_GENERATOR
        if event == "call" and ours and next(calls) == last_call:
            raise KeyboardInterrupt

    sys.setprofile(profile)
    try:
        work()
    finally:
        sys.setprofile(None)
    return next(calls)


def interrupts(folder):
    import physfeat as pf

    data = pf.declare(pipe_table(folder))
    found = pf.discover(data, "a", max_groups=1)
    works = {
        "discover": lambda: pf.discover(data, "a", max_groups=1),
        "fit_law": lambda: pf.fit_law(data, found, max_terms=3),
    }
    for name, work in works.items():
        answer = repr(work())  # fills the caches, so that later runs make the same calls
        calls = run_until(work)
        for moment in MOMENTS:
            with unchanged(f"interrupting {name}"), pytest.raises(KeyboardInterrupt):
                run_until(work, int(moment * calls))
        assert repr(work()) == answer
    with torch.no_grad(), unchanged("interrupting MINE"), pytest.raises(KeyboardInterrupt):
        run_until(lambda: pf.discover(data, "a", critic="mine"), 100, within="discovery/mine.py")


if __name__ == "__main__":
    for library in SELF_CONFIGURING:
        importlib.import_module(library)
    {"every_verb": every_verb, "interrupts": interrupts}[sys.argv[1]](Path(sys.argv[2]))
    print("unchanged")
