"""From a request's style weights to one vector of personality weights."""

from collections.abc import Iterable, Mapping, Sequence

import torch
from torch import Tensor

from core.errors import InputError, shown, unknown
from core.request import WEIGHT_BOUNDS, Request

EXCESS_POWER = 0.25
FULL_STYLE_FROM = 0.4  # a rewrite's strength


def style_weights(style: str | Mapping[str, float] | None, names: Sequence[str]) -> list[float]:
    """One weight per learned style, in the model's order."""
    if style is None or isinstance(style, str):
        style = {names[0] if style is None else style: 1.0}
    if not isinstance(style, Mapping):
        raise InputError(f"style must be a name or weights such as {{'{names[0]}': 1.0}}, not {shown(style)}.")
    weights: dict[str, float] = {}
    for typed, weight in style.items():
        name = str(typed).strip().lower()
        if name not in names:
            raise unknown("style", typed, names)
        if name in weights:
            raise InputError(f"The style {name} is given twice. Give each style one weight.")
        WEIGHT_BOUNDS.check(f"The weight of {name}", weight)
        weights[name] = float(weight)
    return [weights.get(name, 0.0) for name in names]


def tempered(gamma: Tensor, strength: float = 1.0) -> Tensor:
    """For a graded model. Its styles are already plain at full weight, and at twice that are mere lists of words.

    They would also overrule a sentence that is only lightly noised, so they fade with a rewrite's `strength`.
    """
    size = gamma.abs().sum().clamp(min=1)
    return gamma * size ** (EXCESS_POWER - 1) * min(strength / FULL_STYLE_FROM, 1)


def resolve_style(request: Request, names: Sequence[str], gammas: Tensor) -> tuple[Tensor, Tensor]:
    """Gamma (R,), and how much (K,) each learned style counts when lengths are drawn. `gammas` is (K, R)."""
    if request.gamma is None:
        weights = torch.tensor(style_weights(request.style, names))
        gamma = weights @ gammas
    else:
        values = list(request.gamma) if isinstance(request.gamma, Iterable) else []
        if len(values) != gammas.shape[1]:
            raise InputError(f"gamma needs {gammas.shape[1]} numbers, one per personality, not {shown(request.gamma)}.")
        for value in values:
            WEIGHT_BOUNDS.check("Each value of gamma", value)
        gamma = torch.tensor(values, dtype=torch.float32)
        weights = gamma @ torch.linalg.pinv(gammas)  # the nearest mix of learned styles
    shares = weights.clamp(min=0)
    return gamma, shares if shares.sum() > 1e-6 else torch.ones_like(shares)
