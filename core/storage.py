"""Versioned JSON and atomic writes, shared by everything that users store."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from core.errors import InputError


def write_atomically(path: Path, content: bytes) -> None:
    """A reader, or a crash at any moment, finds either the old file or the whole new one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(path.name + ".partial")
    try:
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_json(path: Path, version: int, content: Mapping[str, Any]) -> None:
    text = json.dumps({"format_version": version, **content}, ensure_ascii=False)
    write_atomically(path, text.encode() + b"\n")


def read_json(path: Path, version: int) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(path.read_bytes())
    found = content.pop("format_version")
    if found > version:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {version}. "
            "Upgrade Syntax Diffusion Lab to open it."
        )
    return content


@contextmanager
def reading(kind: str, folder: Path) -> Iterator[None]:
    """Turn whatever a missing, cut or edited file raises into one clear error."""
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError, RuntimeError, SafetensorError) as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(
            f"{folder} is not a complete {kind} ({type(error).__name__}: {cause}). "
            "Check the path, or copy or make it again."
        ) from error
