"""Command-line flags for a request's sampling settings, and the help that the app shows for them too."""

import argparse
from collections.abc import Sequence
from typing import Any

from core.content import CONTENT_EXAMPLE
from core.errors import InputError, shown
from core.loading import DEFAULT_MODEL
from core.request import BOUNDS, CHOICES, Request
from core.syntax import SPANS_EXAMPLE, TREE_EXAMPLE

CONSTRAINT_HELP = {
    "length": "24, or a range such as 10-20. Punctuation counts. Left out, it is drawn from real lengths.",
    "pos": "A tag for each word, or _ for any: DET NOUN _ ADJ",
    "template": "Words to keep, and _ for each word to fill in: the pizza was _ but _ _ _",
    "keywords": 'Words to grow into a text, in order. Quotes keep a phrase together: I visited "coffee shop"',
    "content": f"Fields and values to express: {CONTENT_EXAMPLE}",
    "tree": f"A parse, with a tag or _ for each word: {TREE_EXAMPLE}",
    "spans": f"Words, counted from 1, that must form a phrase: {SPANS_EXAMPLE}",
}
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
    "source": "A sentence to rewrite in the chosen style. It keeps its length, and the words that the model lacks.",
    "strength": "How far it is noised first.",
    "keep_syntax": "Hold its parts of speech.",
    "control": "direct holds tags and tells the network; classifier uses gradients alone; auto takes the best.",
    "fluency": "The weight λ of fluency against a classifier: the lower, the harder the classifier pulls.",
    "readout": "Round to words, or write with BART's decoder. auto decodes if the model can and nothing is held.",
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
    for name in CHOICES:
        about = HELP[name] + " (%(default)s)"
        parser.add_argument(f"--{name}", type=str.lower, default=getattr(Request, name), help=about)


def parse_styles(option: str, flags: Sequence[str] | None) -> dict[str, float] | None:
    if flags is None:
        return None
    weights: dict[str, float] = {}
    for flag in flags:
        name, equals, weight = flag.rpartition("=") if "=" in flag else (flag, "", "")
        if name in weights:
            raise InputError(f"The style {name} is given twice. Give each style one weight.")
        try:
            weights[name] = float(weight) if equals else 1.0
        except ValueError:
            raise InputError(f"{option} takes NAME or NAME=WEIGHT, such as positive=0.5, not {shown(flag)}.") from None
    return weights


def sampling_settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in (*BOUNDS, *CHOICES)}
