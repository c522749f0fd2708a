"""Fit a model to a prepared corpus: python -m train.fit CORPUS --out DIR [--minutes N | --steps N]"""

import argparse
import math
import os
import sys
from collections.abc import Sequence
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from core.checkpoint import HEADER, Checkpoint
from core.config import KINDS, NetworkConfig
from core.errors import InputError, exit_on_bad_input
from core.hardware import keep_freed_memory
from core.loading import locate, terms_of
from core.network import Network
from core.request import BOUNDS, Bounds
from train.adapt import adapt
from train.atlas import build_atlas
from train.corpus import Corpus
from train.initialise import new_checkpoint
from train.presets import PRESETS, network_settings
from train.run import STATE, Budget, run, write_samples
from train.trainer import Progress

DEFAULT_MINUTES = 30
OPTION_BOUNDS = {
    "minutes": Bounds(0.01, 1_000_000),
    "steps": Bounds(1, 10**9, whole=True),
    "learning_rate": Bounds(1e-6, 1),
    "batch_words": Bounds(64, 2**20, whole=True),
    "dropout": Bounds(0, 0.5),
    "whole_boost": Bounds(0.01, 1000),
    "seed": BOUNDS["seed"],
}
SIZES = ("blocks", "text_width", "syntax_width", "heads", "head_width", "embedding_width")


def starting_point(corpus: Corpus, out: Path, start_from: str | None, asked: dict[str, Any], seed: int) -> Checkpoint:
    """`asked` holds the network's settings, where they were given."""
    resuming = (out / HEADER).exists()
    if resuming and not (out / STATE).exists():
        raise InputError(f"{out} holds a model but no run to resume. Use another --out, with --start-from {out}.")
    if not resuming and not start_from:
        return new_checkpoint(corpus, NetworkConfig(**asked), seed)
    checkpoint = Checkpoint.load(out if resuming else locate(str(start_from)))
    config, names = checkpoint.network.config, checkpoint.style_names
    changes = {
        name: kind for name, kind in asked.items() if name != "vocabulary_size" and kind != getattr(config, name)
    }
    for name, kind in changes.items():
        if resuming or name in SIZES:
            remedy = "an empty --out" if resuming else "no --start-from"
            raise InputError(f"The model's {name} is {getattr(config, name)}. For {kind}, use {remedy}.")
    if sorted(names) == sorted(corpus.styles) and changes.keys() <= {"graded", "dropout"}:
        # Corrections belong to the weights and the corpus that they were found for.
        checkpoint.network.corrections = None
        network = Network(replace(config, calibrated=False, **changes))
        network.load_state_dict(checkpoint.network.state_dict())
        return replace(checkpoint, network=network)
    if resuming:
        raise InputError(
            f"The run in {out} has the styles {', '.join(names)}, but the corpus's are {', '.join(corpus.styles)}. "
            "Choose an empty --out."
        )
    return adapt(checkpoint, corpus, replace(config, **changes | {"graded": asked.get("graded", False)}), seed)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m train.fit", description="Fit a model, or resume the run in --out.")
    parser.add_argument("corpus", type=Path, help="A folder made by python -m train.prepare.")
    parser.add_argument("--out", required=True, type=Path, help="Folder for the model and the run's state.")
    parser.add_argument("--minutes", type=float, help=f"Time for the whole run. ({DEFAULT_MINUTES} without --steps)")
    parser.add_argument("--steps", type=int, help="Steps for the whole run.")
    parser.add_argument("--start-from", metavar="MODEL", help="Train this model further, on its styles or on others.")
    parser.add_argument("--preset", choices=PRESETS, help="A size and a recipe, or a paper's whole set-up. (compact)")
    for name, choices in KINDS.items():
        parser.add_argument("--" + name.replace("_", "-"), choices=choices, help=f"({getattr(NetworkConfig, name)})")
    parser.add_argument("--learning-rate", type=float, help="The peak. (the preset's)")
    parser.add_argument("--batch-words", type=int, help="Of each batch; a step has several. (the preset's)")
    parser.add_argument("--whole-boost", type=float, help="How many times a text of up to 64 words counts. (2)")
    parser.add_argument("--dropout", type=float, help="For runs of many passes. (the preset's or the model's)")
    parser.add_argument("--graded", action="store_true", default=None, help="Weigh styles by how plainly they show.")
    parser.add_argument("--seed", type=int, default=0, help="(%(default)s)")
    parser.add_argument("--compile", action="store_true", help="Faster after a minute's wait; needs a C++ compiler.")
    parser.add_argument("--no-atlas", action="store_true", help="Skip the app's style map; train.atlas adds it later.")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with exit_on_bad_input():
        for name, bounds in OPTION_BOUNDS.items():
            if getattr(options, name) is not None:
                bounds.check("--" + name.replace("_", "-"), getattr(options, name))
        preset = PRESETS[options.preset or "compact"]
        steps = options.steps or preset.steps
        budget = Budget(steps or math.inf, options.minutes or (math.inf if steps else DEFAULT_MINUTES))
        recipe = replace(
            preset.recipe,
            learning_rate=options.learning_rate or preset.recipe.learning_rate,
            batch_words=options.batch_words or preset.recipe.batch_words,
            whole_boost=options.whole_boost or preset.recipe.whole_boost,
            seed=options.seed,
            compiled=options.compile,
        )
        corpus = Corpus.load(options.corpus)
        options.out.mkdir(parents=True, exist_ok=True)  # fail now rather than at the first save
        settings = (*KINDS, "dropout", "graded")
        kinds = {name: getattr(options, name) for name in settings if getattr(options, name) is not None}
        asked = network_settings(options.preset, kinds, len(corpus.styles))
        checkpoint = starting_point(corpus, options.out, options.start_from, asked, options.seed)
        terms = terms_of(locate(options.start_from)) if options.start_from else ""
        progress = run(checkpoint, corpus, options.out, budget, recipe, terms)
        if PartialState().is_main_process:
            finish(progress, budget, corpus, options.corpus, options.out, atlas=not options.no_atlas)


def finish(progress: Progress, budget: Budget, corpus: Corpus, corpus_folder: Path, out: Path, *, atlas: bool) -> None:
    if budget.spent(progress) < 1:
        raise SystemExit(f"Stopped and saved at step {progress.steps:,}. Run the same command to resume.")
    reason = "Validation has stopped improving" if progress.overfitting else "The budget is spent"
    print(f"{reason} at step {progress.steps:,}.", flush=True)
    write_samples(out)
    if atlas and find_spec("umap"):
        print("Fitting the app's style map.", flush=True)
        build_atlas(corpus).save(out)
    else:
        print(f"For the app's style map, run: python -m train.atlas {corpus_folder} --out {out}")
    print(f"Try: python app.py --model {out}")


def tune_process() -> None:
    """For commands that train. These settings are the whole process's."""
    # Each text length has its own matrix kernels: more in all than oneDNN keeps by default.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "8192")
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]  # they print users' words
    torch.backends.cuda.enable_cudnn_sdp(False)  # it plans anew for each shape
    keep_freed_memory()
    torch.set_flush_denormal(True)  # sharp posteriors are full of them, and they are slow


if __name__ == "__main__":
    tune_process()
    main()
