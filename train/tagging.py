"""Turn raw text into spaCy words, with their tags, sentence ends and subject-verb-object triplets."""

import html
import multiprocessing
import re
import signal
import sys
import unicodedata
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cache, partial
from itertools import chain, islice, pairwise
from typing import TYPE_CHECKING

import numpy as np

from core.errors import InputError
from core.syntax import Bracket
from core.tags import TAG_IDS
from core.text import DASH, SENTENCE_ENDS, straighten
from train.phrases import brackets

if TYPE_CHECKING:
    from spacy.language import Language
    from spacy.tokens import Doc, Token

TAGGER = "en_core_web_sm"
CHUNK_CHARACTERS = 15_000  # tagged together; the parser's memory grows with it
_BARE_CLITICS = {"nt": "n't", "m": "'m", "ve": "'ve", "re": "'re", "ll": "'ll", "s": "'s", "d": "'d"}
# Where a corpus's makers replaced every mark by a space: "don t", "it s", "i ve".
_LOST_APOSTROPHE = re.compile(
    r"(?<=n) (?=t\b)|(?<=[a-z]) (?=s\b)|(?:(?<=\bi)|(?<=\bwe)|(?<=\byou)|(?<=\bthey)) (?=(?:m|ve|re|ll|d)\b)"
)
_OBJECTS = ("dobj", "attr", "acomp")


@dataclass(frozen=True)
class TaggedText:
    words: list[str]  # as cased in the text
    tags: list[int]
    sentence_ends: list[int]  # one past each sentence's last word
    keyword_groups: list[int]  # per word: 0, or the number shared by the words of one triplet
    brackets: Sequence[Bracket] = ()

    def keywords(self) -> list[str]:
        return [word.lower() for word, group in zip(self.words, self.keyword_groups, strict=True) if group]


@cache
def load_tagger() -> "Language":
    import spacy  # fitting a prepared corpus must work without it

    try:
        return spacy.load(TAGGER, exclude=["ner", "lemmatizer"])
    except OSError:
        raise InputError(f"The tagger is not installed. Run: python -m spacy download {TAGGER}") from None


@cache
def tokeniser() -> Callable[[str], "Doc"]:
    """The tagger's, which needs no download."""
    import spacy

    return spacy.blank("en").tokenizer


def tidy(text: str) -> str:
    """Give each mark one spelling, so that typing habits do not take up vocabulary."""
    text = text.replace("\\n", " ").replace('\\"', '"')  # left escaped in some exports, Yelp's on the Hub among them
    text = " ".join(straighten(unicodedata.normalize("NFKC", html.unescape(text))).split())
    if re.fullmatch("[a-z ]+", text):
        text = _LOST_APOSTROPHE.sub("'", text)
    text = re.sub(r"\.(?: ?\.)+ ?", "... ", text)
    text = re.sub(r"([!?])[!?]+", r"\1", text)
    text = re.sub(r" ?(?:--+|[\u2013\u2014]) ?| - ?|- ", f" {DASH} ", text)
    text = re.sub(r"(?<=[!?])(?=[A-Za-z])", " ", text)
    return " ".join(text.split())


def tag_texts(texts: Sequence[str], *, processes: int = 1, with_brackets: bool = False) -> Iterator[TaggedText]:
    numbers = np.cumsum([len(text) for text in texts]) // CHUNK_CHARACTERS
    bounds = [0, *(np.flatnonzero(np.diff(numbers)) + 1), len(texts)]
    chunks, tag = (texts[start:end] for start, end in pairwise(bounds)), partial(_tag, with_brackets=with_brackets)
    load_tagger()  # a missing one is reported at once, and forked workers share it
    if processes == 1:
        yield from chain.from_iterable(map(tag, chunks))
        return
    context = multiprocessing.get_context("fork" if sys.platform == "linux" else None)
    with ProcessPoolExecutor(processes, context, signal.signal, (signal.SIGINT, signal.SIG_IGN)) as pool:
        # A few chunks ahead, so that Ctrl-C has little to wait for.
        ahead = deque(pool.submit(tag, chunk) for chunk in islice(chunks, 2 * processes))
        while ahead:
            ahead.extend(pool.submit(tag, chunk) for chunk in islice(chunks, 1))
            yield from ahead.popleft().result()


def _tag(texts: Sequence[str], *, with_brackets: bool) -> list[TaggedText]:
    tagged = []
    for doc in load_tagger().pipe(map(tidy, texts)):
        # The parser also breaks at run-on clauses; a text cut there would end in mid-air.
        ends = [s.end for s in doc.sents if s.end == len(doc) or any(t.text in SENTENCE_ENDS for t in s[-2:])]
        words = [spelling(token) for token in doc]
        tagged.append(TaggedText(words, tag_ids(doc), ends, triplets(doc), brackets(doc) if with_brackets else ()))
    return tagged


def tag_ids(doc: "Doc") -> list[int]:
    return [TAG_IDS.get(token.pos_, TAG_IDS["X"]) for token in doc]


def spelling(token: "Token") -> str:
    """spaCy splits "dont" into "do" and "nt": give the clitic its apostrophe back."""
    if token.lower_ in _BARE_CLITICS and token.i and token.nbor(-1).is_alpha and not token.nbor(-1).whitespace_:
        return _BARE_CLITICS[token.lower_]
    return token.text


def triplets(doc: "Doc") -> list[int]:
    groups = [0] * len(doc)
    found = 0
    for subject in (token for token in doc if token.dep_ == "nsubj"):
        verb = subject.head
        target = next((child for child in verb.rights if child.dep_ in _OBJECTS), None)
        if target is not None:
            groups[subject.i] = groups[verb.i] = groups[target.i] = found % 255 + 1  # stored in one byte
            found += 1
    return groups
