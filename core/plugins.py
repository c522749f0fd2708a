"""Plug-and-play control (Diffusion-LEF, equation 18): gradient updates on the noisy word vectors."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from core.errors import InputError

LONGEST_PULL = 3.0  # in sigmas: a sharp classifier would otherwise throw a vector where no noise could


class Latents(NamedTuple):
    """What a guide sees. Gradients flow from `x` and `words`."""

    x: Tensor  # (B, L, d) noisy word vectors
    clock: Tensor  # (B, L) 0 is clean and 1 is pure noise
    words: Tensor  # (B, L, V) each word's probability, from its own vector alone
    present: Tensor  # (B, L) bool; False past a text's end
    easy_first: float


Guide = Callable[[Latents], Tensor]  # (B,) the log probability that each text will be as wanted


def steer(
    drawn: Tensor, sigma: Tensor, observe: Callable[[Tensor], Latents], guides: Sequence[Guide], fluency: float
) -> Tensor:
    """Maximise `fluency` * log p(x) + log p(c | x), where p(x) is Gaussian around the vectors that the sampler drew.

    With the second term taken as linear there, one update lands on the maximum.
    """
    with torch.enable_grad():
        x = drawn.detach().requires_grad_()
        latents = observe(x)
        scores = [guide(latents) for guide in guides]
        if not all(isinstance(score, Tensor) and score.requires_grad for score in scores):
            raise InputError("A guide must return a tensor that torch computed from latents.x or latents.words.")
        (gradient,) = torch.autograd.grad([score.sum() for score in scores], x)
    pull = (sigma * gradient / fluency).nan_to_num(0, 0, 0)
    return drawn + sigma * pull / (pull.norm(dim=-1, keepdim=True) / LONGEST_PULL).clamp(min=1)
