"""torch's Muon, made usable on hardware without bf16."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from core.hardware import fastest_dtype


class _SkipBfloat16(TorchFunctionMode):
    def __torch_function__(self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return args[0].clone() if func is torch.Tensor.bfloat16 else func(*args, **(kwargs or {}))


class Muon(torch.optim.Muon):
    """The original always orthogonalises in bf16, which an AVX2 CPU multiplies sixty times slower than fp32."""

    def step(self, closure: Any = None) -> Any:
        device = self.param_groups[0]["params"][0].device
        with nullcontext() if fastest_dtype(device) == torch.bfloat16 else _SkipBfloat16():
            return super().step(closure)
