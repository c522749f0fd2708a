"""Diffusion-LM's five control tasks: their targets, and how a text is scored against one."""

import json
import random
import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from core import text
from core.config import LABELS, MAX_LENGTH
from core.content import Attribute
from core.storage import reading
from core.syntax import Bracket, write_tree
from train.phrases import brackets
from train.sources import lines_of
from train.tagging import load_tagger, tidy

if TYPE_CHECKING:
    from spacy.tokens import Doc

TREES = 200
LENGTHS = range(10, 41)
_MARKERS = ("START", "END", "\n")
_FRIENDLY = r"(?:family|child|children|kid|kids)(?: -)? friendly"
_NEGATION = r"(?:\bnot|\bno|\bnon|n't)(?: -)?(?: \w+){0,2} "


class Target(NamedTuple):
    settings: dict[str, Any]  # for a request
    score: Callable[["Doc"], float]
    own_score: float | None = None  # of the sentence that it was taken from


def states_value(attribute: Attribute, doc: "Doc") -> float:
    """As whole words, in any letter case. A yes or no is family-friendliness, read from its phrase and negation."""
    written = " ".join(token.lower_ for token in doc)
    if attribute.value in ("yes", "no"):
        negated = re.search(_NEGATION + _FRIENDLY, written)
        return float(bool(re.search(_FRIENDLY, written)) and bool(negated) == (attribute.value == "no"))
    return float(f" {attribute.value.lower()} " in f" {written} ")


def matching_tags(pattern: Sequence[str], doc: "Doc") -> float:
    return sum(token.pos_ == tag for token, tag in zip(doc, pattern, strict=False)) / len(pattern)


def bracket_f1(wanted: Sequence[Bracket], doc: "Doc") -> float:
    found = brackets(doc)
    return 2 * len(set(wanted) & set(found)) / (len(wanted) + len(found))


def has_span(first: int, last: int, labels: Sequence[str], doc: "Doc") -> float:
    return float(any(each[:2] == (first, last) and LABELS[each.label] in labels for each in brackets(doc)))


def has_length(length: int, doc: "Doc") -> float:
    return float(len(doc) == length)


def _records(path: Path) -> Iterator[Any]:
    return (json.loads(line) for line in lines_of(path) if line.strip())


def _own_sentence(record: dict[str, Any]) -> "Doc":
    return load_tagger()(text.join([word for word in record["words_"] if word not in _MARKERS]))


def control_targets(folder: Path, texts: Sequence[str]) -> dict[str, list[Target]]:
    """`folder` holds Diffusion-LM's target files, and trees are drawn from `texts`."""
    tasks: dict[str, list[Target]] = {name: [] for name in ("content", "POS", "tree", "bare tree", "spans", "length")}
    with reading("folder of control targets", folder):
        for words in _records(folder / "target_attribute.jsonl"):
            attribute = Attribute(*" ".join(words).split(" : "))
            tasks["content"].append(Target({"content": str(attribute)}, partial(states_value, attribute)))
        for record in _records(folder / "target_pos.jsonl"):
            pattern = [tag for tag, word in zip(record["pos"], record["words_"], strict=True) if word not in _MARKERS]
            score = partial(matching_tags, pattern)
            tasks["POS"].append(Target({"pos": pattern}, score, score(_own_sentence(record))))
        for record in _records(folder / "target_spans.jsonl"):
            ((first, last, chain),) = record["spans"]
            labels = chain.split("::")
            score = partial(has_span, first, last, labels)
            span = f"{first + 1}-{last + 1} {labels[-1]}"
            tasks["spans"].append(Target({"spans": span}, score, score(_own_sentence(record))))

    short = [each for each in dict.fromkeys(map(tidy, texts)) if len(load_tagger().tokenizer(each)) <= MAX_LENGTH]
    for doc in load_tagger().pipe(random.Random(0).sample(short, min(TREES, len(short)))):
        if found := brackets(doc):
            for task, leaves in (("tree", [token.pos_ for token in doc]), ("bare tree", ["_"] * len(doc))):
                tasks[task].append(Target({"tree": write_tree(found, leaves)}, partial(bracket_f1, found)))
    tasks["length"] = [Target({"length": length}, partial(has_length, length)) for length in LENGTHS]
    return tasks
