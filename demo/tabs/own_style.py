"""Fit a style to the visitor's sentences. It lives in that visitor's page alone."""

from functools import partial
from typing import Any

import gradio as gr

from core.fit_style import fit_style, suited
from core.own_style import FEWEST_SENTENCES, MOST_SENTENCES, OwnStyle
from demo import files
from demo.stage import Stage, Values


def lay_out(stage: Stage) -> None:
    controls, config = stage.controls, stage.model.config
    with gr.Tab("Your style", visible=config.styles > 1 and config.architecture != "cascade"):
        with gr.Row(elem_classes="view"):
            about = f"{FEWEST_SENTENCES} to {MOST_SENTENCES}, one a line. Only personality weights are fitted to them."
            sentences = gr.Textbox(label="Your sentences", info=about, lines=3, max_lines=3, scale=4)
            name = gr.Textbox("mine", label="Name", info="For its slider.", max_lines=1)
        with gr.Row(elem_classes="chips"):
            button = partial(gr.Button, size="sm", scale=0, min_width=0)
            fit, open_text = button("Fit a style", variant="primary"), button("Open a text file")
            save, open_style = button("Save the style", visible=False), button("Open a saved style")
        report = gr.HTML("", html_template='<p aria-live="polite">{{value}}</p>', js_on_load=None, elem_id="fit-report")
        opened, file = gr.Textbox(visible=False), gr.Textbox(visible=False)

    def adopt(style: OwnStyle, values: Values) -> Values:
        changes = dict.fromkeys(controls.styles, 0) | {
            controls.own: style,
            controls.own_weight: 1,
            controls.use_gamma: False,
        }
        shown = {
            controls.own_weight: gr.Slider(value=1, label=style.name, visible=True),
            controls.own_gamma: style.gamma,
            report: style.report(),
            save: gr.Button(visible=True),
        }
        return stage.showing(stage.written(controls.request(values | changes))) | changes | shown

    def fitted(values: Values, **_: Any) -> Values:
        return adopt(stage.served.run(fit_style, values[sentences] or "", values[name]), values)

    def loaded(values: Values, **_: Any) -> Values:
        if not values[opened]:
            return {opened: ""}
        return adopt(stage.served.run(suited, OwnStyle.from_json(values[opened])), values) | {opened: ""}

    outputs = [*controls.inputs, controls.own_gamma, report, save, opened]
    private = {"api_visibility": "private", "show_progress": "hidden"}
    stage.on(fit.click, fitted, [sentences, name], outputs)
    open_text.click(None, sentences, [sentences, stage.message], js=files.OPEN, **private)
    open_style.click(None, opened, [opened, stage.message], js=files.OPEN, **private)
    stage.on(opened.change, loaded, [opened], outputs)
    saving = save.click(
        lambda style: style and files.to_save("style.json", style.to_json().encode()), controls.own, file, **private
    )
    saving.success(None, file, js=files.SAVE, **private)
