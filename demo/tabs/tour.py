"""The guided tour: each stop sets the controls, runs the model and says what to look at."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import gradio as gr

from core import Request
from demo.scene import Scene
from demo.stage import Stage, Values
from demo.tabs.compare import EASY_FIRST, SCHEDULES, compared, style_side

BASE = Request(n=1, length=12)
WELCOME = "New here? Take these in order. Each one sets the controls and runs the model."


class Stop(NamedTuple):
    title: str
    note: str
    request: Request
    scene: Callable[[Request], Scene]


def stops(stage: Stage) -> list[Stop]:
    config, styles = stage.model.config, stage.model.styles
    found = [
        Stop(
            "Noise to text",
            "Every position starts as noise, and all are denoised together. Pale guesses flicker, then darken as the "
            "model grows sure. Drag the scrubber back and forth.",
            BASE,
            stage.written,
        )
    ]
    if config.has_syntax:
        note = (
            "In the cascade the orange tags are finished before any word starts, and the words then fill in that "
            "plan. The map shows it as a staircase: time runs downwards."
        )
        cascade = replace(BASE, t1=0.5, t2=0.5)
        found.append(Stop("Syntax first", note, cascade, lambda each: stage.written(each)._replace(shows_map=True)))
    if config.overlaps:
        note = (
            "The same noise under two schedules. With overlap, a word that is taking shape can still change its "
            "tag; in the cascade it cannot. Pause half-way and compare."
        )
        found.append(Stop("Overlap", note, BASE, lambda each: compared(stage, each, SCHEDULES)))
    if config.easy_first == "gain":
        note = (
            "With easy-first on, common words and punctuation tend to settle early and give the rare words a "
            "frame. In the maps, compare the dark ticks, which mark when each word settled."
        )
        found.append(
            Stop("Easy-first", note, BASE, lambda each: compared(stage, each, EASY_FIRST)._replace(shows_map=True))
        )
    if len(styles) > 1 and config.personalisation == "player":
        note = (
            "A style owns only a few weights, γ, on personalities that all styles share. The narrow panel below "
            "shows which ones each word attends to, and the plot at the foot of the page shows each style's γ."
        )
        second = replace(BASE, style=styles[1])
        found.append(Stop("Shared personalities", note, second, lambda each: stage.with_attention(stage.written(each))))
    if len(styles) > 1:
        note = (
            "Weights can be mixed and stretched, into styles that no training text had. Here are an even blend "
            "of two styles and one of them doubled. Now try the sliders."
        )
        blend = dict.fromkeys(styles[:2], 0.5)
        sides = style_side(blend, f"Half {styles[0]}, half {styles[1]}"), style_side({styles[1]: 2}, f"{styles[1]} ×2")
        found.append(Stop("Unseen styles", note, replace(BASE, style=blend), lambda each: compared(stage, each, sides)))
    return found


def lay_out(stage: Stage) -> None:
    with gr.Tab("Tour"):
        with gr.Row(elem_classes="chips"):
            buttons = [
                (gr.Button(f"{number}. {stop.title}", size="sm", scale=0, min_width=0), stop)
                for number, stop in enumerate(stops(stage), 1)
            ]
        note = gr.HTML(
            WELCOME, html_template='<p aria-live="polite">{{value}}</p>', js_on_load=None, elem_id="tour-note"
        )

    def visit(stop: Stop, _values: Values, **_: Any) -> Values:
        return stage.showing(stop.scene(stop.request)) | stage.controls.values(stop.request) | {note: stop.note}

    for button, stop in buttons:
        stage.on(button.click, partial(visit, stop), outputs=[note, *stage.controls.inputs])
