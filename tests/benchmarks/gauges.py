"""Measuring time and memory."""

import time
import tracemalloc
from statistics import median

# A call is repeated so often, or until it has taken so many seconds in all.
REPEATS, PATIENCE = 5, 3


def timed(call, *arguments, **options):
    """A call's result, and the median of its wall time in seconds."""
    times = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        result = None  # so that two results are never held at once
        start = time.perf_counter()
        result = call(*arguments, **options)
        times.append(time.perf_counter() - start)
    return result, median(times)


def duration(seconds):
    return (
        f"{float(f'{1000 * seconds:.2g}'):g} ms"
        if seconds < 0.0995
        else f"{float(f'{seconds:.2g}'):g} s"
    )


def took(call, *arguments, **options):
    return duration(timed(call, *arguments, **options)[1])


def allocated(call, *arguments):
    """The most that a call holds at once in Python objects and numpy arrays."""
    tracemalloc.start()
    call(*arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:,.0f} MB"
