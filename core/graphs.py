"""Replay a network's pass as one CUDA graph. Its hundreds of tiny kernels are otherwise launched one by one."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.utils import _pytree as pytree

KEPT_SHAPES = 64
_one_at_a_time = threading.Lock()  # a process can record only one graph at once, whichever model it is for
Recording = tuple[Callable[[], None], Any]  # what replays the work, and the result that each replay overwrites


class CudaRecorder:
    """Its graphs share their working memory, so each result must be copied before the next replay."""

    @cached_property
    def _shared(self) -> tuple[Any, torch.cuda.Stream]:
        """Made on first use, because ZeroGPU loads models in a process that may not start CUDA."""
        return torch.cuda.graph_pool_handle(), torch.cuda.Stream()

    def __call__(self, work: Callable[[], Any]) -> Recording:
        pool, stream = self._shared
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):
            work()  # libraries set themselves up on first use, which cannot be recorded
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool, stream, capture_error_mode="thread_local"):
            result = work()
        return graph.replay, result


class _Graph(NamedTuple):
    inputs: list[Tensor]
    replay: Callable[[], None]
    result: Any


class Replayer:
    """Calls `function` through one recording for each shape of its arguments: tensors and None, in any tuples."""

    def __init__(self, function: Callable[..., Any], record: Callable[[Callable[[], Any]], Recording]) -> None:
        self._function, self._record = function, record
        self._graphs: OrderedDict[Hashable, _Graph] = OrderedDict()

    def __call__(self, *arguments: Any) -> Any:
        leaves = pytree.tree_leaves(arguments)
        tensors = [leaf for leaf in leaves if leaf is not None]
        key = (
            torch.is_inference_mode_enabled(),
            *(leaf if leaf is None else (leaf.shape, leaf.dtype) for leaf in leaves),
        )
        with _one_at_a_time:
            if key not in self._graphs:
                own = pytree.tree_map_only(Tensor, Tensor.clone, arguments)
                inputs = [leaf for leaf in pytree.tree_leaves(own) if leaf is not None]
                self._graphs[key] = _Graph(inputs, *self._record(lambda: self._function(*own)))
                if len(self._graphs) > KEPT_SHAPES:
                    self._graphs.popitem(last=False)
            self._graphs.move_to_end(key)
            graph = self._graphs[key]
            torch._foreach_copy_(graph.inputs, tensors)
            graph.replay()
            return pytree.tree_map_only(Tensor, Tensor.clone, graph.result)
