"""Phrase brackets, and how trees and spans are typed."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from core.config import LABELS, MAX_LENGTH
from core.errors import InputError, shown, unknown
from core.tags import TAG_IDS, TAGS

WILDCARDS = ("_", "*", "?")
TREE_EXAMPLE = "(S (NP DET NOUN) (VP AUX (ADJP _ ADJ)) PUNCT)"
SPANS_EXAMPLE = "1-2 NP, 5-7 PP"


class Bracket(NamedTuple):
    first: int  # positions count from 0, and both ends are included
    last: int
    label: int  # indexes LABELS

    def crosses(self, other: "Bracket") -> bool:
        left, right = sorted((self, other))
        return left.first < right.first <= left.last < right.last


def parse_tree(tree: str) -> tuple[list[Bracket], list[int | None]]:
    """The brackets, and each leaf's tag. Several trees side by side are several sentences."""
    brackets: list[Bracket] = []
    tags: list[int | None] = []
    unclosed: list[tuple[int, int, int]] = []  # character, first position, label

    def fault(character: int, cause: object) -> InputError:
        place = " ".join(f"{tree[max(character - 20, 0) : character]}>>>{tree[character : character + 20]}".split())
        return InputError(f"The tree goes wrong at character {character + 1} ({place}). {cause}")

    for match in re.finditer(r"\(\s*([^\s()]*)|\)|[_*?]|[^\s()_*?,]+", tree):
        name = (match[0] if match[1] is None else match[1]).upper()
        if match[1] is not None:
            if name not in LABELS:
                raise fault(match.start(), unknown("phrase label", match[1], LABELS))
            unclosed.append((match.start(), len(tags), LABELS.index(name)))
        elif name == ")":
            if not unclosed:
                raise fault(match.start(), "This ) closes nothing.")
            character, first, label = unclosed.pop()
            if first == len(tags):
                raise fault(character, "This bracket is empty. Give it a tag or _ for each word.")
            brackets.append(Bracket(first, len(tags) - 1, label))
        elif name in TAG_IDS or name in WILDCARDS:
            tags.append(TAG_IDS.get(name))
        else:
            raise fault(match.start(), unknown("tag", match[0], [*TAGS, "_"]))
    if unclosed:
        raise fault(unclosed[-1][0], "This ( is never closed.")
    if tags and not brackets:
        raise InputError(f"The tree has no brackets. Write it like {TREE_EXAMPLE}.")
    return brackets, tags


def write_tree(brackets: Collection[Bracket], leaves: Sequence[str]) -> str:
    parts = list(leaves)
    for first, last, label in sorted(brackets, key=lambda each: (each.last - each.first, -each.label)):
        parts[first] = f"({LABELS[label]} {parts[first]}"
        parts[last] += ")"
    return " ".join(parts)


def parse_spans(spans: str) -> list[Bracket]:
    """Users count words from 1."""
    brackets: list[Bracket] = []
    for typed in filter(None, map(str.strip, re.split(r"[,;\n]", spans))):
        match = re.fullmatch(r"(\d{1,9})(?: *(?:-|\u2013|\.\.|to) *(\d{1,9}))?[ :]*([a-z]+)", typed, re.IGNORECASE)
        if not match:
            raise InputError(f"The span {shown(typed)} is not a range of words and a label, as in {SPANS_EXAMPLE}.")
        first, last, label = int(match[1]), int(match[2] or match[1]), match[3].upper()
        if not 1 <= first <= last <= MAX_LENGTH:
            raise InputError(f"The span {shown(typed)} must run forwards, within words 1 to {MAX_LENGTH}.")
        if label not in LABELS:
            raise InputError(f"In the span {shown(typed)}: {unknown('phrase label', match[3], LABELS)}")
        brackets.append(Bracket(first - 1, last - 1, LABELS.index(label)))
    return brackets


def check_nesting(brackets: Sequence[Bracket]) -> None:
    for index, bracket in enumerate(brackets):
        if other := next(filter(bracket.crosses, brackets[:index]), None):
            one, two = (f"{each.first + 1}-{each.last + 1} {LABELS[each.label]}" for each in (other, bracket))
            raise InputError(f"The phrases {one} and {two} cross. One must hold the other, or they must lie apart.")
