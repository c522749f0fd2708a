"""The forward process for a batch: its clocks, its noise, and the hints that it comes with."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from core.config import LABELS, Architecture, NetworkConfig
from core.hardware import send
from core.hints import hint_features
from core.space import NoiseSpace
from train.importance import text_importance
from train.windows import Batch

CASCADE_SYNTAX_SHARE = 0.25  # of its rows; tags are much easier than words
TREE_SHARE, SPAN_SHARE, CONTENT_SHARE = 0.25, 0.35, 0.3  # of the rows
FOCUSED_CLOCKS = (0, 0.12, 0.82, 1), (0, 0.28, 0.75, 1)  # shares of the rows, and the text clocks that they lie below


def draw_clocks(
    rows: int, length: int, generator: torch.Generator, architecture: Architecture, *, focused: bool = False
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
    place = (torch.randperm(rows, generator=generator)[:, None] + uniform()) / rows
    text = torch.from_numpy(np.interp(place.numpy(), *FOCUSED_CLOCKS)).float() if focused else place**0.75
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


def draw_easy_first(generator: torch.Generator) -> float:
    """Both ends of the range get a share of their own."""
    return (2 * torch.rand((), generator=generator) - 0.6).clamp(0, 1).item()


def noised(space: NoiseSpace, clean: Tensor, clock: Tensor, generator: torch.Generator) -> Tensor:
    if not clean.is_cpu:  # drawing a large batch's noise on the CPU would take longer than the GPU's whole pass
        generator = torch.Generator(clean.device).manual_seed(int(torch.randint(2**31, (), generator=generator)))
    noise = torch.randn(clean.shape, generator=generator, device=clean.device)
    return clean + noise * space.sigma(clock).where(clock > 0, 0.0)[..., None]


def noised_words(
    space: NoiseSpace, batch: Batch, clock: Tensor, easy_first: float, generator: torch.Generator
) -> tuple[Tensor, Tensor]:
    """The clean latents, and the noisy ones as the network sees them: both (B, L, d)."""
    clean = start = space.codes(easy_first)[batch.words]
    if batch.latents is not None:
        clean = clean + batch.latents - space.vectors[batch.words]
        start = clean.where(clock[..., None] > 0, start)  # the sampler holds a word without knowing its context
    own = clock
    if space.in_turn:
        importance = text_importance(batch.words.clamp(min=0).cpu().numpy(), -space.log_prior.cpu().numpy())
        own = space.own_clocks(clock, torch.from_numpy(importance).to(clock), (clock > 0) & (batch.words >= 0))
    return clean, space.as_seen(noised(space, start, own, generator), own, clock)


def draw_hints(config: NetworkConfig, batch: Batch, generator: torch.Generator) -> Tensor | None:
    """A row is told its whole tree, a few of its phrases or none; and apart from that, some of its attributes."""
    if not config.hint_width:
        return None

    def uniform(*shape: int) -> Tensor:
        return send(torch.rand(len(batch.words), *shape, generator=generator), batch.words.device)

    def a_few(truths: Tensor, rows: Tensor) -> Tensor:
        """In those rows, one at random, and now and then more."""
        if not truths.numel():
            return truths
        flat = truths.flatten(1) * uniform(truths[0].numel())
        floor = flat.amax(1) * uniform().where(uniform() < 0.3, 1.0)
        return ((flat >= floor[:, None]) & (flat > 0) & rows[:, None]).view_as(truths).float()

    kind, chart = uniform(), F.pad(batch.chart, (0, len(LABELS) - batch.chart.shape[-1]))
    whole = (kind < TREE_SHARE) & chart.flatten(1).any(1)
    chart = chart.where(whole[:, None, None, None], a_few(chart, kind > 1 - SPAN_SHARE))
    return hint_features(config, chart, whole, a_few(batch.attributes, uniform() < CONTENT_SHARE))
