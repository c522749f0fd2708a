import torch
from torch.utils._python_dispatch import TorchDispatchMode

from train import muon


class ProductTypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func in (torch.ops.aten.mm.default, torch.ops.aten.addmm.default):
            self.seen.add(args[0].dtype)
        return func(*args, **(kwargs or {}))


def step_with(dtype, monkeypatch):
    monkeypatch.setattr(muon, "fastest_dtype", lambda _: dtype)
    weight = torch.nn.Parameter(torch.zeros(8, 16))
    weight.grad = torch.randn(8, 16, generator=torch.Generator().manual_seed(0))
    with ProductTypes() as products:
        muon.Muon([weight], lr=1.0).step()
    return weight.detach(), products.seen


def test_muon_takes_the_same_step_in_whichever_format_the_hardware_is_fast_at(monkeypatch):
    half, half_products = step_with(torch.bfloat16, monkeypatch)
    full, full_products = step_with(torch.float32, monkeypatch)
    assert (half_products, full_products) == ({torch.bfloat16}, {torch.float32})
    assert (half - full).norm() < 0.1 * full.norm()
