"""How boldly the sampler moves at each point of a stream's clock.

It explores while the text is noise, which is when texts come to differ, and grows careful as words settle, which is
when grammar is decided. At equal repetition, that reads better than any constant setting.
"""

from typing import Literal, NamedTuple, get_args

import numpy as np
from torch import Tensor

from core.config import GUIDED_ABOVE

Solver = Literal["cooled", "ddpm", "ddim"]  # ours, and the two that the papers use
SOLVERS = get_args(Solver)


class Move(NamedTuple):
    temperature: float  # of the context logits
    churn: float  # 0 is DDPM; 1 re-noises the prediction from scratch
    noise: float  # scales the fresh noise; below 1, words stay nearer the prediction
    deterministic: bool = False  # DDIM: shrink the noise that is there, and add none

    def towards(self, x: Tensor, x0: Tensor, before: Tensor, after: Tensor, noise: Tensor) -> Tensor:
        """Take `x` from sigma `before` to sigma `after`, given the prediction `x0` and unit `noise`."""
        if self.deterministic:
            return x0.lerp(x, after / before)
        kept = (after / before) ** 2 * (1 - self.churn)
        return x0.lerp(x, kept) + (after**2 - (kept * before) ** 2).clamp(min=0).sqrt() * self.noise * noise


# (temperature, churn, noise) at evenly spaced clocks from 0 (clean) to 1 (pure noise).
MOST_FLUENT = np.array([(0.4, 1, 0.6), (0.4, 1, 0.7), (0.45, 1, 0.9), (0.6, 0, 1), (0.9, 0, 1)])
MOST_VARIED = np.array([(0.6, 1, 0.8), (0.7, 1, 0.9), (0.85, 0.7, 1.1), (1.0, 0, 1), (1.1, 0, 1)])


def hurried_variety(variety: float, haste: float) -> float:
    """Fewer steps leave fewer chances to mend a bold choice."""
    return variety * (1 - 0.3 * haste)


def rarity_penalty(variety: float) -> float:
    return 2 * (1 - variety)


def spread_guidance(guidance: float, guided_above: float) -> float:
    """A model that is guided for longer is pushed more gently, by the same amount in all."""
    return guidance if guidance < 1 else 1 + (guidance - 1) * ((1 - GUIDED_ABOVE) / (1 - guided_above))


def move_at(clock: float, variety: float, solver: Solver) -> Move:
    knots = MOST_FLUENT + variety * (MOST_VARIED - MOST_FLUENT)
    temperature, churn, noise = (float(np.interp(clock, np.linspace(0, 1, len(knots)), column)) for column in knots.T)
    return Move(temperature, churn, noise) if solver == "cooled" else Move(temperature, 0, 1, solver == "ddim")
