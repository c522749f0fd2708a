"""Two trajectories from one seed, side by side."""

from dataclasses import replace
from typing import Any

import gradio as gr

from core import Request
from core.config import FULL_STEPS
from core.job import Job
from core.request import Readout
from demo.scene import Lane, Scene
from demo.stage import Stage, Values

Side = tuple[str, dict[str, Any]]  # a label, and what it changes in the form's request; "model" names another one
SCHEDULES: tuple[Side, Side] = ("Cascade", {"t1": 0.5, "t2": 0.5}), ("Complete overlap", {"t1": 0, "t2": 1})
EASY_FIRST: tuple[Side, Side] = ("Easy-first off", {"easy_first": 0}), ("Easy-first on", {"easy_first": 1})


def style_side(style: str | dict[str, float], label: str | None = None) -> Side:
    return label or str(style), {"style": style, "gamma": None}


def comparisons(stage: Stage) -> dict[str, tuple[Side, Side]]:
    model, current = stage.model, ("Your settings", dict[str, Any]())
    others = [*model.styles[1:], model.styles[0]] if len(model.styles) > 1 else []
    pairs = {f"Your style against {style}": (current, style_side(style)) for style in others}
    if model.config.overlaps:
        pairs["Cascade against overlap"] = SCHEDULES
    if model.config.easy_first == "gain":
        pairs["Easy-first off against on"] = EASY_FIRST
    for name, other in stage.everything.items():
        changes: dict[str, Any] = {"model": name, "t1": None, "t2": None, "gamma": None, "readout": "auto"}
        changes |= {} if sorted(other.model.styles) == sorted(model.styles) else {"style": None}
        if other is not stage.served:
            pairs[f"This model against {name}"] = (stage.served.name, {}), (name, changes)
    return pairs


def compared(stage: Stage, request: Request, sides: tuple[Side, Side]) -> Scene:
    """The second text takes the first one's length, and with it the same noise."""
    lanes: list[Lane] = []
    for label, changes in sides:
        settings: dict[str, Any] = changes | {"n": 1, "steps": request.steps or FULL_STEPS}
        served = stage.everything[settings.pop("model", stage.served.name)]
        own = replace(request, **settings)
        if lanes:
            readout: Readout = "decoder" if Job.of(own, served.model).decoded else "rounding"
            own = replace(own, length=len(lanes[0].trajectory.held_words), readout=readout)
        lanes.append(Lane(served.name, served.trace(own)[0], label))
    return Scene(lanes, paired=True)


def lay_out(stage: Stage) -> None:
    pairs = comparisons(stage)
    with gr.Tab("Compare", visible=bool(pairs)), gr.Row(elem_classes="view"):
        about = "Both start from the same noise, with your other settings. Differences are underlined."
        choice = gr.Dropdown(list(pairs), label="What to compare", info=about, filterable=False, scale=4)
        button = gr.Button("Compare", min_width=110)

    def act(values: Values, **_: Any) -> Values:
        return stage.showing(compared(stage, stage.controls.request(values), pairs[values[choice]]))

    stage.on(button.click, act, [choice])
