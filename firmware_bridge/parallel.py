"""Work on many files or shifts, on all cores."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
_job: tuple[Callable[[Any], Any], Sequence[Any]]  # set in each worker


def parallel_map(function: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """The results in order. On Linux the workers inherit the items, so only results are copied."""
    import multiprocessing  # replaying one file need not wait for these
    from concurrent.futures import ProcessPoolExecutor

    linux = sys.platform == "linux"
    workers = min(len(items), len(os.sched_getaffinity(0)) if linux else os.cpu_count() or 1)
    if workers < 2 or multiprocessing.parent_process():
        yield from map(function, items)
        return
    pool = ProcessPoolExecutor(
        workers, multiprocessing.get_context("fork" if linux else None), _adopt, (function, items)
    )
    try:
        yield from pool.map(_work, range(len(items)), chunksize=min(4, 1 + len(items) // (8 * workers)))
    except BaseException:
        # Do not wait for a worker that is minutes into a large file.
        for worker in list(pool._processes.values()):
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(function: Callable[[Any], Any], items: Sequence[Any]) -> None:
    global _job
    _job = function, items
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _work(index: int) -> Any:
    function, items = _job
    return function(items[index])
