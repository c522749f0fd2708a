"""The words a model knows, and how each is written."""

from collections.abc import Sequence
from typing import NamedTuple


class Entry(NamedTuple):
    word: str  # lower-cased
    common: str  # its usual spelling inside a sentence: "the", "I", "BBQ"
    proper: str  # its usual spelling as a proper noun


class Vocabulary:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = list(entries)
        self.words = [entry.word for entry in entries]
        self.ids = {word: index for index, word in enumerate(self.words)}

    def __len__(self) -> int:
        return len(self.words)

    def spell(self, word_id: int, tag: str) -> str:
        entry = self.entries[word_id]
        return entry.proper if tag == "PROPN" else entry.common
