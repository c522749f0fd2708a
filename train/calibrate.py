"""Correct the sampler's word frequencies towards those of real texts.

A careful sampler magnifies whatever the network leans to: it writes "spot" seven times as often as reviewers do, and
"was" a third as often. A correction to each word's logit undoes that, at no cost in time and little in fluency.
"""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from tqdm import trange

from core.checkpoint import Checkpoint
from core.config import MAX_LENGTH
from core.errors import InputError
from core.model import Model
from core.request import Request
from train.corpus import Corpus
from train.grading import CHANCE_USES, Grader

ROUNDS, TEXTS_PER_ROUND = 10, 128  # for each style
FIRST_RATE, LAST_RATE = 0.6, 0.2  # below 1, since a correction acts at every step; falling, so that chance averages out
MOST_ADDED = 1.0  # nats; a word that the model avoids is often one that it would misuse
MOST_DOCUMENTS = 100_000
OPENING_WEIGHT = 0.1  # of a text that is too long to be written whole


def wanted_shares(corpus: Corpus, checkpoint: Checkpoint) -> Tensor:
    """(K, V) each word's share of the training texts, which count by how plainly they show their style."""
    training = np.flatnonzero(~corpus.held_out)
    documents = training[:: 1 + len(training) // MOST_DOCUMENTS]
    starts, ends = corpus.document_offsets[documents], corpus.document_offsets[documents + 1]
    places = starts[:, None] + np.arange(MAX_LENGTH)
    ids = np.append(corpus.ids_in(checkpoint.vocabulary), -1)[np.where(places < ends[:, None], places, -1)]
    words, styles = torch.from_numpy(ids).long(), torch.from_numpy(corpus.document_styles[documents]).long()
    weights = corpus.document_weights[documents] * np.where(ends - starts > MAX_LENGTH, OPENING_WEIGHT, 1)
    weights = torch.from_numpy(weights).float() * Grader(corpus, checkpoint.vocabulary)(words, styles).square()
    counts = torch.zeros(len(checkpoint.styles), len(checkpoint.vocabulary))
    counts.index_put_((styles[:, None], words), weights[:, None] * (words >= 0), accumulate=True)
    if not counts.any(1).all():
        raise InputError("A style has no text that its words mark out from the others, so it cannot be calibrated.")
    return counts / counts.sum(1, keepdim=True)


def _written_counts(model: Model, style: str, seed: int) -> Tensor:
    traces = model.trace(Request(style=style, n=TEXTS_PER_ROUND, seed=seed))
    ids = np.concatenate([each.words.ids[-1, :, 0] for each in traces])
    return torch.from_numpy(np.bincount(ids, minlength=len(model.vocabulary)))


def calibrate(checkpoint: Checkpoint, corpus: Corpus, rounds: int = ROUNDS) -> None:
    """For plain requests at the default settings, by iterative scaling. Any earlier corrections are replaced."""
    if sorted(corpus.styles) != sorted(checkpoint.style_names):
        raise InputError(f"The corpus's styles are not the model's, {', '.join(checkpoint.style_names)}. Give its own.")
    network, wanted = checkpoint.network, wanted_shares(corpus.with_style_order(checkpoint.style_names), checkpoint)
    network.config, by_style = replace(network.config, calibrated=True), torch.zeros_like(wanted)

    def store() -> None:
        """As a line in γ, so that mixed and fitted styles get their share."""
        shared = by_style.mean(0, keepdim=True)
        network.corrections = torch.cat([shared, network.gammas().detach().pinverse() @ (by_style - shared)])

    store()
    for number in trange(rounds, desc="calibrating", disable=None):
        model, seed = Model(checkpoint), 2**31 + number  # not seeds that anyone evaluates on
        written = torch.stack([_written_counts(model, style, seed) for style in model.styles])
        error = ((wanted * written.sum(1, keepdim=True) + CHANCE_USES) / (written + CHANCE_USES)).log()
        by_style.add_(error, alpha=np.interp(number, (0, rounds), (FIRST_RATE, LAST_RATE))).clamp_(max=MOST_ADDED)
        store()
