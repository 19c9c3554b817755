"""Measuring time and memory."""

import threading
import time
from contextlib import contextmanager
from statistics import median

import psutil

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


@contextmanager
def resident(*pids):
    """Yields a list of the most bytes that any of these processes holds, sampled every 10 ms."""
    processes, done = [psutil.Process(pid) for pid in pids or [None]], threading.Event()
    samples = [max(process.memory_info().rss for process in processes)]

    def watch():
        while not done.wait(0.01):
            samples.append(max(process.memory_info().rss for process in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def growth(samples):
    return f"{(max(samples) - samples[0]) / 1e6:,.0f} MB"
