"""Noise a batch, and score the network's posteriors against the clean words and tags."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config import Architecture
from core.network import Conditions, Network, Stream
from core.space import NoiseSpace

NULL_STYLE_SHARE = 0.1
CASCADE_SYNTAX_SHARE = 0.25  # of its rows; tags are much easier than words


class Batch(NamedTuple):
    """Texts of one length."""

    words: Tensor  # (B, L) ids, -1 outside the vocabulary
    tags: Tensor  # (B, L)
    styles: Tensor  # (B,)
    edges: Tensor  # (B, 2)
    keywords: Tensor  # (B, K), -1 where there is none


def draw_clocks(
    rows: int, length: int, generator: torch.Generator, architecture: Architecture
) -> tuple[Tensor, Tensor]:
    """Syntax and text clocks (B, L). The mix covers every schedule and constraint that the sampler offers."""

    def uniform(columns: int = 1) -> Tensor:
        return torch.rand(rows, columns, generator=generator)

    def some_positions(share_of_rows: float) -> Tensor:
        scattered = uniform(length) < uniform()
        before_cut = torch.arange(length) < uniform() * length
        one_side = before_cut ^ (uniform() < 0.3)
        return torch.where(uniform() < 0.7, scattered, one_side) & (uniform() < share_of_rows)

    # Stratified, so that each batch spans the whole trajectory and its gradient varies less.
    text = ((torch.randperm(rows, generator=generator)[:, None] + uniform()) / rows) ** 0.75
    kind = uniform()
    syntax = text.where(kind < 0.5, text * uniform())  # in step with the text, or ahead of it
    syntax = syntax.where(kind < 0.75, 0.0).where(kind < 0.92, uniform())  # or finished, or independent

    alone = uniform()
    syntax = syntax.where((alone > 0.06) & (alone < 0.98), uniform() ** 0.75)
    text = text.where(alone > 0.06, 1.0).where(alone < 0.98, 0.0)  # the cascade's first phase; tagging
    if architecture == "cascade":  # a row trains one network or the other
        first_phase = uniform() < CASCADE_SYNTAX_SHARE
        syntax, text = (uniform() ** 0.75).where(first_phase, 0.0), text.where(~first_phase, 1.0)
    syntax = syntax.where(~some_positions(0.12), 0.0)
    return torch.ones_like(syntax) if architecture == "text-only" else syntax, text.where(~some_positions(0.18), 0.0)


def _noised(space: NoiseSpace, clean: Tensor, clock: Tensor, generator: torch.Generator) -> Tensor:
    noise = torch.randn(clean.shape, generator=generator).to(clean.device)
    return clean + noise * space.sigma(clock).where(clock > 0, 0.0)[..., None]


def _belief(logits: Tensor, embeddings: Tensor) -> Tensor:
    return logits.softmax(-1) @ embeddings


def _summed_cross_entropy(logits: Tensor, targets: Tensor) -> Tensor:
    return F.cross_entropy(logits, targets, ignore_index=-1, reduction="sum")


class DenoisingLoss(nn.Module):
    """A module, so that accelerate can wrap the whole computation for several processes."""

    def __init__(self, network: Network, *, compiled: bool = False) -> None:
        super().__init__()
        self.network = network
        self.belief, self.cross_entropy = _belief, _summed_cross_entropy
        if compiled:  # the blocks share one graph, so this takes a fraction of the time of compiling the whole
            for block in network.blocks:
                block.compile(dynamic=True)
            self.belief = torch.compile(_belief)
            self.cross_entropy = torch.compile(_summed_cross_entropy)

    def forward(self, batch: Batch, generator: torch.Generator, *, self_condition: bool) -> Tensor:
        """Nats per position: (tags, words)."""
        network, device = self.network, batch.words.device
        tag_space, word_space, embeddings = network.tag_space, network.word_space, network.embeddings
        rows, length = batch.words.shape
        # Both ends of the range get a share of their own.
        easy_first = (2 * torch.rand((), generator=generator) - 0.6).clamp(0, 1).item()
        styled = (torch.rand(rows, 1, generator=generator) > NULL_STYLE_SHARE).to(device)
        present = torch.ones_like(batch.words, dtype=torch.bool)
        gamma = network.gammas()[batch.styles] * styled
        prepared = network.prepare(Conditions(present, gamma, gamma.new_full((rows,), easy_first), *batch[3:]))

        clocks = draw_clocks(rows, length, generator, network.config.architecture)
        tag_clock, word_clock = (clock.to(device) for clock in clocks)
        word_clock = word_clock.where(batch.words >= 0, 1.0)  # no unknown token: such a position stays noise
        s = _noised(tag_space, tag_space.codes()[batch.tags], tag_clock, generator)
        x = _noised(word_space, word_space.codes(easy_first)[batch.words], word_clock, generator)
        tag_evidence = tag_space.queries(s, tag_clock) @ tag_space.keys().T  # (B, L, tags)
        word_evidence = word_space.queries(x, word_clock).flatten(0, 1) @ word_space.keys(easy_first).T  # (B * L, V)

        def logits(tags: Stream, words: Stream) -> tuple[Tensor, Tensor]:
            tag_context, word_queries = network(tags, words, *prepared)
            return tag_evidence + tag_context, word_evidence.addmm(word_queries.flatten(0, 1), embeddings.T)

        tag_belief, word_belief = (
            tag_evidence.softmax(-1),
            self.belief(word_evidence, embeddings).view(rows, length, -1),
        )
        tags = Stream(s, tag_clock, tag_belief, torch.zeros_like(tag_belief))
        words = Stream(x, word_clock, word_belief, torch.zeros_like(word_belief))
        if self_condition:
            with torch.no_grad():
                tag_logits, word_logits = logits(tags, words)
                tags = tags._replace(previous=tag_logits.softmax(-1))
                words = words._replace(previous=self.belief(word_logits, embeddings).view(rows, length, -1))
        tag_logits, word_logits = logits(tags, words)
        tag_loss = _summed_cross_entropy(tag_logits.flatten(0, 1), batch.tags.flatten())
        return torch.stack([tag_loss, self.cross_entropy(word_logits, batch.words.flatten())]) / (rows * length)
