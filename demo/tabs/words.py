"""Which words belong to which style (the syntax-guided paper's Figure 3)."""

from functools import cache

import gradio as gr
from plotly.graph_objects import Figure

from core.probes import word_odds
from demo import plots
from demo.served import MODEL_QUEUE
from demo.stage import Stage


def lay_out(stage: Stage) -> None:
    with gr.Tab("Words", visible=len(stage.model.styles) > 1) as tab:
        plot = gr.Plot(show_label=False, elem_id="words-plot", elem_classes="chart")

    @cache
    def draw() -> Figure:
        return plots.word_figure(stage.model.styles, stage.model.vocabulary.words, stage.served.run(word_odds))

    tab.select(draw, None, plot, concurrency_id=MODEL_QUEUE, api_visibility="private")
