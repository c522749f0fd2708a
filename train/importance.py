"""Word importance for the easy-first schedule (Diffusion-LEF, equations 8 to 12)."""

import numpy as np
from numpy.typing import NDArray

DAMPING = 0.85
ITERATIONS = 20
SENTENCES_PER_CHUNK = 20_000


def text_rank(words: NDArray, sentences: NDArray) -> NDArray:
    """Each token's score (equation 9). A sentence's distinct words are the nodes; neighbours share an edge."""
    _, nodes = np.unique(sentences.astype(np.int64) * (int(words.max()) + 1) + words, return_inverse=True)
    linked = sentences[:-1] == sentences[1:]
    left, right = nodes[:-1][linked], nodes[1:][linked]
    source, target = np.concatenate([left, right]), np.concatenate([right, left])
    degree = np.bincount(source, minlength=nodes.max() + 1)
    score = np.ones(len(degree))
    for _ in range(ITERATIONS):
        score = 1 - DAMPING + DAMPING * np.bincount(target, score[source] / degree[source], len(degree))
    return score[nodes]


def text_importance(words: NDArray, surprisal: NDArray) -> NDArray:
    """Equation 12 within each row of `words` (B, L), given each word id's surprisal."""
    rank = text_rank(words.ravel(), np.arange(len(words)).repeat(words.shape[1])).reshape(words.shape)
    return rank / rank.sum(1, keepdims=True) + surprisal[words] / surprisal[words].sum(1, keepdims=True)


def mean_importance(words: NDArray, sentence_bounds: NDArray) -> NDArray:
    """Equation 12 for each word id, averaged over the corpus.

    Information is surprisal, because equation 10 taken literally ranks "the" highest. Each term is divided by the
    sentence's mean rather than its sum, or the words of short sentences would all look important.
    """
    counts = np.bincount(words)
    surprisal = np.log((len(words) + 1) / counts.clip(1))
    total = np.zeros(len(counts))
    for first in range(0, len(sentence_bounds) - 1, SENTENCES_PER_CHUNK):
        bounds = sentence_bounds[first : first + SENTENCES_PER_CHUNK + 1]
        lengths = np.diff(bounds)
        chunk, sentences = words[bounds[0] : bounds[-1]], np.repeat(np.arange(len(lengths)), lengths)
        for term in (text_rank(chunk, sentences), surprisal[chunk]):
            total += np.bincount(chunk, term / (np.bincount(sentences, term) / lengths)[sentences], len(counts))
    return (total / counts.clip(1)).astype(np.float32)
