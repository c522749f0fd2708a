"""Vary one sampling setting at a time on one model: python -m train.ablate"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from tqdm import tqdm

from core import Model, Request, load
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.options import add_model_options, add_sampling_options, sampling_settings
from train.judges import LanguageJudge
from train.metrics import repetition
from train.report import table

LENGTH = 24
CHANGES: list[dict[str, Any]] = [
    {},
    {"variety": 0},
    {"variety": 1},
    {"solver": "ddpm"},
    {"solver": "ddim"},
    {"easy_first": 0},
    {"easy_first": 1},
    {"steps": 64},
]
# From complete overlap, which is the default, to the cascade; and then cascades that switch earlier or later.
STAGGERED = [
    {"t1": t1, "t2": t2} for t1, t2 in ((0.5, 1), (0, 0.5), (0.25, 0.75), (0.5, 0.5), (0.75, 0.75), (0.25, 0.25))
]


def ablations(model: Model, request: Request, judge: LanguageJudge) -> Iterator[dict[str, object]]:
    """Fluency can always be bought with repetition, so each row has both."""
    staggered = STAGGERED if model.config.overlaps else []
    for change in tqdm(CHANGES + staggered, disable=None):
        samples = list(model.stream(replace(request, length=LENGTH, **change)))
        yield {
            "change": ", ".join(f"{name} {value}" for name, value in change.items()) or "none",
            "Ppl": judge.perplexity([sample.text for sample in samples]),
            "Div-3": repetition([[word.lower() for word in sample.words] for sample in samples], 3),
        }


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.ablate", description="Vary one setting at a time.")
    add_model_options(parser)
    add_sampling_options(parser)
    parser.set_defaults(n=100)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        model, request = load(options.model, device=options.device), Request(**sampling_settings(options))
        print(table(list(ablations(model, request, LanguageJudge()))))


if __name__ == "__main__":
    keep_freed_memory()
    main()
