"""The user's own sentence: rewrite it, borrow its structure, or watch it turn into noise."""

from dataclasses import replace
from functools import partial
from typing import Any

import gradio as gr

from core import InputError, Model
from core.constraints import split_sentence
from core.options import CONSTRAINT_HELP, HELP
from core.probes import corrupt
from demo.controls import setting
from demo.scene import Lane, Scene
from demo.served import check_shared_limits
from demo.stage import Stage, Values

EXAMPLE = "The soup was cold and the waiter was rude, so we will never come back."


def lay_out(stage: Stage) -> dict[str, Any]:
    """Returns its fields, by their names in a Request."""
    controls, config = stage.controls, stage.model.config
    with gr.Tab("Your sentence", visible=config.architecture != "cascade"):
        with gr.Row(elem_classes="view"):
            source = gr.Textbox(EXAMPLE, label="Sentence", info=HELP["source"], max_lines=1, scale=3)
            strength = setting("strength", "Strength")
            keep_syntax = gr.Checkbox(label="Keep its syntax", info=HELP["keep_syntax"], visible=config.has_syntax)
        with gr.Row(elem_classes="chips"):
            button = partial(gr.Button, size="sm", scale=0, min_width=0)
            rewrite, forward = button("Rewrite it", variant="primary"), button("Turn it into noise")
            borrow = button("Use this sentence's structure", visible=config.has_syntax)
    fields = {"source": source, "strength": strength, "keep_syntax": keep_syntax}
    cleared: dict[str, Any] = dict.fromkeys(CONSTRAINT_HELP)  # the sentence sets the length and the structure

    def rewritten(values: Values, **_: Any) -> Values:
        if not split_sentence(values[source]):
            raise InputError("The sentence is empty. Type one first.")
        own = {name: values[field] for name, field in fields.items()}
        return stage.showing(stage.written(replace(controls.request(values), **cleared, **own)))

    def noised(values: Values, **_: Any) -> Values:
        request = controls.request(values)
        check_shared_limits(1, request.steps)
        return stage.showing(Scene([Lane(stage.served.name, stage.served.run(corrupt, values[source], request))]))

    def borrowed(values: Values, **_: Any) -> Values:
        pattern = " ".join(stage.served.run(Model.tag, values[source]).tags)
        request = replace(replace(controls.request(values), **cleared), pos=pattern)
        return (
            stage.showing(stage.written(request))
            | controls.values(request)
            | {controls.constraints: gr.Accordion(open=True)}
        )

    stage.on(
        partial(gr.on, [rewrite.click, source.submit, strength.release, keep_syntax.input]), rewritten, fields.values()
    )
    stage.on(forward.click, noised, [source])
    stage.on(borrow.click, borrowed, [source], [*controls.inputs, controls.constraints])
    return fields
