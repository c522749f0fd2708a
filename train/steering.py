"""Measure that each control does what it says: python -m train.steering"""

import argparse
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from core import InputError, Model, Request, load
from core.config import MAX_LENGTH
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.options import add_model_options, add_sampling_options, sampling_settings
from train.judges import LanguageJudge, StyleJudge
from train.metrics import holds_in_order
from train.reading import read_rows
from train.report import Scores, table
from train.tagging import load_tagger, tidy, triplets

TARGETS, SAMPLES_PER_TARGET, LENGTH = 100, 4, 24
Rows = Iterator[Scores]


def constraints(model: Model, request: Request, texts: Sequence[str]) -> Rows:
    """Real sentences lend their tags, every third word, and their subject-verb-object triplet. spaCy is the judge."""
    tagger, language = load_tagger(), LanguageJudge()
    docs = tagger.pipe(map(tidy, random.Random(0).sample(texts, min(TARGETS, len(texts)))))
    targets = [sentence.as_doc() for doc in docs if 3 < len(sentence := next(doc.sents)) <= MAX_LENGTH]
    hits: defaultdict[str, list[bool]] = defaultdict(list)
    written: defaultdict[str, list[str]] = defaultdict(list)

    def write(name: str, seed: int, **constraint: Any) -> Iterator[Any]:
        style = model.styles[seed % len(model.styles)]
        for sample in model.stream(replace(request, n=SAMPLES_PER_TARGET, seed=seed, style=style, **constraint)):
            written[name].append(sample.text)
            yield tagger(sample.text)

    for seed, target in enumerate(targets):
        pattern = [token.pos_ for token in target]
        for doc in write("POS pattern", seed, pos=pattern) if model.config.architecture != "text-only" else ():
            hits["POS pattern"] += [place < len(doc) and doc[place].pos_ == tag for place, tag in enumerate(pattern)]
        pins = {token.i: token.lower_ for token in list(target)[::3] if token.is_alpha}
        for doc in write("pinned words", seed, template=" ".join(pins.get(token.i, "_") for token in target)):
            hits["pinned words"] += [place < len(doc) and doc[place].lower_ == word for place, word in pins.items()]
        for doc in write("length", seed, length=len(target)):
            hits["length"].append(len(doc) == len(target))
        triplet = [token.lower_ for token, group in zip(target, triplets(target), strict=True) if group == 1]
        with suppress(InputError):  # a word that the model does not know
            for doc in write("three keywords", seed, keywords=triplet, length=len(target)) if triplet else ():
                hits["three keywords"].append(holds_in_order((token.lower_ for token in doc), triplet))
    for name, met in hits.items():
        yield {
            "constraint": name,
            "checked": len(met),
            "met": float(np.mean(met)),
            "Ppl": language.perplexity(written[name]),
        }
    yield {"constraint": "the real sentences", "Ppl": language.perplexity([target.text for target in targets])}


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
