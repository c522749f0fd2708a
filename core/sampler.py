"""The reverse process. One loop serves every feature: a constraint is a position whose clock is held."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from core.dynamics import GUIDED_ABOVE, Move, move_at, rarity_penalty
from core.keywords import Keywords
from core.network import Conditions, Network, Stream
from core.penalties import Penalties
from core.request import Request
from core.schedule import Schedule
from core.space import NoiseSpace

FREE, UNKNOWN = -1, -2  # in place of a held id; a pinned word outside the vocabulary stays pure noise


class Start(NamedTuple):
    """One stream's inputs."""

    held: Tensor  # (B, L) ids, FREE or UNKNOWN
    noise: Tensor  # (steps, B, L, d) all the randomness that it will use


class Step(NamedTuple):
    tags: Tensor  # (B, L, tags) posterior
    words: Tensor  # (B, L, V) posterior


class _Walk:
    """One stream on its way from noise to tokens."""

    def __init__(self, space: NoiseSpace, embeddings: Tensor, start: Start, easy_first: float, allowed: Tensor) -> None:
        self.space, self.embeddings, self.noise = space, embeddings, start.noise
        self.codes, self.keys = space.codes(easy_first), space.keys(easy_first).to(embeddings.dtype)
        self.keys[:, -1].masked_fill_(~allowed, -1e4)  # the log prior
        self.values = torch.cat([self.codes.to(embeddings.dtype), embeddings], 1)
        self.free = start.held == FREE
        self.clock = (start.held < 0).float()
        noise = self.noise[0] * space.sigma(self.clock)[..., None]
        self.x = self.codes[start.held.clamp(min=0)].where(start.held[..., None] >= 0, noise)
        self.belief = embeddings.new_zeros(*start.held.shape, embeddings.shape[1])

    def observe(self) -> tuple[Stream, Tensor]:
        """The network's input, and the context-free logits (B, L, V)."""
        logits = self.space.queries(self.x, self.clock).to(self.keys.dtype) @ self.keys.T
        return Stream(self.x, self.clock, logits.softmax(-1) @ self.embeddings, self.belief), logits

    def advance(self, posterior: Tensor, step: int, before: float, after: float, move: Move) -> None:
        x0, self.belief = (posterior @ self.values).tensor_split([self.codes.shape[1]], -1)
        if after == before:
            return
        clock = self.clock.masked_fill(self.free, after)
        if after == 0:
            x = self.codes[posterior.argmax(-1)]
        else:
            sigmas = self.space.sigma(self.clock)[..., None], self.space.sigma(clock)[..., None]
            x = move.towards(self.x, x0.float(), *sigmas, self.noise[step + 1])
        self.x, self.clock = x.where(self.free[..., None], self.x), clock


@torch.inference_mode()
def denoise(
    network: Network, conditions: Conditions, starts: tuple[Start, Start], schedule: Schedule, request: Request,
    allowed_words: Tensor, keywords: Keywords | None = None,
) -> Iterator[Step]:  # fmt: skip
    """Yield each step's posteriors. The last step's likeliest tags and words are the result."""
    embeddings = network.embeddings
    tag_identity = torch.eye(len(network.tag_space.vectors), device=embeddings.device)
    tags = _Walk(network.tag_space, tag_identity, starts[0], 0.0, tag_identity.any(0))
    words = _Walk(network.word_space, embeddings, starts[1], request.easy_first, allowed_words)
    doubled = Conditions._make(part if part is None else torch.cat([part, part]) for part in conditions)
    doubled = doubled._replace(gamma=torch.cat([conditions.gamma, torch.zeros_like(conditions.gamma)]))
    styled, with_null_style = network.prepare(conditions), network.prepare(doubled)
    penalties, previous = Penalties(network.word_space.log_prior, starts[1].held >= 0), None

    for step in range(schedule.steps):
        before, after = schedule.clocks(step), schedule.clocks(step + 1)
        tag_move, word_move = (move_at(clock, request.variety, request.solver) for clock in before)
        (tag_input, tag_logits), (word_input, word_logits) = tags.observe(), words.observe()
        if request.guidance != 1 and before[1] > GUIDED_ABOVE:  # the null style rides in the batch's second half
            inputs = (Stream(*(torch.cat([part, part]) for part in stream)) for stream in (tag_input, word_input))
            halves = (output.float().chunk(2) for output in network(*inputs, *with_null_style))
            tag_context, word_query = (plain.lerp(own, request.guidance) for own, plain in halves)
        else:
            tag_context, word_query = network(tag_input, word_input, *styled)
        word_query = (word_query / word_move.temperature).to(embeddings.dtype)
        word_logits.flatten(0, 1).addmm_(word_query.flatten(0, 1), embeddings.T)
        if request.solver == "cooled":
            penalties.apply(word_logits, previous, rarity_penalty(request.variety))
        posteriors = Step((tag_logits + tag_context / tag_move.temperature).softmax(-1), word_logits.softmax(-1))
        if keywords:
            posteriors = posteriors._replace(words=keywords.condition(posteriors.words, final=after[1] == 0))
        yield posteriors
        previous = posteriors.words
        tags.advance(posteriors.tags, step, before[0], after[0], tag_move)
        words.advance(posteriors.words, step, before[1], after[1], word_move)
