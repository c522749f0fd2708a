"""The network's sizes."""

from dataclasses import dataclass

MAX_LENGTH = 64
MAX_KEYWORDS = 24


@dataclass(frozen=True, kw_only=True)
class NetworkConfig:
    """The defaults are the compact configuration, which is the shipped one."""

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

    @property
    def attention_width(self) -> int:
        return self.heads * self.head_width
