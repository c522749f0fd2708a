"""Bring the sampler's frequencies of lengths, words, pairs of words and last words towards those of real texts.

A careful sampler magnifies whatever the network leans to, so it writes some words several times as often as people do.
And neighbours that settle in the same step miss phrases such as "even though". Corrections to the logits mend both.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from tqdm import trange

from core.checkpoint import Checkpoint
from core.config import MAX_LENGTH
from core.corrections import Corrections
from core.errors import InputError
from core.model import Model
from core.request import Request
from train.corpus import Corpus
from train.grading import CHANCE_USES, Grader
from train.initialise import describe_styles

ROUNDS, TEXTS_PER_ROUND = 14, 128  # for each style
FIRST_RATE, LAST_RATE = 0.6, 0.2  # below 1, since a correction acts at every step; falling, so that chance averages out
MOST_ADDED = 1.0  # nats, to a word: one that the model avoids is often one that it would misuse
MOST_DOCUMENTS = 100_000
# Of a text that is too long to be written whole: for its opening's counts, and for its words as evidence of its style.
# Long complaints tell stories, so at full weight "called" and "manager" would seem as negative as "awful".
OPENING_WEIGHT, LONG_EVIDENCE_WEIGHT = 0.15, 0.01
# Real texts use "not" and "bad" without losing their style. A small model cannot, so it needs a push on top.
STYLE_PUSH, MOST_EVIDENCE = 2.25, 0.75
STOCK_PAIR_SHARE = 1 / 5000  # a pair this common is held back by half of the spread, and the commonest by all of it


class Counts(NamedTuple):
    words: Tensor  # (K, V)
    pairs: Tensor  # (P, P) of all styles together
    endings: Tensor  # (K, V)

    @classmethod
    def of(cls, texts: Tensor, styles: Tensor, weights: Tensor, last: Tensor, like: "Counts") -> "Counts":
        """`texts` (B, L) and their `last` words (B,) are ids, and -1 where there is no known word."""
        words, pairs, endings = map(torch.zeros_like, like)
        endings.index_put_((styles, last), weights * (last >= 0), accumulate=True)
        words.index_put_((styles[:, None], texts), weights[:, None] * (texts >= 0), accumulate=True)
        paired, ids = (texts >= 0) & (texts < len(pairs)), texts.clamp(max=len(pairs) - 1)
        pairs.index_put_((ids[:, :-1], ids[:, 1:]), weights[:, None] * paired[:, :-1] * paired[:, 1:], accumulate=True)
        return cls(words, pairs, endings)


def real_counts(corpus: Corpus, checkpoint: Checkpoint, grader: Grader, shares: NDArray, like: Counts) -> Counts:
    """A training text counts by its share and by how plainly it shows its style, and all styles count alike."""
    training = np.flatnonzero(~corpus.held_out)
    documents = training[:: 1 + len(training) // MOST_DOCUMENTS]
    starts, ends = corpus.document_offsets[documents], corpus.document_offsets[documents + 1]
    places = starts[:, None] + np.arange(MAX_LENGTH)
    ids = torch.from_numpy(np.append(corpus.ids_in(checkpoint.vocabulary), -1)).long()
    texts, last = ids[np.where(places < ends[:, None], places, -1)], ids[ends - 1]
    styles = torch.from_numpy(corpus.document_styles[documents]).long()
    weights = (corpus.document_weights * shares)[documents]
    graded = torch.from_numpy(weights).float() * grader(texts, styles).square()
    totals = torch.bincount(styles, graded, len(corpus.styles))
    if not totals.all():
        raise InputError("A style has no text that its words mark out from the others, so it cannot be calibrated.")
    return Counts.of(texts, styles, graded / totals[styles], last, like)


def _written_counts(model: Model, seed: int, like: Counts) -> Counts:
    traces = [
        each for style in model.styles for each in model.trace(Request(style=style, n=TEXTS_PER_ROUND, seed=seed))
    ]
    texts = pad_sequence([torch.from_numpy(each.words.ids[-1, :, 0]) for each in traces], True, -1)
    last = torch.tensor([each.words.ids[-1, -1, 0] for each in traces])
    return Counts.of(texts, torch.arange(len(texts)) // TEXTS_PER_ROUND, torch.ones(len(texts)), last, like)


def _shortfall(real: Tensor, written: Tensor, axes: tuple[int, ...]) -> Tensor:
    """In nats, once the real counts have the written ones' sums along `axes`."""
    for axis in axes:
        real = real * written.sum(axis, keepdim=True) / real.sum(axis, keepdim=True).clamp(min=1e-12)
    return ((real + CHANCE_USES) / (written + CHANCE_USES)).log()


def calibrate(checkpoint: Checkpoint, corpus: Corpus, extra_pushes: Sequence[float] = (0,), spread: float = 0) -> None:
    """For plain requests at the default settings, by iterative scaling. Any earlier corrections are replaced.

    `extra_pushes` has one number for all styles, or one for each. `spread` holds back common pairs, in nats.
    """
    if sorted(corpus.styles) != sorted(checkpoint.style_names):
        raise InputError(f"The corpus's styles are not the model's, {', '.join(checkpoint.style_names)}. Give its own.")
    network, corpus = checkpoint.network, corpus.with_style_order(checkpoint.style_names)
    gammas, size = network.gammas().detach(), len(checkpoint.vocabulary)
    network.config, checkpoint.styles = replace(network.config, calibrated=True), describe_styles(corpus)
    network.corrections = corrections = Corrections(gammas.shape[1], size)
    found = Counts(torch.zeros(len(gammas), size), corrections.pairs, torch.zeros(len(gammas), size))
    is_long = np.diff(corpus.document_offsets) > MAX_LENGTH
    grader = Grader(corpus, checkpoint.vocabulary, np.where(is_long, LONG_EVIDENCE_WEIGHT, 1))
    real = real_counts(corpus, checkpoint, grader, np.where(is_long, OPENING_WEIGHT, 1), found)

    def store(by_style: Tensor, line: Tensor) -> None:
        shared = by_style.mean(0, keepdim=True)
        line.copy_(torch.cat([shared, gammas.pinverse() @ (by_style - shared)])[:, : line.shape[1]])

    for number in trange(ROUNDS, desc="calibrating", disable=None):
        written = _written_counts(Model(checkpoint), 2**31 + number, found)  # not seeds that anyone evaluates on
        rate = np.interp(number, (0, ROUNDS), (FIRST_RATE, LAST_RATE))
        found.words.add_(rate * _shortfall(real.words, written.words, (1,))).clamp_(max=MOST_ADDED)
        found.endings.add_(rate * _shortfall(real.endings, written.endings, (1,)))
        store(found.words, corrections.words)
        store(found.endings, corrections.endings)
        found.pairs.add_(rate * _shortfall(real.pairs, written.pairs, (1, 0)))  # what the words' own do not explain
    found.pairs.sub_(spread * real.pairs / (real.pairs + STOCK_PAIR_SHARE * real.words.sum()))
    pushes = STYLE_PUSH + torch.tensor(extra_pushes)[:, None]
    store(found.words + pushes * grader.evidence.T.clamp(-MOST_EVIDENCE, MOST_EVIDENCE), corrections.words)
