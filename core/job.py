"""A request, checked against a model: which means will serve each of its constraints."""

from dataclasses import dataclass, replace
from functools import partial
from itertools import zip_longest
from typing import TYPE_CHECKING

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.blocklist import BLOCKED_WORDS
from core.checkpoint import Style
from core.classifier import Classifier, Labels
from core.config import FULL_STEPS, MAX_LENGTH, QUICK_STEPS
from core.constraints import Constraints
from core.errors import InputError, shown
from core.hints import chart_of, hint_features
from core.plugins import Guide, Latents
from core.request import Request
from core.schedule import Schedule, haste_of, phase_times
from core.styles import resolve_style, tempered
from core.tags import TAG_IDS
from core.text import Piece, may_follow
from core.vocabulary import Vocabulary
from core.walk import FREE, UNKNOWN

if TYPE_CHECKING:
    from core.model import Model

_CONSTRAINTS = ("pos", "template", "keywords", "content", "tree", "spans", "source", "guides")  # but for length


@dataclass(frozen=True)
class Job:
    request: Request
    schedule: Schedule
    constraints: Constraints
    held_tags: list[int]  # (MAX_LENGTH,) ids, FREE or UNKNOWN
    held_words: list[int]
    sources: tuple[list[int], list[int]] | None  # the tags and words to start from, partly noised
    keywords: list[list[int]]  # each phrase's word ids
    hints: Tensor | None  # (1, MAX_LENGTH, hint width)
    guides: list[Guide]
    gamma: Tensor  # (R,)
    length_odds: NDArray  # (MAX_LENGTH,)
    decoded: bool
    shortlist: int | None  # how many of the commonest words it chooses among; None is all

    @classmethod
    def of(cls, request: Request, model: "Model") -> "Job":
        config, vocabulary, classifier = model.config, model.vocabulary, model.classifier
        constraints, sources = Constraints.of(request, model.attributes), None
        if constraints.source:
            constraints, sources = _for_rewriting(constraints, request, model)
        times = phase_times(config.architecture, request.t1, request.t2)
        cooled = request.solver == "cooled"
        quick = config.quick and cooled and times == (0, 1) and not any(getattr(request, name) for name in _CONSTRAINTS)
        steps = request.steps or (QUICK_STEPS if quick else FULL_STEPS)
        hurries = cooled and config.noise_schedule == "even" and config.easy_first != "buckets"  # else clocks differ
        start, haste = (request.strength, 0.0) if sources else (1.0, haste_of(steps) * hurries)
        schedule = Schedule.of(steps, *times, start, haste)
        direct = request.control != "classifier"
        tags = [FREE if tag is None else tag for tag in constraints.tags]
        tagged = max(tags, default=FREE) >= 0
        if direct and tagged and not config.has_syntax:
            raise InputError("This model has no syntax stream to hold to tags. Leave them out, or use a classifier.")
        if direct and constraints.brackets and not config.brackets:
            raise InputError("This model's corpus was prepared without brackets. For trees and spans, use e2e.")

        chart = chart_of(constraints.brackets, MAX_LENGTH)[None]
        attributes = torch.zeros(1, config.attributes)
        attributes[0, constraints.attributes] = 1
        hinted = direct and (constraints.brackets or constraints.attributes)
        hints = hint_features(config, chart, torch.tensor([constraints.whole_tree]), attributes) if hinted else None
        # A whole tree is met well enough by hints. A lone span is not: the words after it tend to join it.
        by_gradient = constraints.brackets and not (direct and constraints.whole_tree)
        wanted = Labels(
            torch.tensor([_padded(tags, FREE)]) if tagged and not direct else None,
            chart.where((chart > 0) | constraints.whole_tree, -1) if by_gradient else None,
            2 * attributes - 1 if constraints.attributes and not direct else None,
        )
        guides = list(request.guides)
        if any(part is not None for part in wanted) and request.control != "direct":
            if classifier and (classifier.brackets or wanted.chart is None):
                guides.append(partial(_classify, classifier, wanted))
            elif not direct:
                raise InputError("This model has no classifier for that. Add one with python -m train.classifier.")

        gamma, shares = resolve_style(request, model.styles, model.gammas)
        pins = [held_id(pin.word, vocabulary) if pin else FREE for pin in constraints.pins]
        return cls(
            request,
            schedule,
            constraints,
            _padded(tags if direct else [], FREE) if config.has_syntax else _padded([], UNKNOWN),
            _padded(pins, FREE),
            sources,
            [_keyword_ids(phrase, vocabulary) for phrase in constraints.keywords],
            hints,
            guides,
            tempered(gamma, start) if config.graded else gamma,
            _length_odds(model.style_counts, shares, constraints.lengths),
            _is_decoded(request, config.readout == "decoder", constraints),
            model.common_words if quick and steps <= QUICK_STEPS else None,
        )


def _for_rewriting(
    constraints: Constraints, request: Request, model: "Model"
) -> tuple[Constraints, tuple[list[int], list[int]]]:
    """A word that the model cannot write, such as a name, is pinned rather than lost."""
    tags = [TAG_IDS[tag] for tag in model.tag(str(request.source)).tags]
    words = [held_id(piece.word, model.vocabulary) for piece in constraints.source]
    kept = [piece if word == UNKNOWN else None for piece, word in zip(constraints.source, words, strict=True)]
    constraints = replace(constraints, pins=[pin or own for pin, own in zip_longest(constraints.pins, kept)])
    if request.keep_syntax:
        held = [own if tag is None else tag for tag, own in zip_longest(constraints.tags, tags)]
        constraints = replace(constraints, tags=list(held))
    return constraints, (tags, words)


def _padded(ids: list[int], filler: int) -> list[int]:
    return ids + [filler] * (MAX_LENGTH - len(ids))


def _classify(classifier: Classifier, wanted: Labels, latents: Latents) -> Tensor:
    rows, length = latents.present.shape
    tags, chart, attributes = (part if part is None else part.to(latents.x.device) for part in wanted)
    tags = tags if tags is None else tags[:, :length].expand(rows, -1)
    return classifier(latents, Labels(tags, chart if chart is None else chart[:, :length, :length], attributes))


def _is_decoded(request: Request, has_decoder: bool, constraints: Constraints) -> bool:
    """The decoder may reword a text, so by default it is kept from one that has promises to keep."""
    if request.readout == "decoder" and not has_decoder:
        raise InputError("This model has no decoder, and only rounds. Leave readout out, or use e2e-bart.")
    return request.readout == "decoder" or (request.readout == "auto" and has_decoder and not constraints.lengths)


def _length_odds(styles: list[Style], shares: Tensor, limits: tuple[int, int] | None) -> NDArray:
    counts = np.array([style.length_counts for style in styles])
    odds = shares.numpy() @ (counts / counts.sum(1, keepdims=True))
    if limits:
        lengths = np.arange(1, MAX_LENGTH + 1)
        # The floor gives a chance to lengths that the corpus never had.
        odds = (odds + 1e-4) * (limits[0] <= lengths) * (lengths <= limits[1])
    return odds / odds.sum()


def held_id(word: str, vocabulary: Vocabulary) -> int:
    return UNKNOWN if word in BLOCKED_WORDS else vocabulary.ids.get(word, UNKNOWN)


def _keyword_ids(phrase: list[Piece], vocabulary: Vocabulary) -> list[int]:
    ids = [held_id(piece.word, vocabulary) for piece in phrase]
    if UNKNOWN in ids or not may_follow("", phrase[0].word):
        word = phrase[ids.index(UNKNOWN) if UNKNOWN in ids else 0].typed
        raise InputError(
            f"This model cannot write the keyword {shown(word)}. Choose a commoner word, or pin it in a template."
        )
    return ids
