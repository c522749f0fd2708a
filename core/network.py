"""STDiff: one network that denoises a syntax and a text stream, each position at its own noise level."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.blocks import Block, Context, norm, zero_linear
from core.config import MAX_KEYWORDS, MAX_LENGTH, NetworkConfig
from core.space import NoiseSpace
from core.tags import TAGS

CLOCK_HARMONICS = 4
ROTARY_BASE = 1000.0


class Conditions(NamedTuple):
    """What stays fixed along a trajectory."""

    present: Tensor  # (B, L) bool; False past a text's end
    gamma: Tensor  # (B, R) personality weights; all zero is the null style
    easy_first: Tensor  # (B,) strength
    edges: Tensor  # (B, 2) whether the text opens, and whether it closes, its document
    keywords: Tensor | None = None  # (B, K) word ids, -1 where there is none


class Stream(NamedTuple):
    """One stream at one step, as the network sees it. A belief is a posterior's mean embedding."""

    x: Tensor  # (B, L, d) noisy vectors
    clock: Tensor  # (B, L) 0 is clean and 1 is pure noise
    evidence: Tensor  # (B, L, E) the belief from x alone, without context
    previous: Tensor  # (B, L, E) the previous step's belief, or zeros (self-conditioning)


class Network(nn.Module):
    """Gives context only. A posterior is softmax(context + log prior + log likelihood of x)."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.word_space = NoiseSpace(config.vocabulary_size, config.noise_width)
        self.tag_space = NoiseSpace(len(TAGS), len(TAGS))
        self.widths = [config.syntax_width, config.text_width]
        width = sum(self.widths)
        stream_features = 3 * len(TAGS) + config.noise_width + 2 * config.embedding_width + 4 * CLOCK_HARMONICS

        self.embeddings = nn.Parameter(torch.randn(config.vocabulary_size, config.embedding_width))
        self.personalities = nn.Parameter(torch.randn(config.personalities, config.personality_width))
        self.style_logits = nn.Parameter(torch.randn(config.styles, config.personalities))
        self.keyword_order = nn.Parameter(0.3 * torch.randn(MAX_KEYWORDS, config.embedding_width))
        self.from_start = nn.Parameter(0.05 * torch.randn(MAX_LENGTH, width))
        self.from_end = nn.Parameter(0.05 * torch.randn(MAX_LENGTH, width))
        self.stream_input = nn.Linear(stream_features, width, bias=False)
        self.condition_input = nn.Linear(3, width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.tag_output = zero_linear(config.syntax_width, len(TAGS))
        self.word_output = zero_linear(config.text_width, config.embedding_width)

    def gammas(self) -> Tensor:
        """(K, R) each learned style's personality weights, which sum to 1."""
        return self.style_logits.float().softmax(-1)

    def prepare(self, conditions: Conditions) -> tuple[Tensor, Context]:
        """All that does not change from step to step: a bias on the input (B, L, width), and the blocks' context."""
        present, gamma, easy_first, edges, keyword_ids = conditions
        dtype, device = self.embeddings.dtype, present.device
        position = torch.arange(present.shape[1], device=device)
        remaining = (present.sum(1, keepdim=True) - 1 - position).clamp(min=0)  # (B, L)
        flags = torch.cat([easy_first[:, None], edges], 1).to(dtype)
        bias = self.from_start[position] + self.from_end[remaining] + self.condition_input(flags)[:, None]

        half = self.config.head_width // 2
        angles = position.repeat(2)[:, None, None, None] * ROTARY_BASE ** -(torch.arange(half, device=device) / half)
        cos, sin = torch.cat([angles.cos(), angles.cos()], -1), torch.cat([-angles.sin(), angles.sin()], -1)

        visible, keywords = present.repeat(1, 2), None
        if keyword_ids is not None:
            visible = torch.cat([visible, keyword_ids >= 0], 1)
            keywords = self.embeddings[keyword_ids] + self.keyword_order[: keyword_ids.shape[1]]
        key_bias = torch.where(visible, 0.0, -math.inf)[:, None, None]
        # E_k = diag(gamma) P^T, scaled so that its size does not shrink as R grows.
        personalities = gamma[..., None] * self.personalities * math.sqrt(self.config.personalities)
        tensors = (cos, sin, present[..., None], key_bias, personalities)
        cos, sin, present, key_bias, personalities = (tensor.to(dtype) for tensor in tensors)
        return bias, Context(cos, sin, present, key_bias, personalities, keywords)

    def forward(self, tags: Stream, words: Stream, bias: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """Tag logits (B, L, tags), and word queries (B, L, E) whose product with the embeddings is the word logits."""
        features = [*_features(tags, self.tag_space, math.sqrt(len(TAGS))), *_features(words, self.word_space, 1.0)]
        h = self.stream_input(torch.cat([feature.to(bias.dtype) for feature in features], -1)) + bias
        syntax, text = (part.contiguous() for part in h.split(self.widths, -1))  # (B, L, that stream's width)
        for block in self.blocks:
            syntax, text = block(syntax, text, context)
        return self.tag_output(norm(syntax)), self.word_output(norm(text)) / math.sqrt(self.config.embedding_width)


def _features(stream: Stream, space: NoiseSpace, belief_scale: float) -> list[Tensor]:
    angles = stream.clock[..., None] * (math.pi / 2 * 2 ** torch.arange(CLOCK_HARMONICS, device=stream.x.device))
    x = space.unit_variance(stream.x, stream.clock)
    return [x, belief_scale * stream.evidence, belief_scale * stream.previous, angles.sin(), angles.cos()]
