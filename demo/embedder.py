"""Sentence embeddings from a worker process, so that importing and downloading the encoder never holds up text."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor

import torch
from numpy.typing import NDArray

from core.atlas import embed


def _start_worker() -> None:
    if hasattr(os, "nice"):
        os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole process group; the app ends this one
    torch.set_num_threads(1)

    def leave_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=leave_with_parent, daemon=True).start()


class Embedder:
    """The worker starts at the first call."""

    def __init__(self) -> None:
        self.warm = False
        self._pool: ProcessPoolExecutor | None = None

    def __call__(self, texts: Sequence[str]) -> NDArray:
        self._pool = self._pool or ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _start_worker)
        try:
            embeddings = self._pool.submit(embed, texts).result()
        except BrokenExecutor as error:
            self._pool, self.warm = None, False
            raise OSError("the encoder's process ended") from error
        self.warm = True
        return embeddings
