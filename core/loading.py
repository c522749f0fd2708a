"""Find a model by its shipped name, its folder or its Hugging Face Hub id."""

import re
from pathlib import Path

from core import atlas, classifier
from core.checkpoint import HEADER, WEIGHTS, Checkpoint
from core.classifier import Classifier
from core.errors import InputError, shown
from core.model import Model

PRETRAINED = Path(__file__).parent / "pretrained"
DEFAULT_MODEL = "reviews"
MODEL_FILES = (HEADER, WEIGHTS, atlas.HEADER, atlas.ARRAYS, classifier.HEADER, classifier.WEIGHTS, "README.md")


def shipped_models() -> list[str]:
    return sorted(header.parent.name for header in PRETRAINED.glob(f"*/{HEADER}"))


def is_hub_id(name: str) -> bool:
    """A mistyped path inside a real folder ("runs/mine") is not sent to the Hub."""
    return bool(re.fullmatch(r"\w[\w.-]*/[\w.-]+", name)) and not Path(name).parent.is_dir()


def terms_of(folder: Path) -> str:
    """The first paragraph under the model card's "Terms", as plain text."""
    card = (folder / "README.md").read_text(encoding="utf-8") if (folder / "README.md").exists() else ""
    found = re.search(r"^## Terms\s+(.+?)(?:\n\n|\Z)", card, re.DOTALL | re.MULTILINE)
    return " ".join(found[1].replace("**", "").split()) if found else ""


def model_files(folder: Path) -> list[Path]:
    """What may be shared: never a run's state, nor its corpus."""
    return [folder / name for name in MODEL_FILES if (folder / name).exists()]


def locate(source: str | Path) -> Path:
    """A string is tried as a shipped name, then a folder, then a Hub id; a `Path` is always a folder."""
    if isinstance(source, str) and source.lower() in shipped_models():
        return PRETRAINED / source.lower()
    if source and Path(source).expanduser().is_dir():
        return Path(source).expanduser()
    choices = f"Give a shipped model ({', '.join(shipped_models())}), a model's folder, or a Hub id such as owner/name."
    if not isinstance(source, str) or not is_hub_id(source):
        raise InputError(f"Unknown model {shown(str(source))}. {choices}")
    import huggingface_hub  # slow to import, and needed only here

    try:
        return Path(huggingface_hub.snapshot_download(source, allow_patterns=list(MODEL_FILES)))
    except (OSError, ValueError) as error:
        cause = type(error).__name__
        raise InputError(f"{shown(source)} is no folder, and the Hub did not serve it ({cause}). {choices}") from error


def load(source: str | Path = DEFAULT_MODEL, *, device: str | None = None) -> Model:
    """`device` is "cuda", "mps" or "cpu"; the first that is available if left out."""
    folder = locate(source)
    return Model(Checkpoint.load(folder), Classifier.load(folder), device=device)
