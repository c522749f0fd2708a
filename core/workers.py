"""Threads that each denoise their own batch on the CPU.

A step is hundreds of small operations. Spreading each over the cores makes the cores meet after every one, which is
slower than giving each core its own batch, and ten times slower when another program (a browser) takes a core.
"""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import torch

MAX_WORKERS = 4  # more would queue for Python's lock; further cores are shared out among these
_starting = threading.Lock()


class Workers(NamedTuple):
    pool: ThreadPoolExecutor
    size: int


def cpu_workers() -> Workers:
    with _starting:
        return _start()


@cache
def _start() -> Workers:
    cores = torch.get_num_threads()
    size = min(cores, MAX_WORKERS)
    pool, all_started = ThreadPoolExecutor(size, "denoise"), threading.Barrier(size)

    def take_share(_: int) -> None:
        torch.get_num_threads()  # settles this thread's count, which its first operation would otherwise reset
        torch.set_num_threads(cores // size)
        torch.set_flush_denormal(True)  # also per thread; sharp posteriors are full of them, and they are slow
        all_started.wait()

    list(pool.map(take_share, range(size)))
    torch.set_num_threads(cores)  # the count is per thread, but the last one set is also the default for new threads
    return Workers(pool, size)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start.cache_clear)  # threads do not survive a fork
