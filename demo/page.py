"""The page: its layout, and which control sets off what."""

import html
from collections.abc import Callable
from typing import Any

import gradio as gr

from core import InputError, Model, Request
from core.atlas import Atlas
from demo import api
from demo.charts import Charts, Generation
from demo.controls import Controls
from demo.player import player_component, player_data

HEADER = """<header><h1>Syntax Diffusion Lab</h1>
<p>Watch parts of speech and words emerge from noise, in any mix of styles.</p></header>"""


def build_page(model: Model, atlas: Atlas | None) -> gr.Blocks:
    def generate(request: Request) -> tuple[str, Generation]:
        trajectories = model.trace(request)
        texts = [each.sample.text for each in trajectories]
        tags = [tag for each in trajectories for tag in each.sample.tags]
        return player_data(trajectories, model.vocabulary), Generation(texts, tags, model.gamma(request))

    opening_data, opening = generate(Request())
    with gr.Blocks(title="Syntax Diffusion Lab", analytics_enabled=False, fill_width=True) as page:
        gr.HTML(HEADER, elem_id="header", js_on_load=None)
        with gr.Row(elem_id="bench"):
            with gr.Column(scale=0, min_width=360, elem_id="controls"):
                controls = Controls(model)
            with gr.Column(elem_id="result"):
                message = gr.HTML(elem_id="message", js_on_load=None)
                player = player_component(opening_data)
        latest = gr.State(opening)
        Charts(model, atlas).follow(latest, page)

        def respond(values: dict[Any, Any]) -> tuple[Any, ...]:
            try:
                return "", *generate(controls.request(values))
            except InputError as error:  # the form and the last result stay as they are
                return f'<p role="alert">{html.escape(str(error))}</p>', gr.skip(), gr.skip()

        def generate_on(listen: Callable[..., Any]) -> None:
            listen(
                fn=respond,
                inputs=controls.inputs,
                outputs=[message, player, latest],
                trigger_mode="always_last",
                concurrency_id=api.MODEL_QUEUE,
                show_progress="minimal",
                show_progress_on=player,
                api_visibility="private",
            )

        controls.connect(generate_on)
        api.add_endpoint(model)
    return page
