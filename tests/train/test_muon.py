import torch
from torch.utils._python_dispatch import TorchDispatchMode

from train import muon


class ProductTypes(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.seen = set()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        if func in (torch.ops.aten.bmm.default, torch.ops.aten.baddbmm.default):
            self.seen.add(args[0].dtype)
        return func(*args, **(kwargs or {}))


def step_with(dtype, monkeypatch):
    monkeypatch.setattr(muon, "fastest_dtype", lambda _: dtype)
    weight = torch.nn.Parameter(torch.zeros(8, 16))
    weight.grad = torch.randn(8, 16, generator=torch.Generator().manual_seed(0))
    with ProductTypes() as products:
        muon.Muon([weight], lr=1.0, weight_decay=0.1).step()
    return weight.detach(), products.seen


def test_muon_takes_the_same_step_in_whichever_format_the_hardware_is_fast_at(monkeypatch):
    half, half_products = step_with(torch.bfloat16, monkeypatch)
    full, full_products = step_with(torch.float32, monkeypatch)
    assert (half_products, full_products) == ({torch.bfloat16}, {torch.float32})
    assert (half - full).norm() < 0.1 * full.norm()


def test_matrices_taken_together_move_as_under_torchs_own_muon(monkeypatch):
    monkeypatch.setattr(muon, "fastest_dtype", lambda _: torch.float32)
    torch.manual_seed(0)
    starts = [torch.randn(shape) for shape in [(8, 16), (16, 8), (8, 16), (12, 12)]]
    ours, theirs = ([torch.nn.Parameter(start.clone()) for start in starts] for _ in range(2))
    optimisers = muon.Muon(ours, 0.1, 0.2), torch.optim.Muon(theirs, 0.1, 0.2, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for size, (own, other) in enumerate(zip(ours, theirs, strict=True)):
            own.grad = other.grad = 10**size * torch.randn_like(own)
        for optimiser in optimisers:
            optimiser.step()
    for start, own, other in zip(starts, ours, theirs, strict=True):
        assert (own - other).norm() < 0.05 * (other - start).norm()
