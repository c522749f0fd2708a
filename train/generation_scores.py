"""Scores for free generation and sentence expansion: the syntax-guided paper's Tables 1 to 5."""

import hashlib
import random
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from numpy.typing import NDArray
from tqdm import tqdm

from core import InputError, Model, Request
from core.blocklist import BLOCKED_WORDS
from core.config import MAX_KEYWORDS, MAX_LENGTH
from core.text import may_follow, split
from train.baseline import Baseline
from train.judges import LanguageJudge, SimilarityJudge, StyleJudge, mauve_score
from train.metrics import CopyFinder, holds_in_order, repetition, syntactic_overlap
from train.reading import Row
from train.report import Scores
from train.tagging import load_tagger, tag_texts

CLASSIFIER_TEXTS_PER_STYLE = 1500
MIN_TEXTS = 20  # MAUVE needs a few texts per cluster
Writer = Model | Baseline


def short_texts(rows: Sequence[Row], style: str, count: int) -> list[Row]:
    """Up to `count` rows at random, taking first those that stand alone and are as short as generated texts."""
    own = [row for row in rows if row.style == style]
    random.Random(0).shuffle(own)
    return sorted(own, key=lambda row: (row.group is not None, max(len(split(row.text[:2000])), MAX_LENGTH)))[:count]


def style_classifier(training: Sequence[Row], styles: Sequence[str], cache: Path) -> StyleJudge:
    rows = [row for style in sorted(styles) for row in short_texts(training, style, CLASSIFIER_TEXTS_PER_STYLE)]
    digest = hashlib.sha256(repr([(row.text, row.style) for row in rows]).encode()).hexdigest()
    folder = cache / f"classifier-{digest[:12]}"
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


def _tags(texts: Sequence[str]) -> list[list[str]]:
    docs = load_tagger().pipe(texts, disable=["parser"])
    return [[token.pos_ for token in doc if not token.is_space] for doc in docs]


def spacy_words(texts: Sequence[str]) -> list[list[str]]:
    return [[token.lower_ for token in doc if not token.is_space] for doc in map(load_tagger().tokenizer, texts)]


def _repetitions(texts: Sequence[str]) -> Scores:
    words = spacy_words(texts)
    return {f"Div-{n}": repetition(words, n) for n in (3, 4)}


class Scorer:
    """Scores several writers of the same styles against one reference."""

    def __init__(
        self,
        writers: Mapping[str, Writer],
        reference: Sequence[Row],
        training: Sequence[Row],
        language: str,
        cache: Path,
    ) -> None:
        self.writers, self.training = writers, training
        self.styles = next(iter(writers.values())).styles
        for name, writer in writers.items():
            if sorted(writer.styles) != sorted(self.styles):
                raise InputError(f"{name} has other styles than the first model. Evaluate it on its own.")
        for name, rows in (("reference", reference), ("training", training)):
            for style in self.styles:
                if sum(row.style == style for row in rows) < MIN_TEXTS:
                    raise InputError(f"The {name} files have fewer than {MIN_TEXTS} texts of the style {style}.")
        self.reference = {style: [row.text for row in reference if row.style == style] for style in self.styles}
        self.language = LanguageJudge(language)
        self.classifiers = {"Acc": style_classifier(training, self.styles, cache)} if len(self.styles) > 1 else {}
        if {"positive", "negative"} <= set(self.styles):
            self.classifiers["SST-2"] = StyleJudge()
        self.features: dict[tuple[str, str], NDArray] = {}  # by writer and style

    def _accuracies(self, texts: Sequence[str], style: str) -> Scores:
        return {name: judge.share(texts, style) for name, judge in self.classifiers.items() if style in judge.styles}

    def free_generation(self, request: Request, *, real_rows: bool = True) -> Iterator[Scores]:
        """Tables 1, 3 and 4. In a real row, MAUVE and SGO compare short training texts with the reference."""
        copies = CopyFinder(row.text for row in self.training)
        for style in self.styles:
            real = self.reference[style][: request.n]
            self.features["", style], real_tags = self.language.features(real), _tags(real)
            for name, writer in [*self.writers.items(), *[("real text", None)] * real_rows]:
                if isinstance(writer, Model):
                    samples = tqdm(writer.stream(replace(request, style=style)), style, request.n, disable=None)
                    compared = [sample.text for sample in samples]
                elif writer:
                    compared = writer.write(style, [[]] * request.n, request.seed)
                else:
                    compared = [row.text for row in short_texts(self.training, style, request.n)]
                compared = written_like(real, compared)
                texts = compared if writer else real
                self.features[name, style] = self.language.features(compared)
                yield {
                    "style": style,
                    "model": name,
                    "Ppl": self.language.perplexity(texts),
                    "MAUVE": mauve_score(self.features[name, style], self.features["", style]),
                    **_repetitions(texts),
                    "SGO": syntactic_overlap(_tags(compared), real_tags),
                    "copies": sum(map(copies.is_copy, texts)) / len(texts),
                    **self._accuracies(texts, style),
                }

    def across_styles(self) -> Iterator[Scores]:
        """Table 2, after `free_generation`: by how many per cent the first writer's MAUVE exceeds each other's."""
        first, *others = self.writers
        for other in others:
            for style in self.styles:
                row: Scores = {f"{first} against": other, "written as": style}
                for reference in self.styles:
                    ours, theirs = (
                        mauve_score(self.features[name, style], self.features["", reference]) for name in (first, other)
                    )
                    row[f"{reference} reference"] = f"{ours / theirs - 1:+.0%}"
                yield row

    def expansion(self, request: Request) -> Iterator[Scores]:
        """Table 5. Each reference text lends its triplets, less the words that a model here cannot write."""
        similarity = SimilarityJudge()
        vocabularies = [writer.vocabulary.ids for writer in self.writers.values() if isinstance(writer, Model)]

        def usable(word: str) -> bool:
            return word not in BLOCKED_WORDS and may_follow("", word) and all(word in ids for ids in vocabularies)

        for style in self.styles:
            texts = self.reference[style][: 2 * request.n]
            found = ([*filter(usable, tagged.keywords())][:MAX_KEYWORDS] for tagged in tag_texts(texts))
            pairs = [(text, words) for text, words in zip(texts, found, strict=True) if words][: request.n]
            if len(pairs) < MIN_TEXTS:
                raise InputError(f"Fewer than {MIN_TEXTS} reference texts of the style {style} have a triplet.")
            real, keywords = zip(*pairs, strict=True)
            real_features, real_tags = self.language.features(real), _tags(real)
            for name, writer in self.writers.items():
                if isinstance(writer, Model):
                    requests = (
                        replace(request, n=1, style=style, keywords=words, seed=(request.seed + number) % 2**32)
                        for number, words in enumerate(keywords)
                    )
                    written = [next(writer.stream(each)).text for each in tqdm(requests, style, disable=None)]
                else:
                    written = writer.write(style, keywords, request.seed)
                kept = sum(map(holds_in_order, spacy_words(written), keywords)) / len(written)
                written = written_like(real, written)
                yield {
                    "style": style,
                    "model": name,
                    "BERTScore": similarity.score(written, real),
                    "MAUVE": mauve_score(self.language.features(written), real_features),
                    **_repetitions(written),
                    "SGO": syntactic_overlap(_tags(written), real_tags),
                    "all keywords kept": kept,
                    **self._accuracies(written, style),
                }
