"""What the player shows, and the form in which its script reads that."""

import base64
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from core import TAGS, Trajectory
from core.results import CANDIDATES, Attention
from demo.served import Served

CERTAIN = 10_000  # probabilities travel as whole numbers


class Lane(NamedTuple):
    model: str
    trajectory: Trajectory
    label: str = ""


class Scene(NamedTuple):
    lanes: list[Lane]  # all of one number of steps
    paired: bool = False  # two lanes play together, with their differences marked
    chosen: int = 0
    frame: int | None = None  # to open at; left out, it plays from the start
    attention: Attention | None = None  # the chosen lane's
    shows_map: bool = False


def _packed(values: NDArray) -> str:
    return base64.b64encode(values.round().astype("<u2").tobytes()).decode()


def _lane_data(lane: Lane, served: Served) -> dict[str, Any]:
    each, schedule = lane.trajectory, lane.trajectory.schedule
    used, places = np.unique(each.words.ids, return_inverse=True)
    held_from = [[0 if held else schedule.steps + 1 for held in own] for own in (each.held_tags, each.held_words)]
    for edit in each.origin.edits if each.origin else ():
        for own, change in zip(held_from, (edit.tag, edit.word), strict=True):
            own[edit.position] = edit.step + 1 if change else own[edit.position]
    names = TAGS, [served.model.vocabulary.entries[word_id].common for word_id in used]
    parts = zip(
        (each.tags.ids, places),
        (each.tags, each.words),
        held_from,
        names,
        (each.rounded.tags, each.rounded.words),
        strict=True,
    )
    return {
        "label": lane.label,
        "text": each.sample.text,
        "rounded": None if each.sample is each.rounded else each.rounded.text,
        "phases": [schedule.phase(step) for step in range(schedule.steps)],
        "clocks": [schedule.clocks(done) for done in range(schedule.steps + 1)],
        "streams": [
            {
                "ids": _packed(ids),
                "odds": _packed(own.probabilities * CERTAIN),
                "heldFrom": held,
                "names": known,
                "finals": finals,
            }
            for ids, own, held, known, finals in parts
        ],
    }


def player_data(scene: Scene, served: Mapping[str, Served]) -> str:
    """One string, because Gradio would walk through every number of a nested list."""
    return json.dumps(
        {
            "candidates": CANDIDATES,
            "certain": CERTAIN,
            "forward": scene.lanes[0].trajectory.origin is None,
            "paired": scene.paired,
            "chosen": scene.chosen,
            "frame": scene.frame,
            "showsMap": scene.shows_map,
            "attention": scene.attention and [_packed(part * CERTAIN) for part in scene.attention],
            "lanes": [_lane_data(lane, served[lane.model]) for lane in scene.lanes],
        }
    )
