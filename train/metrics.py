"""Metrics that are only counting: repetition, tag overlap and copies."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

SGO_SMOOTHING = 1e-9


def ngram_counts(sequences: Iterable[Sequence[Hashable]], n: int) -> Counter[tuple[Hashable, ...]]:
    return Counter(tuple(items[start : start + n]) for items in sequences for start in range(len(items) - n + 1))


def repetition(texts: Iterable[Sequence[str]], n: int) -> float:
    """Div-n: 1 - distinct / total n-grams, pooled over all texts. It grows with their number."""
    counts = ngram_counts(texts, n)
    return 1 - len(counts) / counts.total() if counts else 0.0


def syntactic_overlap(generated: Sequence[Sequence[str]], reference: Sequence[Sequence[str]]) -> float:
    """SGO: the geometric mean, over n = 2, 3, 4, of the share of the reference's tag n-grams that are matched."""
    logs = []
    for n in (2, 3, 4):
        ours, theirs = ngram_counts(generated, n), ngram_counts(reference, n)
        logs.append(math.log((ours & theirs).total() / max(theirs.total(), 1) + SGO_SMOOTHING))
    return math.exp(sum(logs) / len(logs))


def holds_in_order(words: Iterable[str], keywords: Iterable[str]) -> bool:
    remaining = iter(words)
    return all(keyword in remaining for keyword in keywords)


class CopyFinder:
    """A text is a copy if one training document holds all its sentences, case, spacing and punctuation aside.

    That covers whole documents, and the runs and abridgements that training cuts from them.
    """

    def __init__(self, documents: Iterable[str]) -> None:
        self._holders: defaultdict[str, set[int]] = defaultdict(set)
        for number, document in enumerate(documents):
            for sentence in self._sentences(document):
                self._holders[sentence].add(number)

    @staticmethod
    def _sentences(text: str) -> list[str]:
        return [
            sentence
            for sentence in re.sub(r"[^\w.!?]", "", text.lower()).replace("!", ".").replace("?", ".").split(".")
            if sentence
        ]

    def is_copy(self, text: str) -> bool:
        holders = [self._holders.get(sentence, set()) for sentence in self._sentences(text)]
        return bool(holders and set.intersection(*holders))
