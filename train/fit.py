"""Fit a model to a prepared corpus: python -m train.fit CORPUS --out DIR [--minutes N | --steps N]"""

import argparse
import math
import os
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
from accelerate import PartialState

from core.checkpoint import HEADER, Checkpoint
from core.config import KINDS, NetworkConfig
from core.errors import InputError, exit_on_bad_input
from core.hardware import keep_freed_memory
from core.loading import locate
from core.request import BOUNDS, Bounds
from train.adapt import adapt
from train.atlas import build_atlas
from train.corpus import Corpus
from train.initialise import new_checkpoint
from train.run import STATE, Budget, run
from train.trainer import Recipe

DEFAULT_MINUTES = 30
OPTION_BOUNDS = {
    "minutes": Bounds(0.01, 1_000_000),
    "steps": Bounds(1, 10**9, whole=True),
    "learning_rate": Bounds(1e-6, 1),
    "batch_words": Bounds(64, 2**20, whole=True),
    "seed": BOUNDS["seed"],
}


def starting_point(corpus: Corpus, out: Path, start_from: str | None, kinds: dict[str, Any], seed: int) -> Checkpoint:
    """`kinds` holds the architecture and the personalisation, where they were asked for."""
    resuming = (out / HEADER).exists()
    if resuming and not (out / STATE).exists():
        raise InputError(f"{out} holds a model but no run to resume. Use another --out, with --start-from {out}.")
    if not resuming and not start_from:
        return new_checkpoint(corpus, NetworkConfig(**kinds), seed)
    checkpoint = Checkpoint.load(out if resuming else locate(str(start_from)))
    for name, kind in kinds.items():
        if kind != (own := getattr(checkpoint.network.config, name)):
            raise InputError(f"The model's {name} is {own}. For {kind}, use an empty --out and no --start-from.")
    names = [style.name for style in checkpoint.styles]
    if sorted(names) == sorted(corpus.styles):
        return checkpoint
    if resuming:
        raise InputError(
            f"The run in {out} has the styles {', '.join(names)}, but the corpus's are {', '.join(corpus.styles)}. "
            "Choose an empty --out."
        )
    return adapt(checkpoint, corpus, seed)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m train.fit", description="Fit a model, or resume the run in --out.")
    parser.add_argument("corpus", type=Path, help="A folder made by python -m train.prepare.")
    parser.add_argument("--out", required=True, type=Path, help="Folder for the model and the run's state.")
    parser.add_argument("--minutes", type=float, help=f"Time for the whole run. ({DEFAULT_MINUTES} without --steps)")
    parser.add_argument("--steps", type=int, help="Steps for the whole run.")
    parser.add_argument("--start-from", metavar="MODEL", help="Train this model further, on its styles or on others.")
    for name, choices in KINDS.items():
        parser.add_argument(f"--{name}", choices=choices, help=f"For a new model. ({getattr(NetworkConfig, name)})")
    parser.add_argument("--learning-rate", type=float, default=Recipe.learning_rate, help="The peak. (%(default)s)")
    parser.add_argument("--batch-words", type=int, default=Recipe.batch_words, help="A step has four. (%(default)s)")
    parser.add_argument("--seed", type=int, default=Recipe.seed, help="(%(default)s)")
    parser.add_argument("--compile", action="store_true", help="Faster after a minute's wait; needs a C++ compiler.")
    parser.add_argument("--no-atlas", action="store_true", help="Skip the app's style map; train.atlas adds it later.")
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    with exit_on_bad_input():
        for name, bounds in OPTION_BOUNDS.items():
            if getattr(options, name) is not None:
                bounds.check("--" + name.replace("_", "-"), getattr(options, name))
        budget = Budget(options.steps or math.inf, options.minutes or (math.inf if options.steps else DEFAULT_MINUTES))
        recipe = Recipe(
            learning_rate=options.learning_rate,
            batch_words=options.batch_words,
            seed=options.seed,
            compiled=options.compile,
        )
        corpus = Corpus.load(options.corpus)
        options.out.mkdir(parents=True, exist_ok=True)  # fail now rather than at the first save
        kinds = {name: getattr(options, name) for name in KINDS if getattr(options, name)}
        checkpoint = starting_point(corpus, options.out, options.start_from, kinds, options.seed)
        progress = run(checkpoint, corpus, options.out, budget, recipe)
        if not PartialState().is_main_process:
            return
        if budget.spent(progress) < 1:
            raise SystemExit(f"Stopped and saved at step {progress.steps:,}. Run the same command to resume.")
        print(f"The budget is spent at step {progress.steps:,}. Try: python app.py --model {options.out}")
        if not options.no_atlas and find_spec("umap") and find_spec("sentence_transformers"):
            build_atlas(corpus).save(options.out)
        else:
            print(f"For the app's style map, run: python -m train.atlas {options.corpus} --out {options.out}")


if __name__ == "__main__":
    # Each text length has its own matrix kernels: more in all than oneDNN keeps by default.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "8192")
    keep_freed_memory()
    torch.set_flush_denormal(True)  # sharp posteriors are full of them, and they are slow
    main()
