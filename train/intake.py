"""Take in a user's corpus: split its long texts, account for every row, and refuse what could not be trained on."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tqdm import tqdm

from core.config import MAX_LENGTH
from core.errors import InputError, shown, unknown
from core.text import SENTENCE_ENDS
from train.reading import Row, Unusable, each_row, label_name
from train.sources import ReadOptions
from train.tagging import spelling, tidy, tokeniser

FEWEST_ROWS, MOST_STYLES, MAX_CHARACTERS, MAX_ROWS = 50, 32, 250_000_000, 3_000_000
LANGUAGE_SAMPLE = 200  # rows of each style
LEAST_STOP_WORDS = 0.25  # English prose has about 0.5, and its neighbours under 0.15


class Note(NamedTuple):
    place: str
    outcome: str
    reason: str
    detail: str = ""


@dataclass
class Intake:
    texts: list[Row] = field(default_factory=list)  # each of at most MAX_LENGTH words
    rows: Counter[str] = field(default_factory=Counter)  # kept, by style
    lengths: defaultdict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # of the texts, by style
    words: Counter[str] = field(default_factory=Counter)
    notes: list[Note] = field(default_factory=list)

    def add(self, place: str, row: Row) -> None:
        text = tidy(row.text)
        if not any(character.isalpha() for character in text):
            self.notes.append(Note(place, "dropped", "it has no words", shown(text)))
            return
        sentences, pieces = list(_sentences(text)), list[_Span]()
        for sentence in sentences:
            if len(sentence.words) > MAX_LENGTH:
                outcome = "dropped" if len(sentences) == 1 else "partly dropped"
                reason = f"a sentence has over {MAX_LENGTH} words, and no end to split at"
                self.notes.append(Note(place, outcome, reason, shown(text[sentence.start : sentence.end])))
            elif pieces and pieces[-1].end == sentence.start and len(pieces[-1].words + sentence.words) <= MAX_LENGTH:
                pieces[-1] = _Span(pieces[-1].start, sentence.end, pieces[-1].words + sentence.words)
            else:
                pieces.append(sentence)
        if len(pieces) > 1:
            detail = f"{len(pieces)} texts"
            self.notes.append(Note(place, "split at sentence ends", f"it has over {MAX_LENGTH} words", detail))
        for start, end, words in pieces:
            self.texts.append(replace(row, text=text[start:end].strip()))
            self.lengths[row.style].append(len(words))
            self.words.update(words)
        self.rows.update([row.style] * bool(pieces))

    def coverage(self, vocabulary: Sequence[str]) -> float:
        return sum(self.words[word] for word in vocabulary) / max(self.words.total(), 1)

    def commonest_outside(self, vocabulary: Sequence[str]) -> str:
        known = set(vocabulary)
        return ", ".join(islice((shown(word) for word, _ in self.words.most_common() if word not in known), 8))

    def summary(self) -> str:
        lines = [
            f"{self.rows.total():,} rows kept, as {len(self.texts):,} texts of {self.words.total():,} words in all"
        ]
        for style, rows in sorted(self.rows.items(), key=lambda each: (-each[1], each[0])):
            shortest, median, longest = np.percentile(self.lengths[style], (0, 50, 100)).astype(int)
            lines.append(
                f"  {style}: {rows:,} rows, {len(self.lengths[style]):,} texts, "
                f"lengths {shortest} to {longest} words, median {median}"
            )
        tally = Counter((note.outcome, note.reason) for note in self.notes)
        lines += [f"{count:,} {outcome}: {reason}" for (outcome, reason), count in tally.most_common()]
        return "\n".join(lines if tally else [*lines, "no row was dropped or split"])

    def details(self) -> str:
        return "".join(
            f"{place}: {outcome}: {reason}{detail and f' ({detail})'}\n"
            for place, outcome, reason, detail in self.notes
        )

    def check(self) -> None:
        if not self.texts:
            raise InputError("The corpus is empty: it has no row with both a usable text and a label.")
        if small := [
            f"{shown(style)} has {self.rows[style]}" for style in self.lengths if self.rows[style] < FEWEST_ROWS
        ]:
            raise InputError(
                f"The corpus is too small: each style needs {FEWEST_ROWS} rows, but {', '.join(small)}. Add rows, or "
                "name the styles to keep with --styles. python -m core.fit_style needs only 10 sentences."
            )


class _Span(NamedTuple):
    start: int  # characters
    end: int
    words: list[str]


def _sentences(text: str) -> Iterator[_Span]:
    start, words, ended = 0, list[str](), False
    for token in tokeniser()(text):
        if ended and text[token.idx - 1] == " ":  # closing quotes and brackets stay with their sentence
            yield _Span(start, token.idx, words)
            start, words, ended = token.idx, [], False
        words.append(spelling(token).lower())
        ended |= words[-1] in SENTENCE_ENDS
    yield _Span(start, len(text), words)


def _check_english(style: str, texts: list[str]) -> None:
    """Either test alone would refuse some English: lists of names, or terse labels."""
    import py3langid
    from spacy.lang.en.stop_words import STOP_WORDS

    sample = " ".join(text[:500] for text in random.Random(0).sample(texts, min(len(texts), LANGUAGE_SAMPLE)))
    words = [token.lower_ for token in tokeniser()(sample) if token.is_alpha]
    if words and sum(word in STOP_WORDS for word in words) < LEAST_STOP_WORDS * len(words):
        language, _ = py3langid.classify(sample)
        if language != "en":
            raise InputError(
                f"The texts of the style {shown(style)} are not English (their language looks like {language!r}). The "
                "tagger and the word vectors know only English. If that is the wrong column, give --text-column."
            )


def _check_limits(size: int, rows: int = 0) -> None:
    if size > MAX_CHARACTERS or rows > MAX_ROWS:
        raise InputError(
            f"The corpus is past the limit of {MAX_CHARACTERS // 10**6} MB or {MAX_ROWS:,} rows. "
            "Read a part of it with --max-rows."
        )


def take_in(sources: Sequence[Path], options: ReadOptions, styles: Sequence[str], max_rows: int | None) -> Intake:
    """Whatever can be refused from the raw rows is refused before the slower work on their words."""
    _check_limits(0 if max_rows else sum(source.stat().st_size for source in sources if source.is_file()))
    intake, wanted, size = Intake(), {label_name(style) for style in styles}, 0
    found: list[tuple[str, Row | Unusable]] = []
    by_style: defaultdict[str, list[str]] = defaultdict(list)
    for place, row in (each for source in sources for each in islice(each_row(source, options), max_rows)):
        if isinstance(row, Row) and wanted and row.style not in wanted:
            row = Unusable("its style is not among --styles")
        if isinstance(row, Row):
            by_style[row.style].append(row.text)
            size += len(row.text)
        found.append((place, row))
        _check_limits(size, len(found))
        if len(by_style) > MOST_STYLES:
            raise InputError(
                f"There are over {MOST_STYLES} styles, such as {', '.join(map(shown, list(by_style)[:3]))}. Give the "
                "right --style-column, or name the ones to keep with --styles."
            )
    if missing := wanted - by_style.keys():
        raise unknown("style", min(missing), list(by_style))
    for style, texts in by_style.items():
        if len(texts) >= FEWEST_ROWS:  # fewer are refused for that
            _check_english(style, texts)
        intake.lengths[style] = []
    by_style.clear()
    found.reverse()  # popped, so that raw texts are freed as their tidy ones are made
    for _ in tqdm(range(len(found)), "reading", unit="row", disable=None, leave=False):
        place, row = found.pop()
        if isinstance(row, Row):
            intake.add(place, row)
        else:
            intake.notes.append(Note(place, "dropped", row.reason))
    return intake
