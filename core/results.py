"""What generation returns: samples, and the trajectories that led to them."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core import text
from core.agreement import agreeing_odds
from core.request import Request
from core.schedule import Schedule
from core.tags import TAGS
from core.vocabulary import Vocabulary

CANDIDATES = 4
_GROUP = 64


@dataclass(frozen=True)
class Sample:
    text: str
    words: list[str]  # spaCy tokens, cased as in `text`
    tags: list[str]


class Candidates(NamedTuple):
    """The likeliest tokens at each step and position, best first. Both arrays are (steps, L, CANDIDATES)."""

    ids: NDArray
    probabilities: NDArray

    def settling_steps(self) -> NDArray:
        """(L,) the step, counted from 1, from which the likeliest token no longer changes."""
        differs = self.ids[:, :, 0] != self.ids[-1, :, 0]
        return (differs * np.arange(1, len(differs) + 1)[:, None]).max(0) + 1


class Edit(NamedTuple):
    """After `step` steps, the word or the tag at `position` is set and held from then on."""

    step: int
    position: int
    word: str | None
    tag: str | None


class Origin(NamedTuple):
    """All that it takes to run a trajectory again."""

    request: Request
    number: int
    candidate: int
    edits: tuple[Edit, ...] = ()


class Attention(NamedTuple):
    """Means over the blocks and heads. Positions run over the tags, if the model has them, and then the words."""

    between_positions: NDArray  # (steps, SL, SL) a row attends to the columns
    to_personalities: NDArray  # (steps, SL, R); R is 0 without PLayer


@dataclass(frozen=True)
class Trajectory:
    sample: Sample
    rounded: Sample  # each position's likeliest word; the same as `sample`, unless a decoder wrote that
    schedule: Schedule
    tags: Candidates  # ids index core.TAGS
    words: Candidates  # ids index the model's vocabulary
    held_tags: list[bool]
    held_words: list[bool]
    origin: Origin | None = None  # None for the forward process


def top_candidates(posterior: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Probabilities and ids (..., count). Equal to `topk`, but several times faster on a large vocabulary."""
    size = posterior.shape[-1]
    if size < _GROUP * count:
        return posterior.topk(count)
    groups = posterior.unfold(-1, _GROUP, _GROUP).amax(-1).topk(count).indices  # the best tokens lie in these
    ids = (groups[..., None] * _GROUP + torch.arange(_GROUP, device=groups.device)).flatten(-2)
    left_over = torch.arange(size - size % _GROUP, size, device=groups.device)
    ids = torch.cat([ids, left_over.expand(*ids.shape[:-1], -1)], -1)
    probabilities, chosen = posterior.gather(-1, ids).topk(count)
    return probabilities, ids.gather(-1, chosen)


def write_sample(
    vocabulary: Vocabulary, words: Candidates, tag_ids: list[int], pins: list[text.Piece | None]
) -> Sample:
    """Each position takes its likeliest word that agrees with its neighbours, which then leads the last step's list.

    A pinned word keeps its spelling, except that a known one typed in lower case may open a sentence.
    """
    tags, pins = [TAGS[tag_id] for tag_id in tag_ids], pins or [None] * len(tag_ids)
    ids, odds = words.ids[-1], words.probabilities[-1]
    options = [
        [pin.typed] if pin else [vocabulary.spell(word_id, tag) for word_id in own]
        for own, tag, pin in zip(ids.tolist(), tags, pins, strict=True)
    ]
    spelled = [own[0] for own in options]
    for place, scores in agreeing_odds(options, odds.tolist()).items():
        order = np.argsort(np.negative(scores), stable=True)
        ids[place], odds[place], spelled[place] = ids[place, order], np.take(scores, order), options[place][order[0]]
    cased = [
        pin.typed if pin and not (pin.typed.islower() and pin.word in vocabulary.ids) else word
        for word, pin in zip(text.capitalise(spelled), pins, strict=True)
    ]
    attached = text.attachments(cased)
    for index, (before, pin) in enumerate(pairwise(pins), 1):
        if before and pin and pin.attached:
            attached[index] = True
    return Sample(text.join(cased, attached), cased, tags)
