"""A stream's noise space: fixed token vectors, `x = e + sigma * noise`, and the clock that sets sigma."""

import torch
from torch import Tensor, nn

CLOCK_KNOTS = 257
CLEAN_SIGMA = 0.1  # stands in for 0, where the likelihood is undefined; every token is certain long before it
PURE_NOISE_SIGMA = 300.0


class NoiseSpace(nn.Module):
    """Tags and words each have one. Nothing in it is trained, and it stays in fp32."""

    vectors: Tensor  # (V, d), each of norm sqrt(d)
    gains: Tensor  # (V,) easy-first gain at full strength
    log_prior: Tensor  # (V,)
    log_sigmas: Tensor  # (CLOCK_KNOTS,) at evenly spaced clocks from 0 (clean) to 1 (pure noise)

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.register_buffer("vectors", torch.zeros(size, width))
        self.register_buffer("gains", torch.ones(size))
        self.register_buffer("log_prior", torch.zeros(size))
        self.register_buffer("log_sigmas", torch.zeros(CLOCK_KNOTS))

    def sigma(self, clock: Tensor) -> Tensor:
        place = clock * (CLOCK_KNOTS - 1)
        below = place.long().clamp(max=CLOCK_KNOTS - 2)
        return torch.lerp(self.log_sigmas[below], self.log_sigmas[below + 1], place - below).exp()

    def codes(self, easy_first: float = 0.0) -> Tensor:
        """(V, d) clean vectors. A longer vector stands out of the same noise sooner: that is easy-first."""
        return self.vectors * self.gains[:, None] ** easy_first

    def keys(self, easy_first: float = 0.0) -> Tensor:
        """(V, d + 3), such that `queries @ keys.T` is log prior + log likelihood, up to a constant a row."""
        codes = self.codes(easy_first)
        excess = (codes.shape[1] - codes.square().sum(1)) / 2
        return torch.cat([codes, torch.stack([excess, torch.ones_like(excess), self.log_prior], 1)], 1)

    def queries(self, x: Tensor, clock: Tensor) -> Tensor:
        """(..., d + 3) from x (..., d) and its clock (...)."""
        precision = self.sigma(clock)[..., None] ** -2
        # The constant puts the likeliest token's logit near 0, where bf16 is precise.
        constant = (x.shape[-1] - (x.square().sum(-1, keepdim=True) + x.shape[-1]) * precision) / 2
        return torch.cat([x * precision, precision, constant, torch.ones_like(precision)], -1)

    def unit_variance(self, x: Tensor, clock: Tensor) -> Tensor:
        return x * (1 + self.sigma(clock)[..., None] ** 2).rsqrt()
