"""Find a model by its shipped name, its folder or its Hugging Face Hub id."""

import re
from pathlib import Path

from core.checkpoint import HEADER, Checkpoint
from core.classifier import Classifier
from core.errors import InputError, shown
from core.model import Model

PRETRAINED = Path(__file__).parent / "pretrained"
DEFAULT_MODEL = "reviews"


def shipped_models() -> list[str]:
    return sorted(header.parent.name for header in PRETRAINED.glob(f"*/{HEADER}"))


def locate(source: str | Path) -> Path:
    """A string is tried as a shipped name, then a folder, then a Hub id; a `Path` is always a folder."""
    if isinstance(source, str) and source.lower() in shipped_models():
        return PRETRAINED / source.lower()
    if source and Path(source).expanduser().is_dir():
        return Path(source).expanduser()
    choices = f"Give a shipped model ({', '.join(shipped_models())}), a model's folder, or a Hub id such as owner/name."
    # A mistyped folder inside a real one ("runs/mine") is not sent to the Hub.
    if not isinstance(source, str) or not re.fullmatch(r"\w[\w.-]*/[\w.-]+", source) or Path(source).parent.is_dir():
        raise InputError(f"Unknown model {shown(str(source))}. {choices}")
    import huggingface_hub  # slow to import, and needed only here

    try:
        return Path(huggingface_hub.snapshot_download(source, allow_patterns=["*.json", "*.safetensors", "README.md"]))
    except (OSError, ValueError) as error:
        cause = type(error).__name__
        raise InputError(f"{shown(source)} is no folder, and the Hub did not serve it ({cause}). {choices}") from error


def load(source: str | Path = DEFAULT_MODEL, *, device: str | None = None) -> Model:
    """`device` is "cuda", "mps" or "cpu"; the first that is available if left out."""
    folder = locate(source)
    return Model(Checkpoint.load(folder), Classifier.load(folder), device=device)
