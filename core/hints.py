"""Brackets and attributes as inputs to the denoiser. All zero asks for nothing."""

from collections.abc import Collection

import torch
from torch import Tensor

from core.config import LABELS, NetworkConfig
from core.syntax import Bracket


def chart_of(brackets: Collection[Bracket], length: int) -> Tensor:
    """(L, L, labels) 1 where a phrase with that label has those first and last positions."""
    chart = torch.zeros(length, length, len(LABELS))
    for bracket in brackets:
        chart[bracket] = 1
    return chart


def hint_features(config: NetworkConfig, chart: Tensor, whole_tree: Tensor, attributes: Tensor) -> Tensor:
    """(B, L, hint width) from a chart (B, L, L, labels), whether it lists every phrase (B,), and attributes (B, A)."""
    opened, closed = chart.sum(2), chart.sum(1)
    inside = opened.cumsum(1) - closed.cumsum(1) + closed
    whole, attributes = (part[:, None].expand(-1, chart.shape[1], -1) for part in (whole_tree[:, None], attributes))
    return torch.cat([opened, closed, inside / 2, whole] * config.brackets + [attributes], -1)
