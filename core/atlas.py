"""A stored UMAP of a corpus's sentence embeddings, on which new texts are placed without running UMAP."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

from core.storage import read_json, reading, write_atomically, write_json

FORMAT_VERSION = 1
HEADER, ARRAYS = "atlas.json", "atlas.safetensors"
NEIGHBOURS = 10


def quantise(embeddings: NDArray) -> NDArray:
    """Only directions matter, so each row takes the whole int8 range and no scale is kept."""
    return (127 * embeddings / np.abs(embeddings).max(1, keepdims=True)).round().astype(np.int8)


@dataclass(frozen=True)
class Atlas:
    styles: list[str]
    embeddings: NDArray  # (N, 384) int8
    points: NDArray  # (N, 2)
    labels: NDArray  # (N,) indices into `styles`

    def place(self, embeddings: NDArray) -> NDArray:
        """(n, 2) from (n, 384), by the nearest stored texts. A median, because a mean lands between clusters."""
        stored = self.embeddings / np.linalg.norm(self.embeddings, axis=1, keepdims=True)
        nearest = np.argsort(-embeddings @ stored.T, axis=1)[:, :NEIGHBOURS]
        return np.median(self.points[nearest], axis=1)

    def save(self, folder: Path) -> None:
        arrays = {"embeddings": self.embeddings, "points": self.points, "labels": self.labels}
        write_atomically(folder / ARRAYS, safetensors.numpy.save(arrays))
        write_json(folder / HEADER, FORMAT_VERSION, {"styles": self.styles})

    @classmethod
    def load(cls, folder: Path) -> "Atlas | None":
        if not (folder / HEADER).exists():
            return None
        with reading("style map", folder):
            styles = read_json(folder / HEADER, FORMAT_VERSION)["styles"]
            return cls(styles, **safetensors.numpy.load_file(folder / ARRAYS))
