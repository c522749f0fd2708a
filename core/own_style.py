"""A style fitted to a user's own sentences, and its file."""

from dataclasses import asdict, dataclass
from pathlib import Path

from core.checkpoint import Style
from core.config import MAX_LENGTH
from core.errors import InputError, shown
from core.request import WEIGHT_BOUNDS, Bounds
from core.storage import parse_versioned, reading, versioned_json, write_atomically
from core.tags import TAGS

FORMAT_VERSION = 1
FEWEST_SENTENCES, MOST_SENTENCES, MAX_CHARACTERS, MAX_NAME = 10, 500, 200_000, 30
_MEASURE_BOUNDS = Bounds(-1e9, 1e9)


def style_name(typed: object) -> str:
    name = " ".join(str(typed).lower().split())
    if not 0 < len(name) <= MAX_NAME or "=" in name:
        raise InputError(f"A style's name has 1 to {MAX_NAME} characters and no =, unlike {shown(typed)}.")
    return name


@dataclass(frozen=True)
class OwnStyle:
    """It keeps its sentences, so that it can be fitted again to other weights than those it was made for."""

    counts: Style
    gamma: list[float]
    fingerprint: str  # of the model
    sentences: list[str]
    coverage: float  # the share of their words that the model knows
    gain: float  # nats per held-out word by which it beats the null style
    gain_error: float  # the standard error of that, over the held-out sentences

    @property
    def name(self) -> str:
        return self.counts.name

    def report(self) -> str:
        verdict = "That is a clear gain." if self.gain > 2 * self.gain_error else "That could be chance: a poor fit."
        return (
            f"The model knows {self.coverage:.0%} of the words in these {len(self.sentences)} sentences. On the fifth "
            f"that was held out, {self.name} beats no style by {self.gain:.3f} ± {self.gain_error:.3f} nats a word. "
            + verdict
        )

    def to_json(self) -> str:
        return versioned_json(FORMAT_VERSION, asdict(self))

    @classmethod
    def from_json(cls, content: str | bytes, path: Path = Path("That file")) -> "OwnStyle":
        with reading("saved style", path):
            if len(content) > 8 * MAX_CHARACTERS:
                raise ValueError("it is too large")
            fields = parse_versioned(content, FORMAT_VERSION, path)
            style = cls(Style(**fields.pop("counts")), **fields)
            lengths, tags = style.counts.length_counts, style.counts.tag_counts
            for weight in style.gamma:
                WEIGHT_BOUNDS.check("Each value of gamma", weight)
            for number in (*lengths, *tags, style.coverage, style.gain, style.gain_error):
                _MEASURE_BOUNDS.check("Each count and measure", number)
            whole = (len(lengths), len(tags)) == (MAX_LENGTH, len(TAGS)) and min(*lengths, *tags) >= 0 < min(
                sum(lengths), sum(tags)
            )
            if (
                not whole
                or style.name != style_name(style.name)
                or len("".join(style.sentences)) > MAX_CHARACTERS
                or len(style.sentences) > MOST_SENTENCES
            ):
                raise ValueError("its name, counts or sentences are out of range")
            return style

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_json().encode())

    @classmethod
    def load(cls, path: str | Path) -> "OwnStyle":
        return cls.from_json(Path(path).read_bytes(), Path(path))
