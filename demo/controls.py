"""The form: its fields, and the request that it comes to."""

import json
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import gradio as gr
import numpy as np

from core import TAGS, Model, Request
from core.config import LABELS
from core.options import CONSTRAINT_HELP, HELP
from core.request import BOUNDS, CHOICES, WEIGHT_BOUNDS
from core.schedule import phase_times
from core.styles import style_weights
from demo.examples import SCHEDULES, constraint_examples, style_presets
from demo.player import asset
from demo.served import MAX_STEPS

MAX_PLAYED_SAMPLES = 16
MAX_CANDIDATES = 16
ONE_COLUMN_STYLES = 3
CONSTRAINT_LABELS = {name: name.capitalize() for name in CONSTRAINT_HELP} | {"pos": "POS pattern"}


def _slider(low: float, high: float, value: float, step: float, label: str, info: str | None = None) -> gr.Slider:
    return gr.Slider(low, high, value, step=step, label=label, info=info, buttons=[], min_width=150)


def setting(name: str, label: str, step: float = 0.05, high: float | None = None) -> gr.Slider:
    return _slider(BOUNDS[name].low, high or BOUNDS[name].high, getattr(Request, name), step, label, HELP[name])


def _choice(name: str, label: str) -> gr.Radio:
    return gr.Radio(CHOICES[name], value=getattr(Request, name), label=label, info=HELP[name])


def _help(line: str) -> None:
    gr.HTML(f"<p>{line}</p>", js_on_load=None, elem_classes="help", padding=False)


def _chips(values: Mapping[str, Any]) -> list[tuple[gr.Button, Any]]:
    with gr.Row(elem_classes="chips"):
        return [(gr.Button(label, size="sm", scale=0, min_width=0), value) for label, value in values.items()]


class Controls:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.fields: dict[str, Any] = {}  # by their names in a Request
        with gr.Row():
            self.generate = gr.Button("Generate", variant="primary", min_width=100)
            self.reseed = gr.Button("New seed", min_width=100)
        self._lay_out_styles()
        self._lay_out_schedule()
        self._lay_out_constraints()
        self._lay_out_sampling()
        self._lay_out_personalities()
        self.inputs = {*self.styles, *self.gamma, self.use_gamma, self.own, self.own_weight, *self.fields.values()}

    def _lay_out_styles(self) -> None:
        names = self.model.styles
        with gr.Group(elem_id="styles", visible=len(names) > 1):
            _help("Style weights. Mix them, go past 1 to exaggerate, or below 0 to push away.")
            with gr.Row() if len(names) > ONE_COLUMN_STYLES else nullcontext():
                self.styles = [_slider(-1, 2, float(name == names[0]), 0.05, name) for name in names]
            self.own_weight = gr.Slider(-1, 2, 0, step=0.05, buttons=[], visible=False)
            self.own, self.own_gamma = gr.State(), gr.JSON([], visible=False)  # the visitor's fitted style, and its γ
            self.presets = _chips(style_presets(names))

    def _lay_out_schedule(self) -> None:
        architecture = self.model.config.architecture
        t1, t2 = phase_times(architecture)
        with gr.Group(elem_id="schedule", visible=architecture != "text-only"):
            _help("When each stream is denoised, as a share of the way from noise (1) to clean (0).")
            with gr.Row():
                if architecture == "cascade":
                    self.fields["t1"] = _slider(0, 1, t1, 0.05, "t1 = t2: syntax ends and text starts")
                else:
                    self.fields["t1"] = _slider(0, 1, t1, 0.05, "t1: syntax ends")
                    self.fields["t2"] = _slider(0, 1, t2, 0.05, "t2: text starts")
            self.phases = gr.HTML([t1, t2], html_template=asset("phases.html"), js_on_load=None, elem_id="phases")
            self.schedules = _chips(SCHEDULES if "t2" in self.fields else {})

    def _lay_out_constraints(self) -> None:
        config, classifier = self.model.config, self.model.classifier
        offered = {
            "pos": config.has_syntax or classifier,
            "content": config.attributes,
            "tree": config.brackets,
            "spans": config.brackets,
        }
        lists = {
            "pos": TAGS,
            "content": list(dict.fromkeys(attribute.field for attribute in self.model.attributes)),
            "spans": LABELS,
        }
        if config.readout == "decoder":
            self.fields["readout"] = _choice("readout", "Readout")
        with gr.Accordion("Length, parts of speech, words", open=len(self.model.styles) == 1) as self.constraints:
            self.examples = _chips(constraint_examples(self.model))
            for name, line in CONSTRAINT_HELP.items():
                about, _, example = line.partition(": ")  # help is read as Markdown, which would eat the blanks
                choices = f". Choose from {', '.join(lists[name])}." if name in lists else ""
                self.fields[name] = gr.Textbox(
                    label=CONSTRAINT_LABELS[name],
                    info=about + choices,
                    placeholder=example and f"e.g. {example}",
                    max_lines=1,
                    visible=bool(offered.get(name, True)),
                )
            if classifier:
                self.fields["control"] = _choice("control", "Control")
                self.fields["fluency"] = setting("fluency", "Fluency weight λ", 0.01, 2)

    def _lay_out_sampling(self) -> None:
        with gr.Accordion("Sampling", open=False):
            self.fields |= {
                "variety": setting("variety", "Fluency to variety"),
                "guidance": _slider(
                    *BOUNDS["guidance"][:2], self.model.config.guidance, 0.1, "Guidance", HELP["guidance"]
                ),
                "steps": gr.Number(0, label="Steps", info=f"{HELP['steps']} 2 to {MAX_STEPS}, or 0 for the default."),
                "solver": _choice("solver", "Solver"),
                "n": setting("n", "Samples", 1, MAX_PLAYED_SAMPLES),
                "candidates": setting("candidates", "Candidates per sample", 1, MAX_CANDIDATES),
                "seed": gr.Number(Request.seed, label="Seed", info=HELP["seed"]),
            }
            if self.model.config.easy_first == "gain":
                self.fields["easy_first"] = setting("easy_first", "Easy-first strength")

    def _lay_out_personalities(self) -> None:
        with gr.Accordion("Raw personality weights (γ)", open=False, visible=len(self.model.styles) > 1):
            about = "Every style is a weighting of the same personalities. Moving one switches this on."
            self.use_gamma = gr.Checkbox(label="Use these in place of the style sliders", info=about)
            reach = 2 * max(1.0, self.model.gammas.sum(0).max().ceil().item())  # any mix of the style sliders fits
            with gr.Row():
                self.gamma = [
                    _slider(-reach / 2, reach, round(value, 2), 0.01, f"γ{number}")
                    for number, value in enumerate(self.model.gamma(Request()), 1)
                ]

    def request(self, values: Mapping[Any, Any]) -> Request:
        settings = {name: values[field] for name, field in self.fields.items()}
        settings["steps"] = settings["steps"] or None
        if settings["guidance"] == self.model.config.guidance:  # so that a model beside it takes its own
            settings["guidance"] = None
        if values[self.use_gamma]:
            return Request(gamma=[values[slider] for slider in self.gamma], **settings)
        weights = {name: values[slider] for name, slider in zip(self.model.styles, self.styles, strict=True)}
        own, own_weight = values[self.own], values[self.own_weight]
        if not (own and own_weight):
            return Request(style=weights, **settings)
        # As raw weights, so that links and exported code work without the visitor's style.
        WEIGHT_BOUNDS.check("The weight of your style", own_weight)
        gamma = np.add(self.model.gamma(Request(style=weights)), np.multiply(own_weight, own.gamma))
        if own_weight >= max(weights.values()) and not any(settings[name] for name in CONSTRAINT_HELP):
            shares = np.cumsum(own.counts.length_counts) / sum(own.counts.length_counts)
            settings["length"] = "-".join(map(str, 1 + np.searchsorted(shares, (0.1, 0.9))))
        return Request(gamma=gamma.round(4).tolist(), **settings)

    def values(self, request: Request) -> dict[Any, Any]:
        """The inverse of `request`."""
        times = phase_times(self.model.config.architecture, request.t1, request.t2)
        settings = {name: getattr(request, name) for name in self.fields} | dict(zip(("t1", "t2"), times, strict=True))
        settings |= {name: str(settings[name] or "") for name in CONSTRAINT_HELP} | {"steps": request.steps or 0}
        settings["guidance"] = self.model.config.guidance if request.guidance is None else request.guidance
        if request.gamma is None:
            weights = zip(self.styles, style_weights(request.style, self.model.styles), strict=True)
        else:
            weights = zip(self.gamma, request.gamma, strict=True)
        values = {field: settings[name] for name, field in self.fields.items()}
        return values | dict(weights) | {self.use_gamma: request.gamma is not None, self.own_weight: 0}

    def connect(self, generate_on: Callable[[Callable[..., Any]], None]) -> None:
        """Controls move one another in the browser; only generating goes to the server."""

        def in_browser(triggers: list[Any], script: str, outputs: Any, inputs: Any = None) -> Any:
            return gr.on(triggers, None, inputs, outputs, js=script, api_visibility="private")

        clocks = [self.fields[name] for name in ("t1", "t2") if name in self.fields]
        constraints = [self.fields[name] for name in CONSTRAINT_HELP]
        styles = [*self.styles, self.own_weight]
        mix = f"""(own, ...weights) => {{
            const gammas = {json.dumps(self.model.gammas.T.tolist())};
            const mixed = (row) => row.reduce((sum, value, k) => sum + value * weights[k], 0);
            return gammas.map((row, r) => +mixed([...row, own?.[r] ?? 0]).toFixed(2));
        }}"""
        in_browser([slider.change for slider in styles], mix, self.gamma, [self.own_gamma, *styles])
        in_browser([slider.input for slider in styles], "() => false", self.use_gamma)
        in_browser([slider.input for slider in self.gamma], "() => true", self.use_gamma)
        in_browser(
            [slider.change for slider in clocks],
            "(t1, t2) => [[t1, typeof t2 === 'number' ? t2 : t1]]",
            self.phases,
            clocks,
        )

        presets = [(chip, [*weights, 0, False]) for chip, weights in self.presets]
        for chips, fields in [
            (presets, [*styles, self.use_gamma]),
            (self.schedules, clocks),
            (self.examples, constraints),
        ]:
            for chip, values in chips:
                generate_on(in_browser([chip.click], f"() => {json.dumps(values)}", fields).then)
        generate_on(in_browser([self.reseed.click], "() => Math.floor(Math.random() * 1e6)", self.fields["seed"]).then)

        releases = [field.release for field in self.inputs if isinstance(field, gr.Slider)]
        submits = [field.submit for field in (*constraints, self.fields["seed"], self.fields["steps"])]
        choices = [field.input for field in self.inputs if isinstance(field, gr.Radio)]
        generate_on(partial(gr.on, [self.generate.click, *choices, *releases, *submits]))
