"""A request's constraints, checked against each other."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from core import text
from core.config import LABELS, MAX_KEYWORDS, MAX_LENGTH
from core.content import CONTENT_EXAMPLE, Attribute, find_attributes
from core.errors import InputError, shown, unknown
from core.request import Request
from core.syntax import SPANS_EXAMPLE, TREE_EXAMPLE, WILDCARDS, Bracket, check_nesting, parse_spans, parse_tree
from core.tags import TAG_IDS, TAGS

BLANK = "_"
MAX_CHARACTERS = 2000
SPARE_POSITIONS = 2  # beyond the keywords, where the length allows: a text of nothing else expands nothing


@dataclass(frozen=True)
class Constraints:
    """`tags` and `pins` are empty, or hold an item per position with None where the model is free."""

    lengths: tuple[int, int] | None
    tags: list[int | None]
    pins: list[text.Piece | None]
    keywords: list[list[text.Piece]]  # phrases, in order
    brackets: list[Bracket]
    whole_tree: bool  # no phrase is wanted but `brackets`
    attributes: list[int]
    source: list[text.Piece]

    @classmethod
    def of(cls, request: Request, known: Sequence[Attribute] = ()) -> "Constraints":
        """`known` lists the model's attributes."""
        tags, pins = _parse_pattern(request.pos), _parse_template(request.template)
        brackets, leaves = parse_tree(_bounded("tree", request.tree, TREE_EXAMPLE))
        _check_positions("tree", len(leaves))
        source = split_sentence(request.source)
        sizes = {"POS pattern": len(tags), "template": len(pins), "tree": len(leaves), "sentence": len(source)}
        lengths = _fixed_length(sizes, request)
        spans = parse_spans(_bounded("list of spans", request.spans, SPANS_EXAMPLE))
        check_nesting(brackets + spans)
        attributes = find_attributes(_bounded("content", request.content, CONTENT_EXAMPLE), known)
        keywords = _parse_keywords(request.keywords)
        if request.control != "classifier":
            keywords += [phrase for place in attributes for phrase in known[place].phrases()]

        if spans or keywords:
            low, high = lengths or (1, MAX_LENGTH)
            reach, needed = max((span.last + 1 for span in spans), default=0), sum(map(len, keywords))
            if reach > high:
                raise InputError(f"A span ends at word {reach}, but the text has at most {high}. Make the text longer.")
            if needed > MAX_KEYWORDS:
                raise InputError(f"There are {needed} keywords and the limit is {MAX_KEYWORDS}. Give fewer.")
            if not _fit(keywords, pins or [None] * high):
                room = "the template's blanks" if pins else f"{high} positions"
                raise InputError(f"The {needed} keywords do not fit in {room}. Give fewer, or make the text longer.")
            # A phrase leaves room for a full stop after it. A sentence includes its own.
            stopped = max((span.last + 1 + (LABELS[span.label] != "S") for span in spans), default=0)
            lengths = max(low, min(max(needed + SPARE_POSITIONS, stopped), high)), high
        return cls(lengths, _merged(tags, leaves), pins, keywords, brackets + spans, bool(leaves), attributes, source)


def _fixed_length(sizes: dict[str, int], request: Request) -> tuple[int, int] | None:
    given, lengths = [(name, size) for name, size in sizes.items() if size], request.length_range()
    if not given:
        return lengths
    name, fixed = given[0]
    for other, size in given[1:]:
        if size != fixed:
            raise InputError(
                f"The {name} has {fixed} positions but the {other} has {size}, punctuation included. "
                f"Add {BLANK} to the shorter one until they match."
            )
    if lengths and not lengths[0] <= fixed <= lengths[1]:
        raise InputError(
            f"The {name} has {fixed} positions, punctuation included, but length is {shown(request.length)}. "
            "Leave length out, or make the two agree."
        )
    return fixed, fixed


def _merged(pattern: list[int | None], leaves: list[int | None]) -> list[int | None]:
    for word, (tag, leaf) in enumerate(zip(pattern, leaves, strict=False), 1):
        if tag is not None and leaf is not None and tag != leaf:
            raise InputError(f"Word {word} is {TAGS[tag]} in the POS pattern but {TAGS[leaf]} in the tree. Change one.")
    return [leaf if tag is None else tag for tag, leaf in zip_longest(pattern, leaves)]


def _parse_pattern(pattern: str | Sequence[str] | None) -> list[int | None]:
    if isinstance(pattern, list | tuple):
        pattern = " ".join(map(str, pattern))
    names = re.findall(r"[_*?]|[^\s,;_*?]+", _bounded("POS pattern", pattern, "DET NOUN _ ADJ"))
    _check_positions("POS pattern", len(names))
    for name in names:
        if name not in WILDCARDS and name.upper() not in TAG_IDS:
            raise unknown("tag", name, [*TAGS, BLANK])
    return [TAG_IDS.get(name.upper()) for name in names]


def _parse_template(template: str | None) -> list[text.Piece | None]:
    pieces = text.split(_bounded("template", template, "the pizza was _ but _ _ _"))
    _check_positions("template", len(pieces))
    return [None if piece.typed == BLANK else piece for piece in pieces]


def split_sentence(sentence: str | None) -> list[text.Piece]:
    pieces = text.split(_bounded("sentence", sentence, "The soup was cold."))
    _check_positions("sentence", len(pieces))
    return pieces


def _parse_keywords(keywords: str | Sequence[str] | None) -> list[list[text.Piece]]:
    if isinstance(keywords, list | tuple):
        keywords = " ".join(f'"{phrase}"' for phrase in keywords)
    typed = text.straighten(_bounded("list of keywords", keywords, "I visited restaurant"))
    if typed.count('"') % 2:
        raise InputError('The keywords have an unclosed ". Quotes keep a phrase together: I love "ice cream".')
    found = (text.split(quoted or bare) for quoted, bare in re.findall(r'"([^"]*)"|([^\s,;"]+)', typed))
    return [phrase for phrase in found if phrase]


def _fit(phrases: list[list[text.Piece]], pins: Sequence[text.Piece | None]) -> bool:
    """Whether the phrases can stand in order, each word on a blank or on a pin of the same word."""
    start = 0
    for phrase in phrases:
        while not all(pin is None or pin.word == piece.word for piece, pin in zip(phrase, pins[start:], strict=False)):
            start += 1
        start += len(phrase)
    return start <= len(pins)


def _bounded(name: str, value: object, example: str) -> str:
    if not isinstance(value, str | None):
        raise InputError(f"The {name} must be text such as '{example}', not {shown(value)}.")
    if value and len(value) > MAX_CHARACTERS:
        raise InputError(f"The {name} has over {MAX_CHARACTERS:,} characters. Shorten it.")
    return value or ""


def _check_positions(name: str, count: int) -> None:
    if count > MAX_LENGTH:
        raise InputError(f"The {name} has {count} positions and the limit is {MAX_LENGTH}. Shorten it.")
