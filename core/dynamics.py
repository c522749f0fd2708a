"""How boldly the sampler moves at each point of a stream's clock.

It explores while the text is noise, which is when texts come to differ, and grows careful as words settle, which is
when grammar is decided. At equal repetition, that reads better than any constant setting.
"""

from typing import NamedTuple

import numpy as np

GUIDED_ABOVE = 0.4  # by this clock the style is decided, and guidance would only cost its second pass


class Move(NamedTuple):
    temperature: float  # of the context logits
    churn: float  # 0 is DDPM; 1 re-noises the prediction from scratch
    noise: float  # scales the fresh noise; below 1, words stay nearer the prediction


# At clocks 0 (clean), 0.5 and 1 (pure noise).
MOST_FLUENT = np.array([Move(0.5, 1.0, 0.7), Move(0.6, 1.0, 0.8), Move(1.0, 0.0, 1.0)])
MOST_VARIED = np.array([Move(0.8, 1.0, 0.9), Move(1.0, 1.0, 1.0), Move(1.2, 0.0, 1.2)])


def move_at(clock: float, variety: float) -> Move:
    knots = MOST_FLUENT + variety * (MOST_VARIED - MOST_FLUENT)
    return Move(*(float(np.interp(clock, (0, 0.5, 1), column)) for column in knots.T))
