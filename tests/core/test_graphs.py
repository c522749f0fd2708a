"""What can be checked without a GPU. The recorder here stands in for CUDA's."""

import copy

import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils._python_dispatch import TorchDispatchMode

import core
from core import Request, batch_run, graphs
from core.graphs import Replayer

REQUESTS = [
    Request(n=2, length=6, steps=4),
    Request(n=2, length=6, steps=4, style="negative", seed=1),
    Request(n=2, length=6, steps=4, keywords="soup cold"),
    Request(n=2, steps=4, template="the _ was _ .", t1=0.5, t2=0.5),
]


class Recorder:
    """As in a CUDA graph, a replay runs no Python of the network's, and reads and writes fixed tensors."""

    def __init__(self):
        self.count = 0

    def __call__(self, work):
        self.count += 1
        traced = make_fx(work)()
        result = traced()
        return lambda: torch._foreach_copy_(list(result), list(traced())), result


def test_replays_give_the_networks_own_posteriors(store_tiny):
    eager = core.load(store_tiny(blocks=1), device="cpu")
    replaying, recorder = copy.copy(eager), Recorder()
    replaying.forward = Replayer(eager.network, recorder)
    counts = []
    for request in REQUESTS[:3]:
        for ours, theirs in zip(replaying.trace(request), eager.trace(request), strict=True):
            np.testing.assert_allclose(ours.words.probabilities, theirs.words.probabilities, atol=0.02)
        counts.append(recorder.count)
    assert counts == [2, 2, 4]  # guided and plain; another style needs no more, and keywords do


def test_the_longest_unused_shape_is_dropped_and_results_outlive_later_replays(monkeypatch):
    monkeypatch.setattr(graphs, "KEPT_SHAPES", 2)
    double = Replayer(lambda x: (2 * x,), recorder := Recorder())
    inputs = [torch.full((size,), float(number)) for number, size in enumerate((1, 2, 1, 3, 1, 2))]
    torch.testing.assert_close([double(x)[0] for x in inputs], [2 * x for x in inputs])
    assert recorder.count == 4


class HostTraffic(TorchDispatchMode):
    """Operations whose result's value or shape the host must wait for, and tensors made from the host's data."""

    def __init__(self):
        super().__init__()
        self.seen, self.count = set(), 0

    def __torch_dispatch__(self, operation, _, arguments=(), options=None):
        self.count += 1
        waits = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape} & set(operation.tags)
        if operation is torch.ops.aten.index.Tensor:  # only a mask gives it a shape that depends on values
            waits = any(index is not None and index.dtype == torch.bool for index in arguments[1])
        if waits or operation in (torch.ops.aten.is_nonzero.default, torch.ops.aten.lift_fresh.default):
            self.seen.add(str(operation))
        return operation(*arguments, **options or {})


@pytest.mark.parametrize("request_", REQUESTS[1:])
def test_no_step_waits_for_the_device(tiny, monkeypatch, request_):
    denoise, watched = batch_run.denoise, []

    def watching(*arguments):
        watched.append(traffic := HostTraffic())
        with traffic:
            return list(denoise(*arguments))

    monkeypatch.setattr(batch_run, "denoise", watching)
    tiny.trace(request_)
    assert all(each.count > 100 for each in watched)
    assert set().union(*(each.seen for each in watched)) == set()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")
@pytest.mark.parametrize("request_", REQUESTS)
def test_cuda_graphs_give_the_networks_own_posteriors(tiny_folder, request_):
    replaying = core.load(tiny_folder, device="cuda")
    eager = copy.copy(replaying)
    eager.forward = eager.network
    for ours, theirs in zip(replaying.trace(request_), eager.trace(request_), strict=True):
        np.testing.assert_allclose(ours.words.probabilities, theirs.words.probabilities, atol=0.02)
