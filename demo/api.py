"""The /generate endpoint for gradio_client."""

import html
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import gradio as gr

from core import InputError, Model, Request
from core.errors import unknown
from core.request import Bounds

MODEL_QUEUE = "model"  # one generation at a time: each already uses every core
# Tighter than Python's and the command line's, because a server is shared.
MAX_SAMPLES, MAX_STEPS = 64, 128
_SAMPLE_BOUNDS, _STEP_BOUNDS = Bounds(1, MAX_SAMPLES, whole=True), Bounds(2, MAX_STEPS, whole=True)


def check_shared_limits(request: Request) -> None:
    _STEP_BOUNDS.check("steps", request.steps)
    _SAMPLE_BOUNDS.check("The number of samples times candidates", request.n * request.candidates)


def add_endpoint(models: Mapping[str, Model]) -> None:
    def generate(
        style: dict[str, float] | str | None = None,
        n: int = Request.n,
        seed: int = Request.seed,
        length: int | str | None = None,
        pos: str | None = None,
        template: str | None = None,
        keywords: str | list[str] | None = None,
        t1: float | None = None,
        t2: float | None = None,
        easy_first: float = Request.easy_first,
        steps: int = Request.steps,
        guidance: float = Request.guidance,
        variety: float = Request.variety,
        candidates: int = Request.candidates,
        gamma: list[float] | None = None,
        model: str = next(iter(models)),
        solver: str = Request.solver,
        content: str | None = None,
        tree: str | None = None,
        spans: str | None = None,
        control: str = Request.control,
        fluency: float = Request.fluency,
        readout: str = Request.readout,
    ) -> list[dict[str, Any]]:
        """Write n texts. Returns one object for each, with its text, words and tags."""
        settings = {name: value for name, value in locals().items() if name not in ("model", "models")}
        try:
            if model not in list(models):  # only what is already served: a visitor can name no path
                raise unknown("model", model, list(models))
            _SAMPLE_BOUNDS.check("n", n)
            _STEP_BOUNDS.check("steps", steps)
            request = Request(**settings)
            check_shared_limits(request)
            return [asdict(sample) for sample in models[model].stream(request)]
        except InputError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    gr.api(generate, api_name="generate", concurrency_id=MODEL_QUEUE)
