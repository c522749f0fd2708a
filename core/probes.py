"""Look at a model without generating: the forward process, and which words each style favours."""

import numpy as np
import torch
from numpy.typing import NDArray

from core.config import FULL_STEPS
from core.constraints import split_sentence
from core.job import held_id
from core.model import Model
from core.network import Conditions, Stream
from core.request import Request
from core.results import CANDIDATES, Candidates, Trajectory, top_candidates
from core.schedule import Schedule
from core.tags import TAG_IDS

PROBE_LENGTH = 24


@torch.inference_mode()
def corrupt(model: Model, sentence: str, request: Request) -> Trajectory:
    """The forward process, laid out from noise to clean like any trajectory.

    Each step holds what the noisy vectors say by themselves, with no network. `request` gives the seed, the number of
    steps and the easy-first strength.
    """
    sample, steps = model.tag(sentence), request.steps or FULL_STEPS
    words = torch.tensor([held_id(piece.word, model.vocabulary) for piece in split_sentence(sentence)])
    tags = torch.tensor([TAG_IDS[tag] for tag in sample.tags])
    generator = torch.Generator().manual_seed(request.seed)
    clocks = torch.arange(steps - 1, -1, -1, device=model.device)[:, None] / steps
    streams = []
    for space, ids, easy_first in (
        (model.network.tag_space, tags, 0.0),
        (model.network.word_space, words, request.easy_first),
    ):
        ids = ids.to(model.device).expand(steps, -1)
        own = clock = clocks.where(ids >= 0, 1.0)  # (steps, L)
        if space.in_turn:
            own = space.own_clocks(clock, -space.log_prior[ids], ids >= 0)
        # Equation 1: each step adds fresh noise to what is already there.
        added = (space.sigma(own) ** 2 * (own > 0)).flip(0).diff(dim=0, prepend=torch.zeros_like(own[:1])).clamp(min=0)
        fresh = torch.randn(*ids.shape, space.vectors.shape[1], generator=generator).to(model.device)
        x = space.codes(easy_first)[ids] + (fresh * added.sqrt()[..., None]).cumsum(0).flip(0)
        logits = space.logits(space.as_seen(x, own, clock), clock, space.keys(easy_first))
        if space is model.network.word_space:
            logits = logits.masked_fill(~model.allowed_words, -torch.inf)
        odds, likeliest = top_candidates(logits.softmax(-1), CANDIDATES)
        streams.append(Candidates(likeliest.cpu().numpy(), odds.cpu().numpy()))
    tag_stream, word_stream = streams
    free = [False] * len(words)
    return Trajectory(sample, sample, Schedule(steps, steps, 0), tag_stream, word_stream, free, (words < 0).tolist())


@torch.inference_mode()
def word_odds(model: Model) -> NDArray:
    """(styles, V) how likely each style is to use each word, as the network expects before it has seen anything."""
    network, rows = model.network, len(model.styles)
    ones = torch.ones(rows, PROBE_LENGTH, device=model.device)
    conditions = Conditions(ones.bool(), model.gammas.to(model.device), 0 * ones[:, 0], ones[:, :2])
    tag_identity = torch.eye(len(TAG_IDS), device=model.device)
    streams = []
    for space, embeddings in ((network.tag_space, tag_identity), (network.word_space, network.embeddings.float())):
        belief = (space.log_prior.exp() @ embeddings).expand(rows, PROBE_LENGTH, -1)
        streams.append(Stream(ones.new_zeros(*ones.shape, space.vectors.shape[1]), ones, belief, 0 * belief))
    queries = network(*streams, *network.prepare(conditions)).words
    odds = (network.word_space.log_prior + queries.float() @ network.output_table().float().T).softmax(-1).mean(1)
    return np.asarray((odds * model.allowed_words).cpu())
