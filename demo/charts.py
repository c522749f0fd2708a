"""The row of plots, redrawn after each generation and on queues of their own."""

from collections.abc import Iterator
from typing import NamedTuple

import gradio as gr
import numpy as np
from plotly.graph_objects import Figure

from core import Model
from core.atlas import Atlas
from core.embedding import sentence_encoder
from core.own_style import OwnStyle
from demo import plots

MAPPED_SENTENCES = 40  # of a visitor's own style


class Generation(NamedTuple):
    texts: list[str]
    tags: list[str]  # of all the texts together
    gamma: list[float]


class Charts:
    def __init__(self, model: Model, atlas: Atlas | None) -> None:
        self.model, self.atlas = model, atlas

    def follow(self, latest: gr.State, own_style: gr.State, page: gr.Blocks) -> None:
        with gr.Row(elem_id="charts"):
            pos, style_map, personalities = (
                gr.Plot(show_label=False, min_width=340, elem_id=f"{name}-plot", elem_classes="chart")
                for name in ("pos", "map", "gamma")
            )
        for draw, outputs in ((self.draw_bars, [pos, personalities]), (self.draw_map, [style_map])):
            triggers = [page.load, latest.change]
            gr.on(
                triggers,
                draw,
                [latest, own_style],
                outputs,
                trigger_mode="always_last",
                concurrency_id=draw.__name__,  # shared by all the models' pages, so that the encoder loads once
                concurrency_limit=1,
                show_progress="hidden",
                api_visibility="private",
            )

    def draw_bars(self, latest: Generation | None, own: OwnStyle | None = None) -> tuple[Figure, Figure]:
        if latest is None:
            return gr.skip(), gr.skip()
        styles = self.model.style_counts + ([own.counts] if own else [])
        gammas = np.array(self.model.gammas.tolist() + ([own.gamma] if own else []))
        names = [style.name for style in styles]
        return plots.pos_figure(styles, latest.tags), plots.personality_figure(names, gammas, latest.gamma)

    def draw_map(self, latest: Generation | None, own: OwnStyle | None = None) -> Iterator[Figure]:
        if latest is None:
            yield gr.skip()
            return
        if self.atlas is None:
            yield plots.map_figure(None, note="This model has no map. Add one with python -m train.atlas.")
            return
        if not sentence_encoder.cache_info().currsize:
            yield plots.map_figure(self.atlas, note="Loading the sentence encoder to place the new texts…")
        try:
            sentences = own.sentences[:: 1 + len(own.sentences) // MAPPED_SENTENCES] if own else []
            points = self.atlas.place(sentence_encoder()([*latest.texts, *sentences]))
            new, theirs = np.split(points, [len(latest.texts)])
            yield plots.map_figure(self.atlas, latest.texts, new, own=(own.name, theirs) if own else None)
        except OSError:
            yield plots.map_figure(
                self.atlas, note="Placing new texts needs one 90 MB download. Go online and generate again."
            )
