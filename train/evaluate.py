"""Free-generation metrics per style, each beside real text's own: python -m train.evaluate"""

import argparse
import hashlib
import random
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tqdm import tqdm

from core import InputError, Model, Request, load
from core.config import MAX_LENGTH
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.options import add_model_options, add_sampling_options, sampling_settings
from core.text import split
from train.judges import LanguageJudge, StyleJudge, mauve_score
from train.metrics import CopyFinder, repetition, syntactic_overlap
from train.reading import Row, read_rows
from train.report import table
from train.tagging import load_tagger

CLASSIFIER_TEXTS_PER_STYLE = 1500
MIN_TEXTS = 20  # MAUVE needs a few texts per cluster


def short_texts(rows: Sequence[Row], style: str, count: int) -> list[Row]:
    """Up to `count` rows at random, taking first those that stand alone and are as short as generated texts."""
    own = [row for row in rows if row.style == style]
    random.Random(0).shuffle(own)
    return sorted(own, key=lambda row: (row.group is not None, max(len(split(row.text[:2000])), MAX_LENGTH)))[:count]


def style_classifier(training: Sequence[Row], styles: Sequence[str], cache: Path) -> StyleJudge:
    rows = [row for style in styles for row in short_texts(training, style, CLASSIFIER_TEXTS_PER_STYLE)]
    folder = cache / f"classifier-{hashlib.sha256(repr(rows).encode()).hexdigest()[:12]}"
    if not folder.exists():
        StyleJudge.fine_tuned(rows).model.save_pretrained(folder.with_suffix(".partial"))
        folder.with_suffix(".partial").rename(folder)
    return StyleJudge(str(folder))


def written_like(reference: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Some references are bare lower-case words and a full stop. Judges would tell texts from those by form alone."""
    if not all(re.fullmatch(r"[a-z ]+\.?", text) for text in reference):
        return list(texts)
    stop = "." if reference[0].endswith(".") else ""
    return [" ".join(re.sub("[^a-z ]", "", text.lower()).split()) + stop for text in texts]


def evaluate(
    model: Model, request: Request, reference: Sequence[Row], training: Sequence[Row], cache: Path
) -> Iterator[dict[str, object]]:
    """Two rows per style. In the real row, MAUVE and SGO compare short training texts with the reference."""
    for name, rows in (("reference", reference), ("training", training)):
        for style in model.styles:
            if sum(row.style == style for row in rows) < MIN_TEXTS:
                raise InputError(f"The {name} files have fewer than {MIN_TEXTS} texts of the style {style}.")
    tagger, language = load_tagger(), LanguageJudge()
    classifiers = {"Acc": style_classifier(training, model.styles, cache)}
    if {"positive", "negative"} <= set(model.styles):
        classifiers["SST-2"] = StyleJudge()
    copies = CopyFinder(row.text for row in training)

    def tags(texts: list[str]) -> list[list[str]]:
        return [[token.pos_ for token in doc if not token.is_space] for doc in tagger.pipe(texts, disable=["parser"])]

    for style in model.styles:
        real = [row.text for row in reference if row.style == style][: request.n]
        real_features, real_tags = language.features(real), tags(real)
        samples = tqdm(model.stream(replace(request, style=style)), style, request.n, disable=None)
        generated = written_like(real, [sample.text for sample in samples])
        other_real = written_like(real, [row.text for row in short_texts(training, style, request.n)])
        for source, texts, compared in (("generated", generated, generated), ("real", real, other_real)):
            words = [[token.lower_ for token in doc if not token.is_space] for doc in map(tagger.tokenizer, texts)]
            yield {
                "style": style,
                "text": source,
                "Ppl": language.perplexity(texts),
                "MAUVE": mauve_score(language.features(compared), real_features),
                "Div-3": repetition(words, 3),
                "Div-4": repetition(words, 4),
                "SGO": syntactic_overlap(tags(compared), real_tags),
                "copies": sum(map(copies.is_copy, texts)) / len(texts),
            } | {name: judge.share(texts, style) for name, judge in classifiers.items() if style in judge.styles}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.evaluate", description="Score free generation per style.")
    add_model_options(parser)
    parser.add_argument("--reference", required=True, type=Path, help="Real texts that the model has not seen.")
    parser.add_argument("--train", required=True, nargs="+", type=Path, help="The files that it was trained on.")
    parser.add_argument("--cache", type=Path, default=Path("runs/judges"), help="For the classifier. (%(default)s)")
    add_sampling_options(parser)
    parser.set_defaults(n=1000)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        request = Request(**sampling_settings(options))
        if request.n < MIN_TEXTS:
            raise InputError(f"These metrics need at least {MIN_TEXTS} texts per style. Raise -n.")
        model, reference = load(options.model, device=options.device), read_rows(options.reference)
        training = [row for path in options.train for row in read_rows(path)]
        rows = []
        for row in evaluate(model, request, reference, training, options.cache):
            rows.append(row)
            print(table([row]), file=sys.stderr)  # each takes minutes on a CPU
        print(table(rows))


if __name__ == "__main__":
    keep_freed_memory()
    main()
