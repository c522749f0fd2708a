"""The /generate endpoint for gradio_client."""

import html
from dataclasses import asdict
from typing import Any

import gradio as gr

from core import InputError, Model, Request
from core.request import Bounds

MODEL_QUEUE = "model"  # one generation at a time: each already uses every core
# Tighter than Python's and the command line's, because a server is shared.
MAX_SAMPLES, MAX_STEPS = 64, 128


def add_endpoint(model: Model) -> None:
    def generate(
        style: dict[str, float] | str | None = None,
        n: int = Request.n,
        seed: int = Request.seed,
        length: int | str | None = None,
        pos: str | None = None,
        template: str | None = None,
        t1: float = Request.t1,
        t2: float = Request.t2,
        easy_first: float = Request.easy_first,
        steps: int = Request.steps,
        guidance: float = Request.guidance,
        variety: float = Request.variety,
        gamma: list[float] | None = None,
    ) -> list[dict[str, Any]]:
        """Write n texts. Returns one object for each, with its text, words and tags."""
        settings = {name: value for name, value in locals().items() if name != "model"}
        try:
            Bounds(1, MAX_SAMPLES, whole=True).check("n", n)
            Bounds(2, MAX_STEPS, whole=True).check("steps", steps)
            return [asdict(sample) for sample in model.generate(**settings)]
        except InputError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    gr.api(generate, api_name="generate", concurrency_id=MODEL_QUEUE)
