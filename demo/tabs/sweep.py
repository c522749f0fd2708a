"""One seed along a line through style space."""

import html
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import gradio as gr
import numpy as np
from numpy.typing import NDArray

from core import InputError, Model, Request, Sample
from demo import plots
from demo.served import MODEL_QUEUE
from demo.stage import Stage, Values, alert

PLACES = (-0.5, 0, 0.25, 0.5, 0.75, 1, 1.5)  # 0 and 1 are the line's two ends
TEXTS, LENGTH = 8, 14


def lines(model: Model, request: Request) -> dict[str, tuple[NDArray, NDArray]]:
    """Each line's γ at 0 and at 1. A personality's line sets its weight, in the current style, to 0 and to 1."""
    gammas, current = model.gammas.numpy(), np.array(model.gamma(request))
    found = {
        f"{model.styles[a]} to {model.styles[b]}": (gammas[a], gammas[b])
        for a, b in combinations(range(len(gammas)), 2)
    }
    for number, own in enumerate(np.eye(len(current)), 1):
        found[f"γ{number} alone, in your style"] = current * (1 - own), current * (1 - own) + own
    return found


def _table(points: dict[float, list[Sample]]) -> str:
    rows = ""
    for place, samples in points.items():
        cells = "".join(f"<td>{html.escape(each.text)}</td>" for each in samples[:2])
        rows += f'<tr><th scope="row">{place:g}</th>{cells}</tr>'
    done = "" if len(points) == len(PLACES) else f" ({len(points)} of {len(PLACES)} places done)"
    return f"<table><caption>Two of the {TEXTS} texts at each place{done}</caption>{rows}</table>"


def lay_out(stage: Stage) -> None:
    with gr.Tab("Sweep", visible=len(stage.model.styles) > 1):
        with gr.Row(elem_classes="view"):
            about = "The same noise at seven places along the line, past both its ends, which are 0 and 1."
            choice = gr.Dropdown(
                list(lines(stage.model, Request())), label="Line", info=about, filterable=False, scale=4
            )
            start, cancel = gr.Button("Sweep", min_width=90), gr.Button("Cancel", min_width=90)
        texts = gr.HTML(js_on_load=None, elem_id="sweep-texts")
        plot = gr.Plot(show_label=False, visible=False, elem_id="sweep-plot", elem_classes="chart")

    def sweep(values: Values) -> Iterator[Values]:
        points: dict[float, list[Sample]] = {}
        try:
            request = stage.controls.request(values)
            first, last = lines(stage.model, request)[values[choice]]
            fixed = (
                request.length or request.pos or request.template or request.tree or request.spans or request.keywords
            )
            request = replace(request, n=TEXTS, candidates=1, style=None, length=request.length if fixed else LENGTH)
            for place in PLACES:
                gamma = (first + place * (last - first)).tolist()
                points[place] = [each.sample for each in stage.served.trace(replace(request, gamma=gamma))]
                figure = plots.sweep_figure(
                    {at: [tag for each in own for tag in each.tags] for at, own in points.items()}
                )
                yield {stage.message: "", texts: _table(points), plot: gr.Plot(figure, visible=True)}
        except InputError as error:
            yield {stage.message: alert(error)}

    running = start.click(
        sweep,
        {*stage.controls.inputs, choice},
        [stage.message, texts, plot],
        concurrency_id=MODEL_QUEUE,
        show_progress="minimal",
        show_progress_on=texts,
        api_visibility="private",
    )
    cancel.click(None, cancels=[running], api_visibility="private")
