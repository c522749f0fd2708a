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


def versioned_json(version: int, content: Mapping[str, Any]) -> str:
    return json.dumps({"format_version": version, **content}, ensure_ascii=False)


def parse_versioned(text: str | bytes, version: int, path: Path) -> dict[str, Any]:
    content: dict[str, Any] = json.loads(text)
    found = content.pop("format_version")
    if found > version:
        raise InputError(
            f"{path} has format version {found}, and this release reads up to {version}. "
            "Upgrade Syntax Diffusion Lab to open it."
        )
    return content


def write_json(path: Path, version: int, content: Mapping[str, Any]) -> None:
    write_atomically(path, versioned_json(version, content).encode() + b"\n")


def read_json(path: Path, version: int) -> dict[str, Any]:
    return parse_versioned(path.read_bytes(), version, path)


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
