"""The two streams' clocks, step by step (the syntax-guided paper, section 4.1)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from core.config import FULL_STEPS, Architecture
from core.errors import InputError

Phase = Literal["syntax", "both", "text"]
# Words are decided between the clocks 0.65 and 0.3, so a short run hurries through the rest.
HURRIED_CLOCKS = (0, 0.25, 0.32, 0.38, 0.43, 0.48, 0.53, 0.58, 0.64, 0.71, 0.82, 1)
# Pure noise tells the network nothing, and looks much like a text at clock 0.84. So it leaps this share of the way.
LEAP = 1 / 12


def haste_of(steps: int) -> float:
    return float(np.interp(steps, (FULL_STEPS / 2, FULL_STEPS), (1, 0)))


def phase_times(architecture: Architecture, t1: float | None = None, t2: float | None = None) -> tuple[float, float]:
    """(t1, t2), filled in where left out and checked against what the architecture can do."""
    if architecture == "cascade":
        given = {time for time in (t1, t2) if time is not None} or {0.5}
        if len(given) > 1:
            raise InputError("A cascade model finishes its syntax before its text starts. Give t1 and t2 one value.")
        return min(given), min(given)
    times = 0.0 if t1 is None else t1, 1.0 if t2 is None else t2
    if architecture == "text-only" and times != (0, 1):
        raise InputError("This model has no syntax stream, so it has no phases. Leave t1 and t2 out.")
    return times


@dataclass(frozen=True)
class Schedule:
    """Syntax is denoised in steps [0, syntax_end), and text in steps [text_start, steps)."""

    steps: int
    syntax_end: int
    text_start: int
    start: float = 1.0  # both clocks' first value; below 1 when a sentence is rewritten
    haste: float = 0.0  # from 0, for even steps, to 1, for HURRIED_CLOCKS

    @classmethod
    def of(cls, steps: int, t1: float, t2: float, start: float = 1.0, haste: float = 0.0) -> "Schedule":
        """Each stream gets at least one step, and t1 == t2 always gives a true cascade."""
        syntax_end, text_start = max(round((1 - t1) * steps), 1), min(round((1 - t2) * steps), steps - 1)
        if t1 == t2:
            syntax_end = text_start = max(text_start, 1)
        return cls(steps, syntax_end, text_start, start, haste)

    def clocks(self, done: int) -> tuple[float, float]:
        """(syntax, text) after `done` steps: 1 is pure noise and 0 is clean."""
        return self.entering(done) if done else (self.start, self.start)

    def entering(self, step: int) -> tuple[float, float]:
        """The clocks at which the network sees the streams in a step. Only a leap makes them differ from `clocks`."""
        syntax, text = 1 - step / self.syntax_end, (self.steps - step) / (self.steps - self.text_start)
        return self._paced(max(syntax, 0.0)), self._paced(min(text, 1.0))

    def _paced(self, even: float) -> float:
        even *= 1 - LEAP * self.haste * (self.text_start == 0)  # a text that waits for its syntax stays pure noise
        hurried = float(np.interp(even, np.linspace(0, 1, len(HURRIED_CLOCKS)), HURRIED_CLOCKS))
        return self.start * (even + self.haste * (hurried - even))

    def phase(self, step: int) -> Phase:
        return "syntax" if step < self.text_start else "both" if step < self.syntax_end else "text"
