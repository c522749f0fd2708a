"""The engine: `core.load("reviews").generate(style={"positive": 1.0}, n=8)`."""

from core.errors import InputError
from core.loading import load, shipped_models
from core.model import Model
from core.plugins import Latents
from core.request import Request
from core.results import Sample, Trajectory
from core.tags import TAGS

__all__ = ["TAGS", "InputError", "Latents", "Model", "Request", "Sample", "Trajectory", "load", "shipped_models"]
