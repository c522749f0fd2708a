"""Sentence embeddings from a worker process, so that importing and downloading the encoder never holds up text."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import suppress

from numpy.typing import NDArray


def _start_worker() -> None:
    with suppress(AttributeError, OSError):  # not every system has these, and some sandboxes refuse the second
        os.nice(19)
        os.sched_setscheduler(0, os.SCHED_IDLE, os.sched_param(0))  # a core that runs only this then counts as free
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the app ends this one
    os.environ["OMP_NUM_THREADS"] = "1"

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()


def _embed(texts: Sequence[str]) -> NDArray:
    from core.atlas import embed  # not at the top, or the worker would load torch before it lowers its priority

    return embed(texts)


class Embedder:
    """The worker starts at the first call."""

    def __init__(self) -> None:
        self.warm = False
        self._pool: ProcessPoolExecutor | None = None

    def __call__(self, texts: Sequence[str]) -> NDArray:
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
        try:
            embeddings = self._pool.submit(_embed, texts).result()
        except BrokenExecutor as error:
            self._pool, self.warm = None, False
            raise OSError("the encoder's process ended") from error
        self.warm = True
        return embeddings
