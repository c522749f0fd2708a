"""How sigma follows the clock."""

import math

import numpy as np
import torch
from torch import Tensor

from core.config import NoiseSchedule
from core.space import CLEAN_SIGMA, CLOCK_KNOTS, PURE_NOISE_SIGMA, NoiseSpace

DRAWS = 2048


def log_sigmas(space: NoiseSpace, schedule: NoiseSchedule) -> Tensor:
    """(CLOCK_KNOTS,) The papers' schedules give the share of x's variance that is signal, 1 / (1 + sigma²)."""
    if schedule == "even":
        return _even(space)
    clock = torch.linspace(0, 1, CLOCK_KNOTS)
    signal = 1 - (clock + 1e-4).sqrt() if schedule == "sqrt" else ((clock + 0.008) / 1.008 * math.pi / 2).cos() ** 2
    return (1 / signal.clamp(min=1e-9) - 1).sqrt().clamp(CLEAN_SIGMA, PURE_NOISE_SIGMA).log()


def _even(space: NoiseSpace) -> Tensor:
    """Context-free cross-entropy is linear in the clock, so each step reveals about as much."""
    vectors = space.codes()
    tokens = torch.multinomial(space.log_prior.exp(), DRAWS, replacement=True)
    noise = torch.randn(DRAWS, vectors.shape[1]) @ vectors.T
    closeness = vectors[tokens] @ vectors.T - vectors.square().sum(1) / 2
    tried = torch.linspace(math.log(CLEAN_SIGMA), math.log(PURE_NOISE_SIGMA), 64)
    entropies = []
    for variance in (2 * tried).exp() + space.spread:
        # The posterior's entropy has the same expectation as its cross-entropy, with less variance.
        logits = space.log_prior + (closeness + variance.sqrt() * noise) / variance
        entropies.append(torch.special.entr(logits.softmax(1)).sum(1).mean().item())
    rising = np.maximum.accumulate(entropies)
    knots = np.interp(np.linspace(0, rising[-1], CLOCK_KNOTS), rising, tried)
    knots[[0, -1]] = tried[[0, -1]]
    return torch.from_numpy(knots)
