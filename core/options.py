"""Command-line flags for a request's sampling settings, and the help that the app shows for them too."""

import argparse
from typing import Any

from core.loading import DEFAULT_MODEL
from core.request import BOUNDS, Request

HELP = {
    "n": "How many texts to write.",
    "seed": "The same seed and settings give the same texts.",
    "t1": "Syntax is denoised from T down to t1.",
    "t2": "Text is denoised from t2 down to 0.",
    "easy_first": "How far ahead of rare words the common ones settle.",
    "steps": "More steps are slower and more fluent.",
    "guidance": "How hard to push towards the style; 1 is no push.",
    "variety": "0 is the most fluent, 1 the most varied.",
    "solver": "How a step re-noises: cooled reads best; ddpm and ddim are the papers' rules.",
    "candidates": "Write this many for each text, and keep the one most like the rest (minimum Bayes risk).",
}


def add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--model", default=DEFAULT_MODEL, help="A shipped name, a folder or a Hub id. (%(default)s)")
    add_device_option(parser)


def add_device_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="cuda, mps or cpu. (the first available)")


def add_sampling_options(parser: argparse.ArgumentParser) -> None:
    for name, bounds in BOUNDS.items():
        flag = "-n" if name == "n" else "--" + name.replace("_", "-")
        kind = int if bounds.whole else float
        default = getattr(Request, name)
        note = " (as suits the model)" if default is None else " (%(default)s)"
        parser.add_argument(flag, type=kind, default=default, help=HELP[name] + note)
    parser.add_argument("--solver", type=str.lower, default=Request.solver, help=HELP["solver"] + " (%(default)s)")


def sampling_settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in (*BOUNDS, "solver")}
