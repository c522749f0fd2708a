"""One stream's state in the reverse process."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from core.dynamics import Move
from core.network import Network, Stream
from core.plugins import Guide, Latents, steer
from core.space import PURE_NOISE_SIGMA, NoiseSpace

FREE, UNKNOWN = -1, -2  # in place of a held id; a pinned word outside the vocabulary stays pure noise
STARTED_FIRST = 1000.0  # outweighs any surprisal, so that a bucket keeps its positions once its turn has come


class Start(NamedTuple):
    """One stream's inputs."""

    held: Tensor  # (B, L) ids, FREE or UNKNOWN
    noise: Tensor  # (steps, B, L, d) all the randomness that it will use
    source: Tensor | None = None  # (L,) or (B, L) ids to start from, in place of pure noise
    later: Sequence[tuple[int, int, int, int]] = ()  # (step, row, position, id) of what is held from that step on
    size: int | None = None  # how many of the first tokens it chooses among, until a later one is held; None is all


class Walk:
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
        self.belief, self.size = embeddings.new_zeros(*start.held.shape, embeddings.shape[1]), start.size

    @classmethod
    def of_tags(cls, network: Network, start: Start, clock: float, present: Tensor) -> "Walk":
        """A tag's embedding is its own one-hot vector."""
        identity = torch.eye(len(network.tag_space.vectors), device=present.device)
        return cls(network.tag_space, identity, start, clock, present, 0.0, identity.any(0))

    def hold_what_is_due(self, step: int) -> bool:
        due = [hold[1:] for hold in self.later if hold[0] == step]
        for row, position, token in due:
            self.held[row, position], self.free[row, position] = token, False
            self.clock[row, position] = self.own[row, position] = float(token < 0)
            pure_noise = self.noise[step, row, position] * PURE_NOISE_SIGMA
            self.x[row, position] = self.codes[token] if token >= 0 else pure_noise
            self.size = self.size if self.size and token < self.size else None
        return bool(due)

    def observe(self) -> tuple[Stream, Tensor]:
        """The network's input, and the context-free logits (B, L, V)."""
        x = self.space.as_seen(self.x, self.own, self.clock)
        logits = self.space.logits(x, self.clock, self.keys[: self.size])
        return Stream(x, self.clock, logits.softmax(-1) @ self.embeddings[: self.size], self.belief), logits

    def predict(self, posterior: Tensor, residual: Tensor | None = None) -> Tensor:
        mean, self.belief = (posterior @ self.values[: self.size]).tensor_split([self.codes.shape[1]], -1)
        return self.space.denoised(mean.float(), residual, self.x, self.own)

    def advance(self, posterior: Tensor, x0: Tensor, step: int, after: float, move: Move) -> None:
        own = clock = self.clock.masked_fill(self.free, after)
        if self.space.in_turn:  # the words are not known yet, so their importance is guessed
            surprisal = -(posterior.float() @ self.space.log_prior[: self.size])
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
