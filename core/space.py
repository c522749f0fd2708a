"""A stream's noise space: a vector for each token, `x = e + sigma * noise`, and the clock that sets sigma."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

CLOCK_KNOTS = 257
CLEAN_SIGMA = 0.1  # stands in for 0, where the likelihood is undefined; every token is certain long before it
PURE_NOISE_SIGMA = 300.0
BUCKETS = 3  # Diffusion-LEF's m


def unit_scale(vectors: Tensor) -> Tensor:
    return F.normalize(vectors, dim=1) * math.sqrt(vectors.shape[1])


class NoiseSpace(nn.Module):
    """Tags and words each have one. It stays in fp32.

    `learned` trains the vectors. With `contextual` latents, a word's vector is the mean of its encoder states.
    `in_turn` noises each text's importance buckets one after another (Diffusion-LEF, equation 13).
    """

    vectors: Tensor  # (V, d), of unit variance
    gains: Tensor  # (V,) easy-first gain at full strength
    log_prior: Tensor  # (V,)
    log_sigmas: Tensor  # (CLOCK_KNOTS,) at evenly spaced clocks from 0 (clean) to 1 (pure noise)
    spread: Tensor  # the variance of a word's states around their mean

    def __init__(
        self, size: int, width: int, *, learned: bool = False, contextual: bool = False, in_turn: bool = False
    ) -> None:
        super().__init__()
        self.learned, self.contextual, self.in_turn = learned, contextual, in_turn
        self.vectors = (nn.Parameter if learned else nn.Buffer)(torch.zeros(size, width))
        self.gains = nn.Buffer(torch.ones(size))
        self.log_prior = nn.Buffer(torch.zeros(size))
        self.log_sigmas = nn.Buffer(torch.zeros(CLOCK_KNOTS))
        self.spread = nn.Buffer(torch.zeros(()), persistent=contextual)

    def sigma(self, clock: Tensor) -> Tensor:
        place = clock * (CLOCK_KNOTS - 1)
        below = place.long().clamp(max=CLOCK_KNOTS - 2)
        return torch.lerp(self.log_sigmas[below], self.log_sigmas[below + 1], place - below).exp()

    def codes(self, easy_first: float = 0.0) -> Tensor:
        """(V, d) clean vectors. A longer vector stands out of the same noise sooner: that is easy-first."""
        return (unit_scale(self.vectors) if self.learned else self.vectors) * self.gains[:, None] ** easy_first

    def keys(self, easy_first: float = 0.0) -> Tensor:
        """(V, d + 3), such that `queries @ keys.T` is log prior + log likelihood, up to a constant a row."""
        codes = self.codes(easy_first)
        excess = (codes.shape[1] - codes.square().sum(1)) / 2
        return torch.cat([codes, torch.stack([excess, torch.ones_like(excess), self.log_prior], 1)], 1)

    def queries(self, x: Tensor, clock: Tensor) -> Tensor:
        """(..., d + 3) from x (..., d) and its clock (...)."""
        precision = 1 / (self.sigma(clock)[..., None] ** 2 + self.spread)
        # The constant puts the likeliest token's logit near 0, where bf16 is precise.
        constant = (x.shape[-1] - (x.square().sum(-1, keepdim=True) + x.shape[-1]) * precision) / 2
        return torch.cat([x * precision, precision, constant, torch.ones_like(precision)], -1)

    def logits(self, x: Tensor, clock: Tensor, keys: Tensor) -> Tensor:
        """(B, L, V) log prior + log likelihood, given only what the network is told."""
        if not self.in_turn:
            return self.queries(x, clock).to(keys.dtype) @ keys.T
        # A position's bucket is hidden, so its likelihood is a mixture over them.
        own = (BUCKETS * clock - torch.arange(BUCKETS, device=x.device)[:, None, None]).clamp(0, 1)
        variance = self.sigma(own)[..., None] ** 2
        log_height = x.shape[-1] / 2 * ((1 + variance) / (variance + self.spread)).log()
        each = self.queries(self.as_seen(x, clock, own), own).to(keys.dtype) @ keys.T
        return (each + log_height - log_height.amax(0)).logsumexp(0).to(each.dtype)

    def own_clocks(self, clock: Tensor, importance: Tensor, noisy: Tensor) -> Tensor:
        """(B, L) Of a text's `noisy` positions, the most important third is noised first and so denoised last."""
        rank = importance.masked_fill(~noisy, -math.inf).argsort(dim=1, descending=True, stable=True).argsort(1)
        bucket = (rank * BUCKETS // noisy.sum(1, keepdim=True).clamp(min=1)).clamp(max=BUCKETS - 1)
        return (BUCKETS * clock - bucket).clamp(0, 1)

    def as_seen(self, x: Tensor, own: Tensor, clock: Tensor) -> Tensor:
        """Rescale x as though it were noised to `clock`, so that its size does not give away its `own` clock."""
        return self.unit_variance(x, own) * (1 + self.sigma(clock)[..., None] ** 2).sqrt() if self.in_turn else x

    def unit_variance(self, x: Tensor, clock: Tensor) -> Tensor:
        """The papers' variance-preserving x_t."""
        return x * (1 + self.sigma(clock)[..., None] ** 2).rsqrt()

    def denoised(self, mean: Tensor, residual: Tensor | None, x: Tensor, clock: Tensor) -> Tensor:
        """The prediction of x0, from the posterior's mean vector and what the network says that context adds to it."""
        if not self.contextual or residual is None:
            return mean
        trust = self.spread / (self.spread + self.sigma(clock) ** 2) * (clock > 0)  # a held word is its mean vector
        return (mean + residual).float().lerp(x, 0.0 if self.in_turn else trust[..., None])
