"""Tag a corpus once: python -m train.prepare FILE [FILE ...] --out DIR"""

import argparse
import os
import re
import zlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from core.content import Attribute
from core.errors import InputError, exit_on_bad_input
from core.tags import TAG_IDS
from core.vocabulary import Entry
from train.corpus import HEADER, Corpus
from train.importance import mean_importance
from train.reading import Row, add_reading_options, read_rows, reading_options
from train.tagging import TaggedText, tag_texts

VALIDATION_SHARE = 0.03
ENOUGH_HELD_OUT = 150  # a small corpus gives up to a tenth of its texts, to come near this
MAX_ATTRIBUTES = 256  # the commonest; each is an input of the network
ROWS_PER_PROCESS = 2000  # below this, starting another tagger costs more than it saves


def build_corpus(rows: Sequence[Row], tagged: Iterable[TaggedText]) -> Corpus:
    first_seen: dict[str, int] = {}
    spellings: Counter[tuple[str, bool]] = Counter()
    words, tags, groups = array("i"), array("B"), array("B")
    brackets = array("i")
    sentence_bounds, document_bounds = array("q", [0]), array("q", [0])
    for row, text in zip(rows, tagged, strict=True):
        for first, last, label in text.brackets:
            brackets.extend((len(words) + first, len(words) + last, label))
        sentence_bounds.extend(len(words) + end for end in text.sentence_ends)
        document_bounds.append(len(sentence_bounds) - 1)
        words.extend(first_seen.setdefault(word.lower(), len(first_seen)) for word in text.words)
        tags.extend(text.tags)
        groups.extend(_value_groups(text.words, row.attributes) if row.attributes else text.keyword_groups)
        starts = {0, *text.sentence_ends}  # a capital there says nothing about the word
        spellings.update(
            (word, tag == TAG_IDS["PROPN"])
            for position, (word, tag) in enumerate(zip(text.words, text.tags, strict=True))
            if position not in starts
        )

    order = np.argsort(-np.bincount(words), kind="stable")
    word_ids, bounds = np.argsort(order).astype(np.int32)[words], np.array(sentence_bounds)
    entries = _entries(list(first_seen), spellings)
    styles = [style for style, _ in Counter(row.style for row in rows).most_common()]
    group_sizes = Counter(row.group for row in rows)
    commonest = Counter(attribute for row in rows for attribute in row.attributes).most_common(MAX_ATTRIBUTES)
    places = {attribute: place for place, (attribute, _) in enumerate(sorted(commonest))}
    mentions = [(number, places[each]) for number, row in enumerate(rows) for each in row.attributes if each in places]
    return Corpus(
        styles=styles,
        lexicon=[entries[index] for index in order],
        importance=mean_importance(word_ids, bounds),
        words=word_ids,
        tags=np.array(tags),
        keyword_groups=np.array(groups),
        sentence_bounds=bounds,
        document_bounds=np.array(document_bounds),
        document_styles=np.array([styles.index(row.style) for row in rows], np.int32),
        document_weights=np.array([1 / group_sizes[row.group] if row.group else 1 for row in rows], np.float32),
        held_out=_held_out(rows),
        brackets=np.array(brackets).reshape(-1, 3),
        mentions=np.array(mentions, np.int32).reshape(-1, 2),
        attributes=list(places),
    )


def _held_out(rows: Sequence[Row]) -> NDArray:
    """By hash, so that repeats share a side, and a training text stays one when the corpus grows or is reordered."""
    hashes = np.array([zlib.crc32((row.group or row.text).encode()) for row in rows])
    distinct = np.unique(hashes)
    return hashes < max(VALIDATION_SHARE * 2**32, distinct[min(len(distinct) // 10, ENOUGH_HELD_OUT)])


def _value_groups(words: list[str], attributes: Sequence[Attribute]) -> list[int]:
    """A text's keywords are the values that it states word for word."""
    lowered, groups = [word.lower() for word in words], [0] * len(words)
    for number, attribute in enumerate(attributes[:255], 1):
        for phrase in ([piece.word for piece in pieces] for pieces in attribute.phrases()):
            starts = (start for start in range(len(words)) if lowered[start : start + len(phrase)] == phrase)
            if (start := next(starts, None)) is not None:
                groups[start : start + len(phrase)] = [number] * len(phrase)
    return groups


def _entries(words: list[str], spellings: Counter[tuple[str, bool]]) -> list[Entry]:
    seen: defaultdict[tuple[str, bool], Counter[str]] = defaultdict(Counter)
    for (spelling, proper), count in spellings.items():
        seen[spelling.lower(), proper][spelling] += count

    def usual(word: str, *, proper: bool) -> str:
        own, other = seen[word, proper], seen[word, not proper]
        # A handful of uses under the other tag are mostly the tagger's slips: shouting, or a name in lower case.
        counts = own if own.total() >= 5 + 0.1 * other.total() else own + other
        return counts.most_common(1)[0][0] if counts else word

    return [Entry(word, usual(word, proper=False), usual(word, proper=True)) for word in words]


def without_words(rows: Sequence[Row], words: Sequence[str]) -> list[Row]:
    unwanted = {word.lower() for word in words}
    kept = [row for row in rows if unwanted.isdisjoint(re.findall(r"\w+", row.text.lower()))]
    if not kept:
        raise InputError("Every text holds one of the words to drop. Give --drop-texts-with fewer words.")
    return kept


def prepare(rows: Sequence[Row], *, with_brackets: bool = False) -> Corpus:
    processes = min(os.cpu_count() or 1, 8, 1 + len(rows) // ROWS_PER_PROCESS)
    tagged = tag_texts([row.text for row in rows], processes=processes, with_brackets=with_brackets)
    return build_corpus(rows, tqdm(tagged, "tagging", len(rows), unit="text", mininterval=1))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.prepare", description="Tag a corpus for training.")
    parser.add_argument("files", nargs="+", type=Path, help="tables, folders of text files or Hub dataset ids")
    parser.add_argument("--out", required=True, type=Path, help="folder for the prepared corpus")
    parser.add_argument("--drop-texts-with", nargs="+", metavar="WORD", help="leave out texts that hold such a word")
    parser.add_argument("--brackets", action="store_true", help="keep phrases too, for control by trees and spans")
    add_reading_options(parser)
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        if (options.out / HEADER).exists():
            raise InputError(f"{options.out} already holds a corpus. Choose another --out, or delete it first.")
        options.out.mkdir(parents=True, exist_ok=True)  # fail now rather than after minutes of tagging
        rows = [row for path in options.files for row in read_rows(path, reading_options(options))]
        if options.drop_texts_with:
            count, rows = len(rows), without_words(rows, options.drop_texts_with)
            print(f"dropped {count - len(rows):,} of {count:,} texts")
        corpus = prepare(rows, with_brackets=options.brackets)
        corpus.save(options.out)
    for style, texts in zip(corpus.styles, np.bincount(corpus.document_styles), strict=True):
        print(f"{style}: {texts:,} texts")
    print(f"{len(corpus.words):,} words, {len(corpus.lexicon):,} distinct; {corpus.held_out.sum():,} texts held out")


if __name__ == "__main__":
    main()
