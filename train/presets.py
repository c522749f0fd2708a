"""Named configurations: the shipped sizes, and the two papers' own."""

from typing import Any, NamedTuple

from core.config import NetworkConfig
from train.trainer import Recipe


class Preset(NamedTuple):
    network: dict[str, Any]  # where it differs from NetworkConfig's defaults
    recipe: Recipe = Recipe()
    steps: int | None = None


_FULL_SIZE = {
    "blocks": 12,
    "text_width": 768,
    "syntax_width": 768,
    "heads": 12,
    "head_width": 64,
    "embedding_width": 768,
    "noise_width": 768,
    "loss": "mse",
    "readout": "decoder",
}
_STDIFF = _FULL_SIZE | {"latent": "bart", "noise_schedule": "cosine", "easy_first": "off", "personality_width": 768}
_LEF = _FULL_SIZE | {"architecture": "text-only", "noise_schedule": "sqrt", "easy_first": "buckets", "dropout": 0.1}
# The papers count a batch in texts. A step here is four batches of words, as many as those texts hold on average.
_STDIFF_RECIPE = Recipe(optimiser="adamw", learning_rate=2e-4, warmup_steps=1000, batch_words=128 * 40 // 4)
_LEF_RECIPE = Recipe(optimiser="adamw", learning_rate=3e-4, warmup_steps=1000, batch_words=64 * 24 // 4)
# A small network keeps a GPU busy only with large batches, and then passes over its corpus a hundred times.
_GPU_RECIPE = Recipe(weight_decay=0.1, batch_words=49_152, batches_per_step=2, self_conditioning_from=0, focused=True)

PRESETS = {
    "compact": Preset({}),
    "long": Preset({"graded": True}, Recipe(focused=True)),
    "gpu": Preset({}, _GPU_RECIPE),
    "small": Preset(
        {"vocabulary_size": 2048, "blocks": 4, "text_width": 192, "syntax_width": 48, "embedding_width": 64},
        Recipe(learning_rate=4e-3, batch_words=768),
    ),
    "tiny": Preset(
        {"vocabulary_size": 2048, "blocks": 3, "text_width": 128, "syntax_width": 32, "head_width": 16}
        | {"embedding_width": 64},
        Recipe(learning_rate=6e-3, batch_words=512),
    ),
    "stdiff": Preset(_STDIFF, _STDIFF_RECIPE, 250_000),
    "syntext": Preset(_STDIFF | {"architecture": "cascade"}, _STDIFF_RECIPE, 250_000),
    "lef": Preset(_LEF | {"latent": "learned", "noise_width": 128}, _LEF_RECIPE, 20_000),
    "lef-bert": Preset(_LEF | {"latent": "bert"}, _LEF_RECIPE, 20_000),
}
# What a choice of latent brings with it, unless a preset or a flag says otherwise.
LATENT_DEFAULTS: dict[str, dict[str, Any]] = {
    "fixed": {"noise_width": NetworkConfig.noise_width, "readout": "rounding"},
    "learned": {"noise_width": 128, "readout": "rounding"},
    "bert": {"noise_width": 256, "readout": "decoder"},
    "bart": {"noise_width": 256, "readout": "decoder"},
}


def network_settings(preset: str | None, kinds: dict[str, Any], styles: int) -> dict[str, Any]:
    """Only what was asked for, so that a model that is trained further keeps the rest."""
    settings = LATENT_DEFAULTS.get(kinds.get("latent", ""), {}) | (PRESETS[preset].network if preset else {}) | kinds
    return settings | ({"personalities": 4 * (styles + 1)} if preset in ("stdiff", "syntext") else {})
