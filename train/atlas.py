"""Fit the app's style map: python -m train.atlas CORPUS --out MODEL_FOLDER"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from core import text
from core.atlas import Atlas, quantise
from core.config import MAX_LENGTH
from core.embedding import sentence_encoder
from core.errors import exit_on_bad_input
from train.corpus import Corpus

POINTS = 1800


def choose_texts(corpus: Corpus) -> tuple[list[str], list[int]]:
    """Equally many per style, preferring documents as short as the ones that the model writes."""
    rng, offsets = np.random.default_rng(0), corpus.document_offsets
    odds = corpus.document_weights * np.where(np.diff(offsets) <= MAX_LENGTH, 1, 1e-3)
    texts, labels = [], []
    for label in range(len(corpus.styles)):
        own = np.flatnonzero(corpus.document_styles == label)
        count = min(len(own), POINTS // len(corpus.styles))
        for document in rng.choice(own, count, replace=False, p=odds[own] / odds[own].sum()):
            word_ids = corpus.words[offsets[document] : offsets[document + 1]]
            texts.append(text.join([corpus.lexicon[word_id].common for word_id in word_ids]))
            labels.append(label)
    return texts, labels


def build_atlas(corpus: Corpus) -> Atlas:
    import umap  # compiles for half a minute, so it stays out of every other path

    texts, labels = choose_texts(corpus)
    embeddings = sentence_encoder()(texts)
    mapper = umap.UMAP(metric="cosine", min_dist=0.3, random_state=0, n_jobs=1)
    points = mapper.fit_transform(embeddings)
    return Atlas(corpus.styles, quantise(embeddings), np.ascontiguousarray(points), np.array(labels, np.int16))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.atlas", description="Fit the app's style map.")
    parser.add_argument("corpus", type=Path, help="A folder made by python -m train.prepare.")
    parser.add_argument("--out", required=True, type=Path, help="The model's folder.")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        build_atlas(Corpus.load(options.corpus)).save(options.out)


if __name__ == "__main__":
    main()
