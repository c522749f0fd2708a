"""The playback component, and the trajectories in the form that its script reads."""

import base64
import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import gradio as gr
import numpy as np
from numpy.typing import NDArray

from core import TAGS, Trajectory
from core.results import CANDIDATES
from core.vocabulary import Vocabulary

ASSETS = Path(__file__).parent / "assets"
CERTAIN = 10_000  # probabilities travel as whole numbers


def _packed(values: NDArray) -> str:
    return base64.b64encode(values.round().astype("<u2").tobytes()).decode()


def player_data(trajectories: Sequence[Trajectory], vocabulary: Vocabulary) -> str:
    """One string, because Gradio would walk through every number of a nested list."""
    schedule = trajectories[0].schedule
    used = np.unique(np.concatenate([trajectory.words.ids.ravel() for trajectory in trajectories]))

    def stream(ids: NDArray, probabilities: NDArray, held: list[bool]) -> dict[str, object]:
        return {"ids": _packed(ids), "odds": _packed(probabilities * CERTAIN), "held": held}

    samples = [
        asdict(each.rounded)
        | {
            "decoded": None if each.sample is each.rounded else each.sample.text,
            "tagStream": stream(*each.tags, each.held_tags),
            "wordStream": stream(np.searchsorted(used, each.words.ids), each.words.probabilities, each.held_words),
        }
        for each in trajectories
    ]
    return json.dumps(
        {
            "candidates": CANDIDATES,
            "certain": CERTAIN,
            "phases": [schedule.phase(step) for step in range(schedule.steps)],
            "clocks": [schedule.clocks(done) for done in range(schedule.steps + 1)],
            "tagNames": TAGS,
            "wordNames": [vocabulary.entries[word_id].common for word_id in used],
            "samples": samples,
        }
    )


def player_component(data: str | None) -> gr.HTML:
    template, script = ((ASSETS / name).read_text(encoding="utf-8") for name in ("player.html", "player.js"))
    return gr.HTML(data or "null", html_template=template, js_on_load=script, apply_default_css=False, elem_id="player")
