"""A prepared corpus: tagged once, then stored as arrays that need neither spaCy nor the original files."""

from dataclasses import dataclass, fields, replace
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from core.storage import read_json, reading, write_atomically, write_json
from core.vocabulary import Entry, Vocabulary

FORMAT_VERSION = 1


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

    @property
    def document_offsets(self) -> NDArray:
        """Token offsets, one more than there are documents."""
        return self.sentence_bounds[self.document_bounds]

    def ids_in(self, vocabulary: Vocabulary) -> NDArray:
        """Per token: its id in a model's vocabulary, or -1."""
        return np.array([vocabulary.ids.get(entry.word, -1) for entry in self.lexicon], np.int32)[self.words]

    def with_style_order(self, styles: list[str]) -> "Corpus":
        renumbered = np.array([styles.index(style) for style in self.styles], np.int32)
        return replace(self, styles=styles, document_styles=renumbered[self.document_styles])

    def save(self, folder: Path) -> None:
        arrays = {field.name: getattr(self, field.name) for field in fields(self)[2:]}
        write_atomically(folder / "corpus.safetensors", safetensors.numpy.save(arrays))
        write_json(folder / "corpus.json", FORMAT_VERSION, {"styles": self.styles, "lexicon": self.lexicon})

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        with reading("prepared corpus", folder):
            header = read_json(folder / "corpus.json", FORMAT_VERSION)
            arrays = safetensors.numpy.load_file(folder / "corpus.safetensors")
            return cls(header["styles"], [Entry(*entry) for entry in header["lexicon"]], **arrays)
