"""A prepared corpus: tagged once, then stored as arrays that need neither spaCy nor the original files."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from core.content import Attribute
from core.storage import read_json, reading, write_atomically, write_json
from core.vocabulary import Entry, Vocabulary

FORMAT_VERSION = 2  # version 1 has no brackets or attributes
FILES = ARRAYS, HEADER = "corpus.safetensors", "corpus.json"  # in the order in which they are written


@dataclass(frozen=True)
class Corpus:
    styles: list[str]
    lexicon: list[Entry]  # every word of the corpus, most frequent first
    importance: NDArray  # per lexicon word
    words: NDArray  # per token: its lexicon id
    tags: NDArray  # per token
    keyword_groups: NDArray  # per token: 0, or a number shared by keywords that belong together
    sentence_bounds: NDArray  # token offsets, one more than there are sentences
    document_bounds: NDArray  # sentence offsets, one more than there are documents
    document_styles: NDArray
    document_weights: NDArray
    held_out: NDArray  # per document: whether it is kept for validation
    brackets: NDArray = field(default_factory=lambda: np.zeros((0, 3), np.int32))  # first and last token, label; sorted
    mentions: NDArray = field(default_factory=lambda: np.zeros((0, 2), np.int32))  # document, attribute
    attributes: list[Attribute] = field(default_factory=list)

    @property
    def document_offsets(self) -> NDArray:
        """Token offsets, one more than there are documents."""
        return self.sentence_bounds[self.document_bounds]

    def ids_in(self, vocabulary: Vocabulary) -> NDArray:
        """Per token: its id in a model's vocabulary, or -1."""
        return np.array([vocabulary.ids.get(entry.word, -1) for entry in self.lexicon], np.int32)[self.words]

    def attribute_table(self, wanted: Sequence[Attribute]) -> NDArray:
        """(documents, len(wanted)) whether each document expresses each of a model's attributes."""
        table = np.zeros((len(self.held_out), len(self.attributes) + 1), bool)
        table[*self.mentions.T] = True
        return table[:, [self.attributes.index(each) if each in self.attributes else -1 for each in wanted]]

    def with_style_order(self, styles: list[str]) -> "Corpus":
        renumbered = np.array([styles.index(style) for style in self.styles], np.int32)
        return replace(self, styles=styles, document_styles=renumbered[self.document_styles])

    def save(self, folder: Path) -> None:
        arrays = {each.name: getattr(self, each.name) for each in fields(self)}
        header = {name: arrays.pop(name) for name in ("styles", "lexicon", "attributes")}
        write_atomically(folder / ARRAYS, safetensors.numpy.save(arrays))
        write_json(folder / HEADER, FORMAT_VERSION, header)

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        with reading("prepared corpus", folder):
            header = read_json(folder / HEADER, FORMAT_VERSION)
            arrays = safetensors.numpy.load_file(folder / ARRAYS)
            lexicon = [Entry(*entry) for entry in header["lexicon"]]
            attributes = [Attribute(*attribute) for attribute in header.get("attributes", [])]
            return cls(header["styles"], lexicon, **arrays, attributes=attributes)
