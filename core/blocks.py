"""The transformer block of STDiff: unified attention over both streams (section 4.2), and PLayer (section 3.2)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from core.config import NetworkConfig


class Context(NamedTuple):
    """What every block reads besides the two streams."""

    cos: Tensor  # (2L, 1, 1, head width) rotary tables; a word and its tag share a position
    sin: Tensor
    present: Tensor  # (B, L, 1) 0 past a text's end
    key_bias: Tensor  # (B, 1, 1, 2L + K) -inf at absent positions and keywords
    personalities: Tensor  # (B, R, d_p) the paper's E_k
    keywords: Tensor | None  # (B, K, embedding width)


def norm(x: Tensor) -> Tensor:
    return F.rms_norm(x, x.shape[-1:], eps=1e-6)


def attend(q: Tensor, k: Tensor, v: Tensor, key_bias: Tensor) -> Tensor:
    if q.is_cpu:  # at these lengths the fused CPU kernel is no faster forwards, and six times slower backwards
        return (q @ k.mT * q.shape[-1] ** -0.5 + key_bias).softmax(-1) @ v
    return F.scaled_dot_product_attention(q, k, v, key_bias)


def zero_linear(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer


class StreamLayer(nn.Module):
    """One stream's own weights in a block."""

    def __init__(self, width: int, config: NetworkConfig) -> None:
        super().__init__()
        self.splits = [3 * config.attention_width, config.personality_width]
        self.project = nn.Linear(width, sum(self.splits), bias=False)  # Q, K, V and PLayer's query in one product
        self.personality = nn.Linear(config.personality_width, 2 * config.personality_width, bias=False)
        self.out = zero_linear(config.attention_width + config.personality_width, width)
        self.neighbours = nn.Parameter(0.1 * torch.randn(2, width))
        self.up = nn.Linear(width, config.mlp_ratio * width, bias=False)
        self.down = zero_linear(config.mlp_ratio * width, width)

    def read(self, h: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        """This stream's Q, K and V (B, L, 3 * attention width), and what PLayer gives it (B, L, d_p)."""
        qkv, query = self.project(norm(h)).split(self.splits, -1)
        keys, values = self.personality(context.personalities).chunk(2, -1)  # (B, R, d_p)
        return qkv, (query @ keys.mT * query.shape[-1] ** -0.5).softmax(-1) @ values

    def write(self, h: Tensor, attended: Tensor, styled: Tensor, context: Context) -> Tensor:
        h = h + self.out(torch.cat([attended, styled], -1))
        # The MLP sees both neighbours for almost nothing, which frees the few heads for longer ranges.
        padded = F.pad(norm(h) * context.present, (0, 0, 1, 1))
        local = padded[:, 1:-1].addcmul(padded[:, :-2], self.neighbours[0]).addcmul(padded[:, 2:], self.neighbours[1])
        return h + self.down(F.relu(self.up(local)).square())


class Block(nn.Module):
    def __init__(self, config: NetworkConfig) -> None:
        super().__init__()
        self.heads = (config.heads, config.head_width)
        self.syntax = StreamLayer(config.syntax_width, config)
        self.text = StreamLayer(config.text_width, config)
        self.keyword = nn.Linear(config.embedding_width, 2 * config.attention_width, bias=False)
        self.sharpness = nn.Parameter(torch.full((config.heads, 1), 1.25))  # QK norm would otherwise cap it

    def forward(self, syntax: Tensor, text: Tensor, context: Context) -> tuple[Tensor, Tensor]:
        syntax_qkv, syntax_styled = self.syntax.read(syntax, context)
        text_qkv, text_styled = self.text.read(text, context)
        qkv = torch.cat([syntax_qkv, text_qkv], 1).unflatten(-1, (3, *self.heads))  # (B, 2L, 3, H, D)
        qk = norm(qkv[:, :, :2]) * self.sharpness
        qk = (qk * context.cos).addcmul(qk.roll(self.heads[1] // 2, -1), context.sin).to(qkv.dtype)
        q, k, v = qk[:, :, 0], qk[:, :, 1], qkv[:, :, 2]  # (B, 2L, H, D)
        if context.keywords is not None:
            extra_k, extra_v = self.keyword(context.keywords).unflatten(-1, (2, *self.heads)).unbind(2)
            k, v = torch.cat([k, norm(extra_k).to(k.dtype)], 1), torch.cat([v, extra_v], 1)  # (B, 2L + K, H, D)
        attended = attend(q.transpose(1, 2), k.transpose(1, 2), v.transpose(1, 2), context.key_bias)
        to_syntax, to_text = attended.transpose(1, 2).flatten(2).unflatten(1, (2, -1)).unbind(1)  # (B, L, H * D)
        return (
            self.syntax.write(syntax, to_syntax, syntax_styled, context),
            self.text.write(text, to_text, text_styled, context),
        )
