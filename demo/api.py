"""The /generate endpoint for gradio_client."""

import html
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import gradio as gr

from core import InputError, Model, Request
from core.errors import unknown
from demo.served import MODEL_QUEUE, Served, check_shared_limits


def add_endpoint(models: Mapping[str, Served]) -> None:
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
        steps: int | None = None,
        guidance: float | None = None,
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
        source: str | None = None,
        strength: float = Request.strength,
        keep_syntax: bool = Request.keep_syntax,
    ) -> list[dict[str, Any]]:
        """Write n texts. Returns one object for each, with its text, words and tags."""
        settings = {name: value for name, value in locals().items() if name not in ("model", "models")}
        try:
            if model not in list(models):  # only what is already served: a visitor can name no path
                raise unknown("model", model, list(models))
            check_shared_limits(n, steps, candidates)
            return [asdict(sample) for sample in models[model].run(Model.generate, **settings)]
        except InputError as error:
            raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from None

    gr.api(generate, api_name="generate", concurrency_id=MODEL_QUEUE)
