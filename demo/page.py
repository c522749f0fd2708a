"""The app's pages, one for each model: their layout, and which control sets off what."""

import html
import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import gradio as gr

from core import InputError, Model, Request
from core.atlas import Atlas
from demo import api
from demo.charts import Charts, Generation
from demo.controls import Controls
from demo.embedder import Embedder
from demo.player import player_component, player_data

HEADER = """<header><h1>Syntax Diffusion Lab</h1>
<p>Watch parts of speech and words emerge from noise, in any mix of styles.</p>{}</header>"""


class Served(NamedTuple):
    model: Model
    atlas: Atlas | None


def build_app(served: Mapping[str, Served]) -> gr.Blocks:
    """The first model is at the root, and is the endpoint's default."""
    first, *others = served
    paths = {first: ""} | {
        name: f"{number}-{re.sub('[^a-z0-9]', '', name.lower())}" for number, name in enumerate(others, 2)
    }
    embedder = Embedder()
    with gr.Blocks(title="Syntax Diffusion Lab", analytics_enabled=False, fill_width=True) as app:
        _lay_out(app, served[first], _links(paths, first), embedder, write_ahead=True)
        api.add_endpoint({name: each.model for name, each in served.items()})
    for name in others:
        with app.route(name, paths[name], show_in_navbar=False):
            _lay_out(app, served[name], _links(paths, name), embedder, write_ahead=False)
    return app


def _links(paths: Mapping[str, str], current: str) -> str:
    links = "".join(
        f'<a href="./{path}" aria-current="{"page" if name == current else "false"}">{html.escape(name)}</a>'
        for name, path in paths.items()
    )
    return f'<nav aria-label="Models">Model: {links}</nav>' if len(paths) > 1 else ""


def _lay_out(app: gr.Blocks, served: Served, links: str, embedder: Embedder, *, write_ahead: bool) -> None:
    """Only the first page's opening texts are written at start-up; the others' wait for a visitor."""
    model = served.model

    def generate(request: Request) -> tuple[str, Generation]:
        api.check_shared_limits(request)
        trajectories = model.trace(request)
        texts = [each.sample.text for each in trajectories]
        tags = [tag for each in trajectories for tag in each.sample.tags]
        return player_data(trajectories, model.vocabulary), Generation(texts, tags, model.gamma(request))

    opening_data, opening = generate(Request()) if write_ahead else (None, None)
    gr.HTML(HEADER.format(links), elem_id="header", js_on_load=None)
    with gr.Row(elem_id="bench"):
        with gr.Column(scale=0, min_width=360, elem_id="controls"):
            controls = Controls(model)
        with gr.Column(elem_id="result"):
            message = gr.HTML(elem_id="message", js_on_load=None)
            player = player_component(opening_data)
    latest = gr.State(opening)
    Charts(model, served.atlas, embedder).follow(latest, app)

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
    if not write_ahead:
        generate_on(app.load)
