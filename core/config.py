"""The network's kind and sizes."""

from dataclasses import dataclass
from typing import Literal, get_args

from core.errors import unknown

MAX_LENGTH = 64
MAX_KEYWORDS = 24

# stdiff: one attention over both streams (section 4.2). cascade: SynText, whose text network reads its syntax network's
# result (section 2). noncascade: two networks that read each other (section 4.1). text-only: no syntax stream.
Architecture = Literal["stdiff", "cascade", "noncascade", "text-only"]
# player: shared personalities (section 3). token: one isolated embedding per style, the paper's baseline (Table 3).
Personalisation = Literal["player", "token"]
KINDS = {"architecture": get_args(Architecture), "personalisation": get_args(Personalisation)}


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The defaults are the compact configuration, which is the shipped one."""

    architecture: Architecture = "stdiff"
    personalisation: Personalisation = "player"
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

    def __post_init__(self) -> None:
        for name, choices in KINDS.items():
            if getattr(self, name) not in choices:
                raise unknown(name, getattr(self, name), choices)

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_width

    @property
    def has_syntax(self) -> bool:
        return self.architecture != "text-only"

    @property
    def stream_widths(self) -> list[int]:
        """Syntax comes first wherever the streams are listed."""
        return [self.syntax_width] * self.has_syntax + [self.text_width]
