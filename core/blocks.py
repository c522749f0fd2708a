"""The transformer block that every architecture shares: attention within and between streams, PLayer, and an MLP."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config import NetworkConfig


class Probe(NamedTuple):
    """Lists that the blocks add their attention to, for display."""

    attention: list[Tensor]  # per block (B, H, SL, SL + K)
    personalities: list[Tensor]  # per block and stream (B, L, R)


class Context(NamedTuple):
    """What every block reads besides the S streams."""

    cos: Tensor  # (SL, 1, 1, head width) rotary tables; a word and its tag share a position
    sin: Tensor
    present: Tensor  # (B, L, 1) 0 past a text's end
    key_bias: Tensor  # (B, 1, 1 or SL, SL + K) -inf at what may not be read
    personalities: Tensor | None  # (B, R, d_p) the paper's E_k
    prompt: Tensor | None  # (B, K, embedding width) the style's token, if it has one, and the keywords
    gamma: Tensor  # (B, R)
    probe: Probe | None = None


def norm(x: Tensor) -> Tensor:
    return F.rms_norm(x, x.shape[-1:], eps=1e-6)


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    return (x * cos).addcmul(x.roll(x.shape[-1] // 2, -1), sin)


def attend(q: Tensor, k: Tensor, v: Tensor, key_bias: Tensor, probe: Probe | None = None) -> Tensor:
    """(B, queries, H * D) from q, k and v of (B, positions, H, D)."""
    q, k, v = (part.transpose(1, 2) for part in (q, k, v))
    fused = not (q.is_cpu and q.requires_grad)  # at these lengths the CPU's kernel is six times slower backwards
    if probe or not fused:
        weights = (q @ k.mT * q.shape[-1] ** -0.5 + key_bias).softmax(-1)
        if probe:
            probe.attention.append(weights)
    attended = F.scaled_dot_product_attention(q, k, v, key_bias) if fused else weights @ v
    return attended.transpose(1, 2).flatten(2)


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class CrossAttention(nn.Module):
    """How one network reads the other's embeddings, with projections of its own (sections 2.2 and 4.1)."""

    def __init__(self, width: int, source_width: int, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = (config.heads, config.head_width)
        self.query = nn.Linear(width, config.attention_width, bias=False)
        self.key_value = nn.Linear(source_width, 2 * config.attention_width, bias=False)
        self.out = zero_linear(config.attention_width, width)
        # A shared bias and the rotation make each word start by reading its own tag, and each tag its own word.
        self.alignment = nn.Parameter(torch.ones(self.heads))

    def forward(self, h: Tensor, source: Tensor, context: Context) -> Tensor:
        length = h.shape[1]
        q = self.query(norm(h)).unflatten(-1, self.heads)
        k, v = self.key_value(norm(source)).unflatten(-1, (2, *self.heads)).unbind(2)
        cos, sin = context.cos[:length, 0], context.sin[:length, 0]
        q, k = (rotate(part + self.alignment, cos, sin).to(v.dtype) for part in (q, k))
        return self.out(attend(q, k, v, context.key_bias[:, :, :1, :length]))


class StreamLayer(nn.Module):
    """One stream's own weights in a block. `reads` is the width of the stream that it cross-attends to, if any."""

    def __init__(self, width: int, config: NetworkConfig, reads: int | None) -> None:
        super().__init__()
        player_width = config.personality_width if config.personalisation == "player" else 0
        self.splits = [3 * config.attention_width, player_width]
        self.project = nn.Linear(width, sum(self.splits), bias=False)  # Q, K, V and PLayer's query in one product
        self.personality = nn.Linear(player_width, 2 * player_width, bias=False) if player_width else None
        self.out = zero_linear(config.attention_width + player_width, width)
        self.cross = CrossAttention(width, reads, config) if reads else None
        self.neighbours = nn.Parameter(0.1 * torch.randn(2, width))
        self.up = nn.Linear(width, config.mlp_ratio * width, bias=False)
        self.down = zero_linear(config.mlp_ratio * width, width)
        self.drop = nn.Dropout(config.dropout) if config.dropout else nn.Identity()

    def read(self, h: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """This stream's Q, K and V (B, L, 3 * attention width), and what PLayer gives it (B, L, d_p or 0)."""
        qkv, query = self.project(norm(h)).split(self.splits, -1)
        if self.personality is None:
            return qkv, query
        keys, values = self.personality(context.personalities).chunk(2, -1)  # (B, R, d_p)
        weights = (query @ keys.mT * query.shape[-1] ** -0.5).softmax(-1)
        if context.probe:
            context.probe.personalities.append(weights)
        return qkv, weights @ values

    def write(self, h: Tensor, attended: Tensor, styled: Tensor, other: Tensor, context: Context) -> Tensor:
        h = h + self.drop(self.out(torch.cat([attended, styled], -1)))
        if self.cross is not None:
            h = h + self.cross(h, other, context)
        # The MLP sees both neighbours for almost nothing, which frees the few heads for longer ranges.
        padded = F.pad(norm(h) * context.present, (0, 0, 1, 1))
        local = padded[:, 1:-1].addcmul(padded[:, :-2], self.neighbours[0]).addcmul(padded[:, 2:], self.neighbours[1])
        return h + self.drop(self.down(self.up(local).relu_().square()))


class Block(nn.Module):
    """One softmax runs over all streams. Separate networks have its off-diagonal blocks masked by `key_bias`."""

    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = (config.heads, config.head_width)
        syntax_reads = config.text_width if config.architecture == "noncascade" else None
        text_reads = config.syntax_width if config.architecture in ("cascade", "noncascade") else None
        self.syntax = StreamLayer(config.syntax_width, config, syntax_reads) if config.has_syntax else None
        self.text = StreamLayer(config.text_width, config, text_reads)
        self.keyword = nn.Linear(config.embedding_width, 2 * config.attention_width, bias=False)
        self.sharpness = nn.Parameter(torch.full((config.heads, 1), 1.25))  # QK norm would otherwise cap it

    def forward(self, states: list[Tensor], embedded: list[Tensor], context: Context) -> list[Tensor]:
        """Each stream's state and its input to the first block, both (B, L, that stream's width)."""
        layers = [self.text] if self.syntax is None else [self.syntax, self.text]
        read = [layer.read(h, context) for layer, h in zip(layers, states, strict=True)]
        qkv = torch.cat([own for own, _ in read], 1).unflatten(-1, (3, *self.heads))  # (B, SL, 3, H, D)
        qk = rotate(norm(qkv[:, :, :2]) * self.sharpness, context.cos, context.sin).to(qkv.dtype)
        q, k, v = qk[:, :, 0], qk[:, :, 1], qkv[:, :, 2]  # (B, SL, H, D)
        if context.prompt is not None:
            extra_k, extra_v = self.keyword(context.prompt).unflatten(-1, (2, *self.heads)).unbind(2)
            k, v = torch.cat([k, norm(extra_k).to(k.dtype)], 1), torch.cat([v, extra_v], 1)  # (B, SL + K, H, D)
        attended = (
            attend(q, k, v, context.key_bias, context.probe).unflatten(1, (len(layers), -1)).unbind(1)
        )  # (B, L, H * D) each
        return [
            layer.write(h, own, styled, other, context)
            for layer, h, own, (_, styled), other in zip(layers, states, attended, read, embedded[::-1], strict=True)
        ]
