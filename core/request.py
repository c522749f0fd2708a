"""What to generate. Python, the command line and the app all build one of these, so they share defaults and checks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Literal, NamedTuple, get_args

from core.config import MAX_LENGTH
from core.dynamics import SOLVERS, Solver
from core.errors import InputError, shown, unknown
from core.plugins import Guide


class Bounds(NamedTuple):
    low: float
    high: float
    whole: bool = False

    def check(self, name: str, value: object) -> None:
        is_number = isinstance(value, Integral if self.whole else Real) and not isinstance(value, bool)
        if not (is_number and self.low <= value <= self.high):  # type: ignore[operator]  # NaN fails here too
            kind = "a whole number" if self.whole else "a number"
            raise InputError(f"{name} must be {kind} from {self.low:,} to {self.high:,}, not {shown(value)}.")


BOUNDS = {
    "n": Bounds(1, 20_000, whole=True),
    "seed": Bounds(0, 2**32 - 1, whole=True),
    "steps": Bounds(2, 500, whole=True),
    "t1": Bounds(0, 1),
    "t2": Bounds(0, 1),
    "easy_first": Bounds(0, 1),
    "guidance": Bounds(0, 10),
    "variety": Bounds(0, 1),
    "candidates": Bounds(1, 50, whole=True),
    "strength": Bounds(0.05, 1),
    "fluency": Bounds(0.01, 10),
}
# direct: tags are held, and the network is told the phrases and the content. classifier: gradient updates alone.
Control = Literal["auto", "direct", "classifier"]
Readout = Literal["auto", "rounding", "decoder"]
CHOICES = {"solver": SOLVERS, "control": get_args(Control), "readout": get_args(Readout)}
WEIGHT_BOUNDS = Bounds(-10, 10)
LENGTH_BOUNDS = Bounds(1, MAX_LENGTH, whole=True)


@dataclass(frozen=True, kw_only=True)
class Request:
    style: str | Mapping[str, float] | None = None  # a name, or a weight per name; the model's first if left out
    gamma: Sequence[float] | None = None  # raw personality weights, in place of `style`
    n: int = 4
    seed: int = 0
    length: int | tuple[int, int] | str | None = None  # 24, (10, 20) or "10-20"
    pos: str | Sequence[str] | None = None  # "DET NOUN _ ADJ"
    template: str | None = None  # "the pizza was _ but _ _ _"
    keywords: str | Sequence[str] | None = None  # 'I visited "coffee shop"', or ["I", "visited", "coffee shop"]
    content: str | None = None  # "food: Japanese; area: riverside"
    tree: str | None = None  # "(S (NP DET NOUN) (VP AUX (ADJP _ ADJ)) PUNCT)"
    spans: str | None = None  # "1-2 NP, 5-7 PP"
    source: str | None = None  # a sentence to rewrite, in place of starting from pure noise
    strength: float = 0.45  # how far the source is noised
    keep_syntax: bool = False  # whether the source's tags are held
    control: Control = "auto"  # how pos, content, tree and spans are met
    guides: Sequence[Guide] = ()  # classifiers of one's own
    fluency: float = 0.1  # lambda: the lower, the harder a classifier pulls
    readout: Readout = "auto"
    t1: float | None = None  # the syntax clock runs from T to t1 * T; left out, these two suit the model
    t2: float | None = None  # the text clock runs from t2 * T to 0
    easy_first: float = 0.5
    steps: int | None = None  # left out, they suit the model and the request
    guidance: float | None = None  # left out, it suits the model
    variety: float = 0.65  # 0 is the most fluent and 1 the most varied
    solver: Solver = "cooled"
    candidates: int = 1  # written for each sample; the one of minimum Bayes risk is kept

    def __post_init__(self) -> None:
        for name, bounds in BOUNDS.items():
            if getattr(self, name) is not None or name not in ("t1", "t2", "steps", "guidance"):
                bounds.check(name, getattr(self, name))
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise unknown(name, getattr(self, name), choices)
        if not isinstance(self.keep_syntax, bool):
            raise InputError(f"keep_syntax must be True or False, not {shown(self.keep_syntax)}.")
        if not isinstance(self.guides, Sequence) or not all(map(callable, self.guides)):
            raise InputError(f"guides must be a list of functions, not {shown(self.guides)}.")
        if self.n * self.candidates > BOUNDS["n"].high:
            raise InputError(f"n times candidates must be at most {BOUNDS['n'].high:,}. Lower one of them.")
        if self.t1 is not None and self.t2 is not None and self.t1 > self.t2:
            raise InputError(
                f"t1 ({self.t1:g}) is greater than t2 ({self.t2:g}), so syntax would finish before a gap with nothing "
                "to denoise. Lower t1 or raise t2; equal values give the cascade."
            )
        if self.style is not None and self.gamma is not None:
            raise InputError("Give either style or gamma, not both: a style is a way to set gamma.")
        self.length_range()

    def length_range(self) -> tuple[int, int] | None:
        """Both ends included."""
        length = self.length
        if length is None or (isinstance(length, str) and not length.strip()):
            return None
        if isinstance(length, str):
            match = re.fullmatch(r"(\d{1,9})(?: *(?:-|\u2013|\.\.|to) *(\d{1,9}))?", length.strip().lower())
            if not match:
                raise InputError(f"length must be a number such as 24 or a range such as 10-20, not {shown(length)}.")
            length = int(match[1]), int(match[2] or match[1])
        low, high = length if isinstance(length, tuple | list) and len(length) == 2 else (length, length)
        for end in (low, high):
            LENGTH_BOUNDS.check("length", end)
        if low > high:
            raise InputError(f"The length range {low}-{high} runs backwards. Write it as {high}-{low}.")
        return low, high
