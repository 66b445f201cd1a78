"""Run independent tasks in this process or in a pool of others, with the same results."""

import multiprocessing
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from typing import TypeVar

from censuslab.errors import InputError

Task = TypeVar("Task")
Result = TypeVar("Result")

Progress = Callable[[int, int], None]
"""Called with the amount of work done, and the total."""


def worker_count(jobs: int | None) -> int:
    """`jobs`, or every core that this process may use if it is None."""
    if jobs is None:
        usable = getattr(os, "sched_getaffinity", None)
        return len(usable(0)) if usable else os.cpu_count() or 1
    if jobs < 1:
        raise InputError(f"jobs must be at least 1, not {jobs}")
    return jobs


def run_tasks(
    work: Callable[[Task], Result], tasks: Iterable[Task], jobs: int | None, threads: bool = False
) -> Iterator[Result]:
    """The results of `work` on each task, in order.

    Threads suit work that releases the interpreter's lock. For processes, `work` and the tasks must
    be picklable; they are spawned because forking a process that has threads can deadlock.
    """
    tasks = list(tasks)
    workers = min(worker_count(jobs), len(tasks))
    if workers <= 1:
        yield from map(work, tasks)
        return
    spawn = multiprocessing.get_context("spawn")
    pool = ThreadPoolExecutor(workers) if threads else ProcessPoolExecutor(workers, spawn)
    try:
        yield from pool.map(work, tasks)
    finally:
        pool.shutdown(cancel_futures=True)
