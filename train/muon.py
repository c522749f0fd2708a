"""Muon (Jordan et al., 2024), over all the matrices of one shape at once.

torch's takes them one by one, which leaves a GPU waiting for thousands of launches a step. It also always works in
bf16, which an AVX2 CPU multiplies sixty times slower than fp32.
"""

from collections import defaultdict
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from core.hardware import fastest_dtype

MOMENTUM = 0.95
QUINTIC, ITERATIONS = (3.4445, -4.7750, 2.0315), 5  # Newton-Schulz
ADAMW_RMS = 0.2  # updates get AdamW's usual size, so that the two share a learning rate


def orthogonalised(matrices: Tensor) -> Tensor:
    """(N, rows, columns) with the same singular vectors, and every singular value near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    x = F.normalize(matrices, dim=(1, 2), eps=1e-7).to(fastest_dtype(matrices.device))
    linear, cubic, quintic = QUINTIC
    for _ in range(ITERATIONS):
        gram = x @ x.mT
        x = x.baddbmm(gram.baddbmm(gram, gram, beta=cubic, alpha=quintic), x, beta=linear)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: list[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(matrices, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,), by_shape = self.param_groups, defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                by_shape[weight.shape].append(weight)
                self.state[weight] = self.state[weight] or {"momentum_buffer": torch.zeros_like(weight)}
        for shape, weights in by_shape.items():
            gradients = [weight.grad for weight in weights]
            momenta = [self.state[weight]["momentum_buffer"] for weight in weights]
            torch._foreach_lerp_(momenta, gradients, 1 - MOMENTUM)
            updates = orthogonalised(torch.stack(gradients).lerp_(torch.stack(momenta), MOMENTUM))  # Nesterov's
            updates = updates.to(torch.float32, memory_format=torch.contiguous_format)
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates.unbind(), alpha=-group["lr"] * ADAMW_RMS * max(shape) ** 0.5)
