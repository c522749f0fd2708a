"""Choose the device and number format, and tune the allocator."""

import ctypes
import platform

import torch

from core.errors import InputError, unknown

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # glibc's malloc.h


def choose_device(name: str | None = None) -> torch.device:
    available = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
    if name is None:
        return torch.device(next(kind for kind, present in available.items() if present))
    if name not in available:
        raise unknown("device", name, list(available))
    if not available[name]:
        raise InputError(f"This machine or this build of torch has no {name} device. Leave the device out.")
    return torch.device(name)


def fastest_dtype(device: torch.device) -> torch.dtype:
    """bf16 is several times faster than fp32 where the hardware has it, and far slower where it is emulated."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        native = native and torch.ops.mkldnn._is_mkldnn_bf16_supported()  # honours ONEDNN_MAX_CPU_ISA
    return torch.bfloat16 if native else torch.float32


def send(tensor: torch.Tensor, device: torch.device) -> torch.Tensor:
    """From the CPU, without waiting for the work that a CUDA device has queued."""
    return tensor.to(device, non_blocking=device.type == "cuda")


def keep_freed_memory() -> None:
    """Stop glibc handing large freed buffers back to the system, which makes every step pay their page faults again.

    The setting is the whole process's, so commands call this and library functions do not.
    """
    if platform.libc_ver()[0] == "glibc":
        for option in (_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD):
            ctypes.CDLL(None).mallopt(option, 1 << 29)
