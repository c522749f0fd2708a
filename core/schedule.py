"""The two streams' clocks, step by step (the syntax-guided paper, section 4.1)."""

from dataclasses import dataclass
from typing import Literal

Phase = Literal["syntax", "both", "text"]


@dataclass(frozen=True)
class Schedule:
    """Syntax is denoised in steps [0, syntax_end), and text in steps [text_start, steps)."""

    steps: int
    syntax_end: int
    text_start: int

    @classmethod
    def of(cls, steps: int, t1: float, t2: float) -> "Schedule":
        """Each stream gets at least one step, and t1 == t2 always gives a true cascade."""
        syntax_end, text_start = max(round((1 - t1) * steps), 1), min(round((1 - t2) * steps), steps - 1)
        if t1 == t2:
            syntax_end = text_start = max(text_start, 1)
        return cls(steps, syntax_end, text_start)

    def clocks(self, done: int) -> tuple[float, float]:
        """(syntax, text) after `done` steps: 1 is pure noise and 0 is clean."""
        return max(1 - done / self.syntax_end, 0.0), min((self.steps - done) / (self.steps - self.text_start), 1.0)

    def phase(self, step: int) -> Phase:
        return "syntax" if step < self.text_start else "both" if step < self.syntax_end else "text"
