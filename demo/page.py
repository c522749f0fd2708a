"""The app's pages, one for each model: their layout, and what happens when one is opened."""

import html
import re
from collections.abc import Mapping
from typing import Any

import gradio as gr

from core import Request
from demo import api
from demo.charts import Charts
from demo.controls import Controls
from demo.exports import LINK_PARAMETER, request_from_link
from demo.served import ZERO_GPU, Served
from demo.stage import Stage, Values
from demo.tabs import compare, export, own_style, sentence, sweep, tour, words

HEADER = """<header><h1>Syntax Diffusion Lab</h1>
<p>Watch parts of speech and words emerge from noise, in any mix of styles.</p>{}</header>"""


def build_app(served: Mapping[str, Served]) -> gr.Blocks:
    """The first model is at the root, and is the endpoint's default."""
    first, *others = served
    paths = {first: ""} | {
        name: f"{number}-{re.sub('[^a-z0-9]', '', name.lower())}" for number, name in enumerate(others, 2)
    }
    with gr.Blocks(title="Syntax Diffusion Lab", analytics_enabled=False, fill_width=True) as app:
        # ZeroGPU lends its GPU only during a request.
        _lay_out(app, served[first], served, _links(paths, first), write_ahead=not ZERO_GPU)
        api.add_endpoint(served)
    for name in others:
        with app.route(name, paths[name], show_in_navbar=False):
            _lay_out(app, served[name], served, _links(paths, name), write_ahead=False)
    return app


def _links(paths: Mapping[str, str], current: str) -> str:
    links = "".join(
        f'<a href="./{path}" aria-current="{"page" if name == current else "false"}">{html.escape(name)}</a>'
        for name, path in paths.items()
    )
    return f'<nav aria-label="Models">Model: {links}</nav>' if len(paths) > 1 else ""


def _lay_out(
    app: gr.Blocks, served: Served, everything: Mapping[str, Served], links: str, *, write_ahead: bool
) -> None:
    """With `write_ahead` the opening texts are written at start-up; otherwise they wait for a visitor."""
    gr.HTML(HEADER.format(links), elem_id="header", js_on_load=None)
    with gr.Row(elem_id="bench"):
        with gr.Column(scale=0, min_width=360, elem_id="controls"):
            controls = Controls(served.model)
        with gr.Column(elem_id="result"):
            views = gr.Tabs(elem_id="views")
            stage = Stage(served, everything, controls, write_ahead=write_ahead)
            with views:
                tour.lay_out(stage)
                compare.lay_out(stage)
                sentence_fields = sentence.lay_out(stage)
                for view in (own_style, sweep, words, export):
                    view.lay_out(stage)
    Charts(served.model, served.atlas).follow(stage.latest, controls.own, app)
    if served.terms:
        gr.HTML(f"<p>These weights' terms: {html.escape(served.terms)}</p>", elem_id="terms", js_on_load=None)
    controls.connect(stage.generate_on)

    def open_page(_values: Values, address: gr.Request, **_: Any) -> Values:
        if (linked := address.query_params.get(LINK_PARAMETER)) is None:
            return stage.showing(stage.written(Request()))
        request = request_from_link(linked)
        restored = {field: getattr(request, name) for name, field in sentence_fields.items() if request.source}
        return stage.showing(stage.written(request)) | controls.values(request) | restored

    # A visitor who needs no new texts must not queue behind those who do.
    wanted = gr.Number(0, visible=False)
    needs_texts = f"() => +(new URLSearchParams(location.search).has('{LINK_PARAMETER}') || {int(not write_ahead)})"
    app.load(None, None, wanted, js=needs_texts, api_visibility="private")
    stage.on(wanted.change, open_page, outputs=[*controls.inputs, *sentence_fields.values()])
