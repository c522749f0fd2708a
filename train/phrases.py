"""Phrase brackets in the manner of the Penn Treebank, read off spaCy's dependency parse."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from core.config import LABELS
from core.syntax import Bracket

if TYPE_CHECKING:
    from spacy.tokens import Doc, Token

_SUBJECTS = {"nsubj", "nsubjpass", "csubj", "expl"}
_AUXILIARIES = {"aux", "auxpass"}
_PREMODIFIERS = {"compound", "amod", "nmod", "nummod", "quantmod", "det", "predet"}
_Phrases = Iterator[tuple[int, int, str]]


def brackets(doc: "Doc") -> list[Bracket]:
    """Sorted and nested. Of two that cross, which a non-projective parse can cause, the wider is kept."""
    kept: list[Bracket] = []
    for root in (token for token in doc if token.head == token):
        found = {
            Bracket(first, last, LABELS.index(label))
            for head in root.subtree
            for first, last, label in _phrases(head)
            if first <= last
        }
        own: list[Bracket] = []
        for bracket in sorted(found, key=lambda each: (each.first - each.last, each)):
            if not any(map(bracket.crosses, own)):
                own.append(bracket)
        kept += own
    return sorted(kept)


def _trimmed(head: "Token", first: int, last: int) -> tuple[int, int]:
    while first < head.i and head.doc[first].is_punct:
        first += 1
    while last > head.i and head.doc[last].is_punct:
        last -= 1
    return first, last


def _phrases(head: "Token") -> _Phrases:
    if head.is_punct or head.dep_ in {*_AUXILIARIES, "cc", "mark", "case", "prt", "neg"}:
        return
    first, last = _trimmed(head, head.left_edge.i, head.right_edge.i)
    joined = next((child.left_edge.i for child in head.rights if child.dep_ in ("cc", "conj")), last + 1)
    _, own_last = _trimmed(head, first, joined - 1)  # without what is coordinated with it
    if head.dep_ in _PREMODIFIERS:
        if first < last:
            yield first, last, {"NUM": "QP", "NOUN": "NML", "PROPN": "NML"}.get(head.pos_, "ADJP")
    elif head.pos_ in ("VERB", "AUX"):
        yield from _clause(head, first, own_last, last)
    elif head.tag_ in ("WDT", "WP"):
        yield first, last, "WHNP"
    elif head.pos_ in ("NOUN", "PROPN", "PRON", "NUM"):
        yield from ((first, end, "NP") for end in (head.i, own_last, last))
    elif head.pos_ in ("ADP", "SCONJ") and first < last:
        yield from ((first, end, "PP") for end in (own_last, last))
    elif head.pos_ == "ADJ":
        yield first, last, "ADJP"
    elif head.pos_ == "ADV" and head.head.pos_ not in ("ADJ", "ADV"):
        yield first, last, "ADVP"


def _clause(verb: "Token", first: int, own_last: int, last: int) -> _Phrases:
    subject = max((child.i for child in verb.lefts if child.dep_ in _SUBJECTS), default=-1)
    starts = [child.i for child in verb.lefts if child.dep_ in _AUXILIARIES and child.i > subject] + [verb.i]
    yield from ((start, own_last, "VP") for start in starts)
    if any(child.dep_ in _SUBJECTS for other in verb.conjuncts if other.i > verb.i for child in other.children):
        yield first, own_last, "S"
    else:
        yield starts[0], last, "VP"
    opener = verb.doc[first]
    if verb.head == verb:
        yield verb.left_edge.i, verb.right_edge.i, "S"
    elif opener.dep_ == "mark" or opener.tag_.startswith("W"):
        yield from ((first, last, "SBAR"), (first + 1, last, "S"))
    elif subject >= 0 or verb.dep_ in ("xcomp", "advcl", "pcomp"):
        yield first, last, "S"
