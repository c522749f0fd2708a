"""The network's kind and sizes."""

from dataclasses import dataclass
from typing import Literal, get_args

from core.errors import unknown

MAX_LENGTH = 64
MAX_KEYWORDS = 24
FULL_STEPS, QUICK_STEPS = 24, 10
GUIDANCE, GRADED_GUIDANCE = 4.0, 1.0
GUIDED_ABOVE = 0.7  # by this text clock a style is mostly decided, and guidance would only cost its second pass
LABELS = ("SBAR", "S", "VP", "PP", "NP", "ADJP", "ADVP", "WHNP", "NML", "QP")  # of phrases; the order is stored
ENCODERS = {"bart": "facebook/bart-base", "bert": "google-bert/bert-base-uncased"}
STATE_WIDTH = 768  # of both encoders
PIECE_SLOTS = 4  # BART's states kept for each word

# stdiff: one attention over both streams (section 4.2). cascade: SynText, whose text network reads its syntax network's
# result (section 2). noncascade: two networks that read each other (section 4.1). text-only: no syntax stream.
Architecture = Literal["stdiff", "cascade", "noncascade", "text-only"]
# player: shared personalities (section 3). token: one isolated embedding per style, the paper's baseline (Table 3).
Personalisation = Literal["player", "token"]
# What is noised for a word. fixed: a pretrained vector. learned: a trained one. bert, bart: a frozen encoder's state.
Latent = Literal["fixed", "learned", "bert", "bart"]
Readout = Literal["rounding", "decoder"]
Loss = Literal["cross-entropy", "mse"]
NoiseSchedule = Literal["even", "sqrt", "cosine"]
# gain: common words have longer vectors. buckets: Diffusion-LEF's schedule as written.
EasyFirst = Literal["gain", "buckets", "off"]
KINDS = {
    "architecture": get_args(Architecture),
    "personalisation": get_args(Personalisation),
    "latent": get_args(Latent),
    "readout": get_args(Readout),
    "loss": get_args(Loss),
    "noise_schedule": get_args(NoiseSchedule),
    "easy_first": get_args(EasyFirst),
}


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The defaults are the compact configuration, which is the shipped one."""

    architecture: Architecture = "stdiff"
    personalisation: Personalisation = "player"
    latent: Latent = "fixed"
    readout: Readout = "rounding"
    loss: Loss = "cross-entropy"
    noise_schedule: NoiseSchedule = "even"
    easy_first: EasyFirst = "gain"
    brackets: bool = False  # whether it can be told a text's phrases
    style_words: bool = False  # whether each personality also has a bias on every word
    attributes: int = 0  # how many field-value pairs it can be told
    vocabulary_size: int = 8192
    styles: int = 3
    blocks: int = 6
    text_width: int = 256
    syntax_width: int = 64
    heads: int = 4
    head_width: int = 32
    mlp_ratio: int = 4
    embedding_width: int = 128
    noise_width: int = 32
    personalities: int = 8
    personality_width: int = 32
    dropout: float = 0.0
    guided_above: float = GUIDED_ABOVE
    quick: bool = False  # whether plain requests take QUICK_STEPS by default, and then only its commoner words
    graded: bool = False  # whether training scales each text's γ by how plainly it shows its style
    calibrated: bool = False  # whether it has corrections to the words that it writes too often or too seldom

    def __post_init__(self) -> None:
        for name, choices in KINDS.items():
            if getattr(self, name) not in choices:
                raise unknown(name, getattr(self, name), choices)

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_width

    @property
    def guidance(self) -> float:
        """For a request that names none."""
        return GRADED_GUIDANCE if self.graded else GUIDANCE

    @property
    def has_syntax(self) -> bool:
        return self.architecture != "text-only"

    @property
    def overlaps(self) -> bool:
        """Whether syntax and text can be denoised at the same time."""
        return self.architecture in ("stdiff", "noncascade")

    @property
    def hint_width(self) -> int:
        return (3 * len(LABELS) + 1) * self.brackets + self.attributes

    @property
    def state_slots(self) -> int:
        """How many of an encoder's states make up a word's latent; 0 if it has no encoder."""
        return {"bart": PIECE_SLOTS, "bert": 1}.get(self.latent, 0)

    @property
    def stream_widths(self) -> list[int]:
        """Syntax comes first wherever the streams are listed."""
        return [self.syntax_width] * self.has_syntax + [self.text_width]
