"""The models that an app serves, and the one door through which they are run."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core import Model, Request, Trajectory
from core.atlas import Atlas
from core.loading import load, locate, terms_of
from core.request import BOUNDS, Bounds

MODEL_QUEUE = "model"  # shared by all that runs a model, since each use takes every core
# Tighter than Python's and the command line's, because a server is shared.
MAX_SAMPLES, MAX_STEPS = 64, 128
ZERO_GPU = os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")
GPU_SECONDS = 20


def check_shared_limits(n: int, steps: int | None, candidates: int = 1) -> None:
    if steps is not None:
        Bounds(2, MAX_STEPS, whole=True).check("steps", steps)
    Bounds(1, MAX_SAMPLES, whole=True).check("n", n)
    BOUNDS["candidates"].check("candidates", candidates)
    Bounds(1, MAX_SAMPLES, whole=True).check("The number of samples times candidates", n * candidates)


@dataclass
class Served:
    name: str  # its shipped name or its folder's, never a path
    model: Model
    atlas: Atlas | None = None
    terms: str = ""

    def __post_init__(self) -> None:
        def run(function: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
            """`function(model, ...)`. On ZeroGPU it runs in another process, so all but the model is pickled."""
            return function(self.model, *arguments, **options)

        self.run = run
        if ZERO_GPU:
            import spaces

            self.run = spaces.GPU(duration=GPU_SECONDS)(run)

    def trace(self, request: Request) -> list[Trajectory]:
        check_shared_limits(request.n, request.steps, request.candidates)
        return list(self.run(Model.trace, request))


def load_models(sources: Sequence[str], device: str | None = None) -> dict[str, Served]:
    served: dict[str, Served] = {}
    for source in sources:
        folder, name = locate(source), Path(source).absolute().name
        name += f" {len(served) + 1}" if name in served else ""
        served[name] = Served(name, load(folder, device=device), Atlas.load(folder), terms_of(folder))
    return served
