"""A Parquet folder of 12 columns, in files of a million rows, through two Dask workers of 2 GB.

Memory is the peak of the larger worker. The folder is written to the temporary directory.
"""

import os
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import psutil
from distributed import Client, LocalCluster
from gauges import duration
from generated import WALL

import physfeat as pf


def write(folder, number, count, seed):
    frame = WALL.frame(count, 0.05, seed=(seed, number), decoys=7)
    frame = frame.rename(columns=lambda name: f"{name} [{WALL.units.get(name, '1')}]")
    frame.to_parquet(
        Path(folder) / f"part.{number}.parquet", use_dictionary=False, compression=None
    )


@contextmanager
def resident(*pids):
    """Yields a growing list of the most bytes that any of these processes holds."""
    processes, samples, done = list(map(psutil.Process, pids)), [], threading.Event()

    def watch():
        while not done.wait(0.05):
            samples.append(max(process.memory_info().rss for process in processes))

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield samples
    finally:
        done.set()
        watcher.join()


def once(call, *arguments):
    start = time.perf_counter()
    return call(*arguments), duration(time.perf_counter() - start)


def rows(options):
    count, sizes = (15_000, [2]) if options.quick else (1_000_000, [10, 100])
    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    pf.discover(WALL.table(50), "out")
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(**limits, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        for files in sizes:
            for number in range(len(list(Path(folder).iterdir())), files):
                write(folder, number, count, options.seed)
            with resident(*client.run(os.getpid).values()) as memory:
                data = pf.read(folder)
                found, discovering = once(pf.discover, data, "out")
                law, fitting = once(pf.fit_law, data, found)
                lengths = law.predict(data).map_partitions(lambda part: len(part.dropna()))
                predicted, predicting = once(lambda lazy: lazy.compute().sum(), lengths)
                check, checking = once(law.check, data)
            assert WALL.matches(found) and predicted == sum(check.counts.values()) == files * count
            yield {
                "Rows": f"{files * count:,}",
                "On disk": f"{sum(f.stat().st_size for f in Path(folder).iterdir()) / 1e9:.1f} GB",
                "`discover`": discovering,
                "`fit_law`": fitting,
                "`predict`": predicting,
                "`check`": checking,
                "Rows fitted": f"{law.rows_used:,}",
                "Memory": f"{max(memory) / 1e9:.2f} GB",
            }
