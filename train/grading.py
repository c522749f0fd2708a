"""How plainly a text shows its style.

Many texts hardly do: a lukewarm four-star review, or three sentences about parking from a furious one. A model that is
told so learns to write a style plainly at full weight, and needs little guidance, which costs variety and time.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.vocabulary import Vocabulary
from train.corpus import Corpus

CHANCE_USES = 2.0  # added to a word's uses and to those expected, so that a few say little
OVERCONFIDENCE = 2.0  # naive Bayes counts words that come together as separate evidence
PLAIN_FROM = 0.85  # the probability of its own style at which a text has full weight


def log_lifts(corpus: Corpus, vocabulary: Vocabulary, weights: NDArray | None = None) -> Tensor:
    """(K, V) how much more often each style uses each word than the styles do on average. `weights` are documents'."""
    ids, sizes, styles = corpus.ids_in(vocabulary), np.diff(corpus.document_offsets), len(corpus.styles)
    cells = (corpus.document_styles.repeat(sizes) * len(vocabulary) + ids)[ids >= 0]
    uses = np.bincount(cells, None if weights is None else weights.repeat(sizes)[ids >= 0], styles * len(vocabulary))
    counts = torch.from_numpy(uses).float().view(styles, -1)
    expected = counts.sum(1, keepdim=True) * (counts / counts.sum(1, keepdim=True)).mean(0)
    return ((counts + CHANCE_USES) / (expected + CHANCE_USES)).log()


class Grader:
    def __init__(self, corpus: Corpus, vocabulary: Vocabulary, weights: NDArray | None = None) -> None:
        # Marks are no evidence, or every plainly positive sentence would end in "!".
        is_word = torch.tensor([any(map(str.isalnum, word)) for word in vocabulary.words])
        self.evidence = (log_lifts(corpus, vocabulary, weights) * is_word / OVERCONFIDENCE).T  # (V, K)

    def __call__(self, words: Tensor, styles: Tensor) -> Tensor:
        """(B,) from 0, where a text's words (B, L) say no more for its style than chance, to 1."""
        odds = (self.evidence[words] * (words >= 0)[..., None]).sum(1).softmax(-1)
        chance = 1 / max(odds.shape[1], 2)  # a lone style is always plain
        return ((odds[range(len(styles)), styles] - chance) / (PLAIN_FROM - chance)).clamp(0, 1)
