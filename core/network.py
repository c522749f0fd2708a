"""The denoiser of a syntax and a text stream, each position at its own noise level."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from core.adapter import Adapter
from core.blocks import Block, Context, Probe, norm, zero_linear
from core.config import MAX_KEYWORDS, MAX_LENGTH, STATE_WIDTH, NetworkConfig
from core.corrections import Corrections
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
    hints: Tensor | None = None  # (B, L, hint width) the phrases and the content that are asked for


class Stream(NamedTuple):
    """One stream at one step, as the network sees it. A belief is a posterior's mean embedding."""

    x: Tensor  # (B, L, d) noisy vectors
    clock: Tensor  # (B, L) 0 is clean and 1 is pure noise
    evidence: Tensor  # (B, L, E) the belief from x alone, without context
    previous: Tensor  # (B, L, E) the previous step's belief, or zeros (self-conditioning)


class Prediction(NamedTuple):
    tags: Tensor  # (B, L, tags) logits
    words: Tensor  # (B, L, E or E + R) queries, whose product with `Network.output_table` is the word logits
    residual: Tensor  # (B, L, d) what context adds to a word's mean state; (B, L, 0) without an encoder


class _SeparateInputs(nn.ModuleList):
    """Embeds each stream from its own features alone."""

    def __init__(self, features: list[int], widths: list[int]) -> None:
        super().__init__(nn.Linear(size, width, bias=False) for size, width in zip(features, widths, strict=True))
        self.features = features

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([layer(own) for layer, own in zip(self, features.split(self.features, -1), strict=True)], -1)


class Network(nn.Module):
    """Gives context only. A posterior is softmax(context + log prior + log likelihood of x)."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.config = config
        self.word_space = NoiseSpace(
            config.vocabulary_size,
            config.noise_width,
            learned=config.latent == "learned",
            contextual=config.state_slots > 0,
            in_turn=config.easy_first == "buckets",
        )
        self.tag_space = NoiseSpace(len(TAGS), len(TAGS))
        self.widths = config.stream_widths
        width = sum(self.widths)
        sizes = [3 * len(TAGS)] * config.has_syntax + [config.noise_width + 2 * config.embedding_width]
        self.features = features = [size + 2 * CLOCK_HARMONICS for size in sizes]

        self.embeddings = nn.Parameter(torch.randn(config.vocabulary_size, config.embedding_width))
        if config.personalisation == "player":
            self.personalities = nn.Parameter(torch.randn(config.personalities, config.personality_width))
            self.style_logits = nn.Parameter(torch.randn(config.styles, config.personalities))
        else:
            self.style_tokens = nn.Parameter(torch.randn(config.styles, config.embedding_width))
        if config.style_words:
            self.word_biases = nn.Parameter(torch.zeros(config.vocabulary_size, self.gammas().shape[1]))
        self.corrections = Corrections(self.gammas().shape[1], config.vocabulary_size) if config.calibrated else None
        self.keyword_order = nn.Parameter(0.3 * torch.randn(MAX_KEYWORDS, config.embedding_width))
        self.from_start = nn.Parameter(0.05 * torch.randn(MAX_LENGTH, width))
        self.from_end = nn.Parameter(0.05 * torch.randn(MAX_LENGTH, width))
        self.separate = config.architecture in ("cascade", "noncascade")
        self.stream_input = (
            _SeparateInputs(features, self.widths) if self.separate else nn.Linear(sum(features), width, bias=False)
        )
        self.condition_input = nn.Linear(3, width)
        self.blocks = nn.ModuleList(Block(config) for _ in range(config.blocks))
        self.tag_output = zero_linear(self.widths[0], len(TAGS))
        self.word_output = zero_linear(config.text_width, config.embedding_width)
        self.hint_input = zero_linear(config.hint_width, width) if config.hint_width else None
        if config.state_slots:
            self.projection = nn.Linear(config.state_slots * STATE_WIDTH, config.noise_width).requires_grad_(False)
            self.residual_output = zero_linear(config.text_width, config.noise_width)
        self.adapter = Adapter(config) if config.readout == "decoder" else None

    @property
    def style_table(self) -> Tensor:
        """All that is a style's own, a row for each."""
        return self.style_logits if self.config.personalisation == "player" else self.style_tokens

    def gammas(self) -> Tensor:
        """(K, R) each learned style's personality weights, which sum to 1. An isolated token is its own only one."""
        if self.config.personalisation == "token":
            return torch.eye(self.config.styles, device=self.style_tokens.device)
        return self.style_logits.float().softmax(-1)

    def output_table(self) -> Tensor:
        """(V, E or E + R) The biases ride on the same product, so guidance and temperature act on them too."""
        return torch.cat([self.embeddings, self.word_biases], 1) if self.config.style_words else self.embeddings

    def prepare(self, conditions: Conditions, probe: Probe | None = None) -> tuple[Tensor, Context]:
        """All that does not change from step to step: a bias on the input (B, L, width), and the blocks' context."""
        present, gamma, easy_first, edges, keyword_ids, hints = conditions
        dtype, device = self.embeddings.dtype, present.device
        position = torch.arange(present.shape[1], device=device)
        remaining = (present.sum(1, keepdim=True) - 1 - position).clamp(min=0)  # (B, L)
        flags = torch.cat([easy_first[:, None], edges], 1).to(dtype)
        bias = self.from_start[position] + self.from_end[remaining] + self.condition_input(flags)[:, None]
        if self.hint_input and hints is not None:
            bias = bias + self.hint_input(hints.to(dtype))

        half = self.config.head_width // 2
        angles = position.repeat(len(self.widths))[:, None, None, None] * ROTARY_BASE ** -(
            torch.arange(half, device=device) / half
        )
        cos, sin = torch.cat([angles.cos(), angles.cos()], -1), torch.cat([-angles.sin(), angles.sin()], -1)

        visible, prompt, personalities = [present] * len(self.widths), [], None
        if self.config.personalisation == "player":
            # E_k = diag(gamma) P^T, scaled so that its size does not shrink as R grows.
            personalities = (gamma[..., None] * self.personalities * math.sqrt(self.config.personalities)).to(dtype)
        else:
            visible.append(torch.ones_like(present[:, :1]))
            prompt.append((gamma.to(dtype) @ self.style_tokens)[:, None].to(dtype))
        if keyword_ids is not None:
            visible.append(keyword_ids >= 0)
            prompt.append(self.embeddings[keyword_ids] + self.keyword_order[: keyword_ids.shape[1]])
        readable = torch.cat(visible, 1)[:, None, None]
        if self.separate:
            stream = torch.arange(readable.shape[-1], device=device) // len(position)  # the prompt's is 2 or more
            readable = readable & ((stream[: 2 * len(position), None] == stream) | (stream > 1))
        tensors = (cos, sin, present[..., None], torch.where(readable, 0.0, -math.inf))
        cos, sin, present, key_bias = (tensor.to(dtype) for tensor in tensors)
        return bias, Context(
            cos, sin, present, key_bias, personalities, torch.cat(prompt, 1) if prompt else None, gamma, probe
        )

    def states(self, tags: Stream, words: Stream, bias: Tensor, context: Context) -> list[Tensor]:
        """Each stream after the last block."""
        features = _features(tags, self.tag_space, math.sqrt(len(TAGS))) if self.config.has_syntax else []
        features += _features(words, self.word_space, 1.0)
        h = self.stream_input(torch.cat([feature.to(bias.dtype) for feature in features], -1)) + bias
        embedded = list(h.split(self.widths, -1))  # (B, L, that stream's width)
        states = [part.contiguous() for part in embedded]  # other tensors, or the first block is compiled on its own
        for block in self.blocks:
            states = block(states, embedded, context)
        return states

    def forward(self, tags: Stream, words: Stream, bias: Tensor, context: Context) -> Prediction:
        states = [norm(state) for state in self.states(tags, words, bias, context)]
        # Without a syntax stream, tags are only read off the text for display, and teach it nothing.
        syntax, text = states if self.config.has_syntax else (states[0].detach(), states[0])
        queries = self.word_output(text) / math.sqrt(self.config.embedding_width)
        if self.config.style_words:
            queries = torch.cat([queries, context.gamma[:, None].expand(-1, text.shape[1], -1).to(queries.dtype)], -1)
        residual = self.residual_output(text) / math.sqrt(text.shape[-1]) if self.config.state_slots else text[..., :0]
        return Prediction(self.tag_output(syntax), queries, residual)


def _features(stream: Stream, space: NoiseSpace, belief_scale: float) -> list[Tensor]:
    angles = stream.clock[..., None] * (math.pi / 2 * 2 ** torch.arange(CLOCK_HARMONICS, device=stream.x.device))
    x = space.unit_variance(stream.x, stream.clock)
    return [x, belief_scale * stream.evidence, belief_scale * stream.previous, angles.sin(), angles.cos()]
