"""Measure that each control does what it says: python -m train.steering"""

import argparse
import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from core import Model, Request, load
from core.config import MAX_LENGTH
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.options import add_model_options, add_sampling_options, sampling_settings
from train.judges import StyleJudge
from train.reading import read_rows
from train.report import table
from train.tagging import load_tagger, tidy

TARGETS, SAMPLES_PER_TARGET, LENGTH = 60, 4, 24
Rows = Iterator[dict[str, object]]


def constraints(model: Model, request: Request, texts: Sequence[str]) -> Rows:
    """Real sentences lend their tags as patterns, and every third word as a template. spaCy judges the output."""
    tagger = load_tagger()
    docs = tagger.pipe(map(tidy, random.Random(0).sample(texts, min(TARGETS, len(texts)))))
    targets = [sentence for doc in docs if 3 < len(sentence := next(doc.sents)) <= MAX_LENGTH]
    tags: list[bool] = []
    pins: list[bool] = []
    for number, target in enumerate(targets):
        few = replace(request, n=SAMPLES_PER_TARGET, seed=number, style=model.styles[number % len(model.styles)])
        pattern = [token.pos_ for token in target]
        for sample in model.stream(replace(few, pos=pattern)):
            found = [token.pos_ for token in tagger(sample.text)]
            tags += [found[place : place + 1] == [tag] for place, tag in enumerate(pattern)]
        kept = [token.lower_ if token.is_alpha and place % 3 == 0 else "_" for place, token in enumerate(target)]
        for sample in model.stream(replace(few, template=" ".join(kept))):
            found = [token.lower_ for token in tagger.tokenizer(sample.text)]
            pins += [found[place : place + 1] == [word] for place, word in enumerate(kept) if word != "_"]
    lengths = [
        len(tagger.tokenizer(sample.text)) == length
        for length in range(1, MAX_LENGTH + 1)
        for sample in model.stream(replace(request, n=SAMPLES_PER_TARGET, seed=length, length=length))
    ]
    for name, hits in (("POS pattern, positions", tags), ("pinned words", pins), ("lengths 1 to 64", lengths)):
        yield {"constraint": name, "checked": len(hits), "met": float(np.mean(hits))}


def sentiment_sweep(model: Model, request: Request) -> Rows:
    judge = StyleJudge()
    for positive in (-0.5, 0, 0.25, 0.5, 0.75, 1, 1.5):
        style = {"positive": positive, "negative": 1 - positive}
        texts = [sample.text for sample in model.stream(replace(request, style=style, length=LENGTH))]
        yield {name: f"{weight:g}" for name, weight in style.items()} | {
            "judged positive": judge.share(texts, "positive")
        }


def settling(model: Model, request: Request) -> Rows:
    """The mean step from which a word no longer changes, by its importance bucket."""
    gains = model.network.word_space.gains.cpu().numpy()
    for strength in (0, 0.5, 1):
        traces = model.trace(replace(request, easy_first=strength, length=LENGTH))
        steps = np.concatenate([trace.words.settling_steps() for trace in traces])
        buckets = np.concatenate([gains[trace.words.ids[-1, :, 0]] for trace in traces])
        by_bucket = zip(("common words", "middling", "rare words"), np.unique(gains)[::-1], strict=False)
        yield {"easy-first": f"{strength:g}"} | {name: float(steps[buckets == gain].mean()) for name, gain in by_bucket}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.steering", description="Measure the controls.")
    add_model_options(parser)
    parser.add_argument("--reference", required=True, type=Path, help="Real texts, for patterns and templates.")
    add_sampling_options(parser)
    parser.set_defaults(n=100)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        model, request = load(options.model, device=options.device), Request(**sampling_settings(options))
        measures = [
            constraints(model, request, [row.text for row in read_rows(options.reference)]),
            settling(model, request),
        ]
        if {"positive", "negative"} <= set(model.styles):
            measures.append(sentiment_sweep(model, request))
        for rows in measures:
            print(table(list(rows)), end="\n\n", flush=True)


if __name__ == "__main__":
    keep_freed_memory()
    main()
