"""The reverse process. One loop serves every feature: a constraint is a position whose clock is held."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from core.blocks import Probe
from core.dynamics import Move, move_at, rarity_penalty
from core.keywords import Keywords
from core.network import Conditions, Network, Prediction, Stream
from core.penalties import Penalties
from core.plugins import Guide, Latents, steer
from core.request import Request
from core.results import CANDIDATES, top_candidates
from core.schedule import Schedule
from core.space import PURE_NOISE_SIGMA, NoiseSpace

FREE, UNKNOWN = -1, -2  # in place of a held id; a pinned word outside the vocabulary stays pure noise
STARTED_FIRST = 1000.0  # outweighs any surprisal, so that a bucket keeps its positions once its turn has come


class Start(NamedTuple):
    """One stream's inputs."""

    held: Tensor  # (B, L) ids, FREE or UNKNOWN
    noise: Tensor  # (steps, B, L, d) all the randomness that it will use
    source: Tensor | None = None  # (L,) ids to start from, in place of pure noise
    later: Sequence[tuple[int, int, int, int]] = ()  # (step, row, position, id) of what is held from that step on


class Step(NamedTuple):
    tags: Tensor  # (B, L, tags) posterior
    likeliest_words: tuple[Tensor, Tensor]  # (B, L, CANDIDATES) probabilities and ids
    latents: Tensor  # (B, L, d) the predicted clean word vectors


class _Walk:
    """One stream on its way from noise to tokens."""

    def __init__(
        self,
        space: NoiseSpace,
        embeddings: Tensor,
        start: Start,
        clock: float,
        present: Tensor,
        easy_first: float,
        allowed: Tensor,
    ) -> None:
        self.space, self.embeddings, self.noise = space, embeddings, start.noise
        self.present, self.easy_first = present, easy_first
        self.codes, self.keys = space.codes(easy_first), space.keys(easy_first).to(embeddings.dtype)
        self.keys[:, -1].masked_fill_(~allowed, -1e4)  # the log prior
        self.values = torch.cat([self.codes.to(embeddings.dtype), embeddings], 1)
        self.held, self.free, self.later = start.held.clone(), start.held == FREE, start.later
        # What the network is told, and each position's true noise level. They differ only between buckets.
        self.clock = self.own = (start.held < 0).float().masked_fill(self.free, clock)
        if start.source is not None and space.in_turn:
            self.own = space.own_clocks(self.clock, -space.log_prior[start.source].expand_as(present), self.free)
        noise = self.noise[0] * space.sigma(self.own)[..., None]
        if start.source is not None:
            noise = noise + self.codes[start.source] * self.free[..., None]
        self.x = self.codes[start.held.clamp(min=0)].where(start.held[..., None] >= 0, noise)
        self.belief = embeddings.new_zeros(*start.held.shape, embeddings.shape[1])

    def hold_what_is_due(self, step: int) -> bool:
        due = [hold[1:] for hold in self.later if hold[0] == step]
        for row, position, token in due:
            self.held[row, position], self.free[row, position] = token, False
            self.clock[row, position] = self.own[row, position] = float(token < 0)
            pure_noise = self.noise[step, row, position] * PURE_NOISE_SIGMA
            self.x[row, position] = self.codes[token] if token >= 0 else pure_noise
        return bool(due)

    def observe(self) -> tuple[Stream, Tensor]:
        """The network's input, and the context-free logits (B, L, V)."""
        x = self.space.as_seen(self.x, self.own, self.clock)
        logits = self.space.logits(x, self.clock, self.keys)
        return Stream(x, self.clock, logits.softmax(-1) @ self.embeddings, self.belief), logits

    def predict(self, posterior: Tensor, residual: Tensor | None = None) -> Tensor:
        mean, self.belief = (posterior @ self.values).tensor_split([self.codes.shape[1]], -1)
        return self.space.denoised(mean.float(), residual, self.x, self.own)

    def advance(self, posterior: Tensor, x0: Tensor, step: int, after: float, move: Move) -> None:
        own = clock = self.clock.masked_fill(self.free, after)
        if self.space.in_turn:  # the words are not known yet, so their importance is guessed
            surprisal = -(posterior.float() @ self.space.log_prior)
            own = self.space.own_clocks(clock, surprisal + STARTED_FIRST * self.own, self.free & self.present)
        sigmas = self.space.sigma(self.own)[..., None], self.space.sigma(own)[..., None]
        x = self.codes[posterior.argmax(-1)] if after == 0 else move.towards(self.x, x0, *sigmas, self.noise[step + 1])
        moving = self.free & (own < self.own)
        self.x, self.clock, self.own = x.where(moving[..., None], self.x), clock, own.minimum(self.own)

    def follow(self, guides: Sequence[Guide], fluency: float) -> None:
        def latents(x: Tensor) -> Latents:
            x = self.space.as_seen(x, self.own, self.clock)
            words = self.space.logits(x, self.clock, self.keys).softmax(-1)
            return Latents(x, self.clock, words, self.present, self.easy_first)

        steered = steer(self.x, self.space.sigma(self.own)[..., None], latents, guides, fluency)
        self.x = steered.where(self.free[..., None], self.x)


def _with_plain_half(conditions: Conditions, styles: int) -> Conditions | None:
    """Guidance pushes away from the same batch without its style and its hints. None if it has neither to lose."""
    if styles == 1 and conditions.hints is None:
        return None
    hints = conditions.hints if conditions.hints is None else 0 * conditions.hints
    plain = conditions._replace(gamma=conditions.gamma * (styles == 1), hints=hints)
    return Conditions._make(
        None if a is None or b is None else torch.cat([a, b]) for a, b in zip(conditions, plain, strict=True)
    )


@torch.no_grad()
def denoise(
    network: Network, conditions: Conditions, starts: tuple[Start, Start], keywords: Keywords | None,
    schedule: Schedule, request: Request, allowed_words: Tensor, guides: Sequence[Guide], probe: Probe | None = None,
) -> Iterator[Step]:  # fmt: skip
    """The last step's likeliest tags and words are the result."""
    embeddings, space, present = network.embeddings, network.word_space, conditions.present
    tag_identity = torch.eye(len(network.tag_space.vectors), device=embeddings.device)
    tags = _Walk(network.tag_space, tag_identity, starts[0], schedule.start, present, 0.0, tag_identity.any(0))
    words = _Walk(space, embeddings, starts[1], schedule.start, present, request.easy_first, allowed_words)
    doubled = _with_plain_half(conditions, network.config.styles) if request.guidance != 1 else None
    unguided, guided = network.prepare(conditions, probe), doubled and network.prepare(doubled, probe)
    penalties = Penalties(space.log_prior, starts[1].held >= 0) if request.solver == "cooled" else None
    likeliest = None

    for step in range(schedule.steps):
        before, after = schedule.clocks(step), schedule.clocks(step + 1)
        tag_move, word_move = (move_at(clock / schedule.start, request.variety, request.solver) for clock in before)
        tags.hold_what_is_due(step)
        if words.hold_what_is_due(step) and keywords:
            keywords = keywords.within(words.free & present, words.held)
        (tag_input, tag_logits), (word_input, word_logits) = tags.observe(), words.observe()
        if guided and word_move.guided:
            inputs = (Stream(*(torch.cat([part, part]) for part in stream)) for stream in (tag_input, word_input))
            halves = (output.float().chunk(2) for output in network(*inputs, *guided))
            context = Prediction._make(plain.lerp(own, request.guidance) for own, plain in halves)
        else:
            context = network(tag_input, word_input, *unguided)
        word_query = (context.words / word_move.temperature).to(embeddings.dtype)
        word_logits.flatten(0, 1).addmm_(word_query.flatten(0, 1), embeddings.T)
        if penalties:
            penalties.apply(word_logits, likeliest, rarity_penalty(request.variety))
        tag_posterior = (tag_logits + context.tags / tag_move.temperature).softmax(-1)
        word_posterior = word_logits.softmax(-1)
        if keywords:
            word_posterior = keywords.condition(word_posterior, final=after[1] == 0)
        likeliest = top_candidates(word_posterior, CANDIDATES)
        s0, x0 = tags.predict(tag_posterior), words.predict(word_posterior, context.residual)
        if after[1] == 0 and network.adapter:  # the decoder knows nothing of easy-first gains
            x0 = x0 - word_posterior.float() @ (words.codes - space.codes())
        yield Step(tag_posterior, likeliest, x0)
        if after[0] < before[0]:
            tags.advance(tag_posterior, s0, step, after[0], tag_move)
        if 0 < after[1] < before[1]:
            words.advance(word_posterior, x0, step, after[1], word_move)
            if guides:
                words.follow(guides, request.fluency)
