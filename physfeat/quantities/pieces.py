"""Going through a table a piece at a time, be it in memory or a Dask dataframe.

A function sees only pandas rows, so the same one serves both. It may be sent to other machines:
it must not hold the table, and its result must not depend on where the table is cut.
"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

import pandas as pd

from physfeat.errors import PhysfeatError

T = TypeVar("T")

# The columns of so many rows stay in the processor's cache, yet Python's overhead is slight.
PIECE_ROWS = 65_536
# Dask sets its workers to return each array of 128 kB or more to the system, which is slow.
WORKER_ROWS = 16_000
# More threads than this only wait for the interpreter.
MOST_THREADS = 4
# Fewer pieces than this do not pay for starting threads.
FEWEST_SHARED = 4
# Summaries of pieces or partitions are merged so many at a time.
MERGED_AT_ONCE = 16


def dask_module(name: str) -> Any:
    """A module of Dask, which is an extra."""
    try:
        return import_module(name)
    except ImportError:
        raise PhysfeatError(
            "Parquet folders and schedulers need Dask. In physfeat's folder, run: "
            'pip install ".[dask]"'
        ) from None


def is_lazy(frame: object) -> bool:
    """Whether this is a Dask dataframe. Whoever has one has imported Dask."""
    module = sys.modules.get("dask.dataframe")
    return module is not None and isinstance(frame, module.DataFrame)


def no_rows(frame: Any) -> pd.DataFrame:
    """What Dask knows of a lazy table without computing it: its columns, types and `attrs`."""
    from dask.dataframe.dispatch import make_meta

    empty: pd.DataFrame = make_meta(frame)
    return empty


def in_slices(count: int, function: Callable[[slice], T]) -> list[T]:
    """The function of each piece of so many rows, in order. No rows make one empty piece."""
    # Any other thread belongs to a pool, such as a Dask worker's, that fills the cores already.
    in_pool = threading.current_thread() is not threading.main_thread()
    size = WORKER_ROWS if in_pool else PIECE_ROWS
    slices = [slice(start, start + size) for start in range(0, count or 1, size)]
    if in_pool or len(slices) < FEWEST_SHARED:
        return list(map(function, slices))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS))
    try:
        return list(pool.map(function, slices))
    finally:
        pool.shutdown(cancel_futures=True)


def gather(
    frame: Any, summarise: Callable[[pd.DataFrame], T], merge: Callable[[Sequence[T]], T]
) -> T:
    """One summary of all rows, merged in the rows' order from those of small pieces."""
    return gather_partitions(frame, partial(_gather_pieces, summarise, merge), merge)


def _gather_pieces(
    summarise: Callable[[pd.DataFrame], T], merge: Callable[[Sequence[T]], T], frame: pd.DataFrame
) -> T:
    def of_batch(batch: pd.DataFrame) -> T:
        return merge(in_slices(len(batch), lambda rows: summarise(batch.iloc[rows])))

    # A summary may have an entry for each of many cases, so only a few are held at a time.
    step = MERGED_AT_ONCE * PIECE_ROWS
    summary = of_batch(frame.iloc[:step])
    for start in range(step, len(frame), step):
        summary = merge([summary, of_batch(frame.iloc[start : start + step])])
    return summary


def gather_partitions(
    frame: Any, summarise: Callable[[pd.DataFrame], T], merge: Callable[[Sequence[T]], T]
) -> T:
    """As `gather`, from whole partitions. A table in memory is one partition."""
    if not is_lazy(frame):
        return summarise(frame)
    from dask.delayed import delayed

    parts = list(map(delayed(summarise), frame.to_delayed()))
    while len(parts) > 1:
        starts = range(0, len(parts), MERGED_AT_ONCE)
        parts = [delayed(merge)(parts[start : start + MERGED_AT_ONCE]) for start in starts]
    summary: T = parts[0].compute()
    return summary


def per_partition(frame: Any, function: Callable[[pd.DataFrame], T]) -> T:
    """A function that keeps the rows, of the whole table. For Dask, the result is lazy too."""
    if not is_lazy(frame):
        return function(frame)
    from dask.dataframe.extensions import make_array_nonempty
    from pint_pandas import PintType

    # Dask works out the type of any later result by trying it on two made-up values.
    make_array_nonempty.register(PintType, lambda dtype: pd.array([1.0, 1.0], dtype))
    empty = function(no_rows(frame))
    result: T = frame.map_partitions(function, meta=empty, enforce_metadata=False)
    return result


def stream(frame: Any, function: Callable[[pd.DataFrame], T]) -> Iterator[T]:
    """The function of each partition in turn, so that only one result is held at a time."""
    if not is_lazy(frame):
        yield function(frame)
        return
    from dask.delayed import Delayed, delayed
    from dask.optimization import cull

    parts = frame.to_delayed()
    graph = dict(parts[0].dask)
    for part in parts:  # with its own tasks only, or each would cost as much to plan as all
        yield delayed(function)(Delayed(part.key, cull(graph, part.key)[0])).compute()


def first_rows(frame: Any, count: int) -> pd.DataFrame:
    """The first rows of the first partition that has any."""
    for head in stream(frame, lambda part: part.head(count)):
        if len(head):
            break
    return head
