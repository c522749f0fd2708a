"""Cut documents into training texts of whole sentences, and draw batches of one length from them."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from core.checkpoint import Checkpoint
from core.config import LABELS, MAX_KEYWORDS, MAX_LENGTH
from core.content import Attribute
from core.errors import InputError
from core.vocabulary import Vocabulary
from train.corpus import Corpus
from train.grading import Grader

# A window is a row of these columns: a head, then a tail (often empty) taken from the end of the same document.
DOCUMENT, START, HEAD, LENGTH = range(4)

WHOLE_BOOST = 2.0  # whole short documents are what the model is asked to write
STYLE_BALANCE = 0.75  # 1 would give all styles equal shares, and repeat a small one's texts too often
MAX_UNKNOWN_SHARE = 0.1
KEYWORD_SHARE = 0.2
UNPUNCTUATED_SHARE = 0.03  # so that patterns and templates need not end in a full stop


class Batch(NamedTuple):
    """Texts of one length."""

    words: Tensor  # (B, L) ids, -1 outside the vocabulary
    tags: Tensor  # (B, L)
    styles: Tensor  # (B,)
    edges: Tensor  # (B, 2)
    keywords: Tensor  # (B, K), -1 where there is none
    chart: Tensor  # (B, L, L, labels) 1 for each phrase; no labels if the corpus has no brackets
    attributes: Tensor  # (B, A) 1 for each that the text's document expresses
    grades: Tensor | None = None  # (B,) how plainly each shows its style; None is fully
    latents: Tensor | None = None  # (B, L, d) an encoder's projected states
    memory: Tensor | None = None  # (B, L, slots * state width) BART's states, for an adapter to learn


def _cut(bounds: list[int]) -> Iterator[tuple[int, int, int]]:
    """(start, head, length) of each run of sentences, and of each abridgement: an opening joined to an ending."""
    for first, start in enumerate(bounds):
        for end in bounds[first + 1 : first + 1 + MAX_LENGTH]:
            if end - start > MAX_LENGTH:
                break
            yield start, end - start, end - start
    if bounds[-1] - bounds[0] > MAX_LENGTH:
        heads = [end - bounds[0] for end in bounds[1:MAX_LENGTH]]
        tails = [bounds[-1] - start for start in bounds[-MAX_LENGTH:-1]]
        yield from ((bounds[0], head, head + tail) for head in heads for tail in tails if head + tail <= MAX_LENGTH)


class Windows:
    """Every usable window of the training documents, or of the held-out ones, with its share of the words drawn."""

    def __init__(
        self,
        corpus: Corpus,
        vocabulary: Vocabulary,
        attributes: Sequence[Attribute] = (),
        *,
        held_out: bool = False,
        every_text: bool = False,
        graded: bool = False,
        whole_boost: float = WHOLE_BOOST,
    ) -> None:
        """Without `every_text`, windows with many unknown words or an unclosed quote are passed over."""
        self.attributes = corpus.attribute_table(attributes)
        self.grader = Grader(corpus, vocabulary) if graded else None
        self.bracket_starts = np.ascontiguousarray(corpus.brackets[:, 0], np.int64)
        self.corpus, self.ids, self.offsets = corpus, corpus.ids_in(vocabulary), corpus.document_offsets
        self.full_stop = vocabulary.ids.get(".")
        sentences, documents = corpus.sentence_bounds, corpus.document_bounds
        cuts = (
            (document, *cut)
            for document in np.flatnonzero(corpus.held_out == held_out).tolist()
            for cut in _cut(sentences[documents[document] : documents[document + 1] + 1].tolist())
        )
        table = np.fromiter(cuts, np.dtype((np.int32, 4)))
        table = table if every_text else table[self._usable(table, vocabulary)]
        if not len(table):
            raise InputError(
                f"The corpus has no {'validation' if held_out else 'training'} text with a sentence of at most "
                f"{MAX_LENGTH} known words. Give it more texts: a few hundred at least."
            )
        self.table = table[np.argsort(table[:, LENGTH], kind="stable")]
        self.cumulative = np.concatenate([[0], np.cumsum(self._shares(whole_boost))])
        self.first_of_length = np.searchsorted(self.table[:, LENGTH], np.arange(MAX_LENGTH + 2))

    def _usable(self, table: NDArray, vocabulary: Vocabulary) -> NDArray:
        document, start, head, length = table.T
        end = self.offsets[document + 1]

        def count(marked: NDArray) -> NDArray:
            running = np.concatenate([[0], np.cumsum(marked, dtype=np.int32)])
            return running[start + head] - running[start] + running[end] - running[end - (length - head)]

        quotes, opened, closed = (count(self.ids == vocabulary.ids.get(mark, -2)) for mark in '"()')
        return (count(self.ids < 0) <= MAX_UNKNOWN_SHARE * length) & (quotes % 2 == 0) & (opened == closed)

    def _shares(self, whole_boost: float) -> NDArray:
        """A document counts by its words, however many windows it has."""
        document, _, _, length = self.table.T
        size = np.diff(self.offsets)[document]
        # A short document is always seen whole: there are plenty of fragments in the long ones.
        part = np.where(size > MAX_LENGTH, 1 / np.bincount(document)[document], whole_boost * (length == size))
        shares = part * size * self.corpus.document_weights[document]
        style = self.corpus.document_styles[document]
        return shares / np.bincount(style, shares)[style].clip(1e-9) ** STYLE_BALANCE

    def draw(self, words: int, rng: np.random.Generator) -> Batch:
        """About `words` words."""
        length = int(self.table[self._pick(0, len(self.table), 1, rng)[0], LENGTH])
        picked = self._pick(self.first_of_length[length], self.first_of_length[length + 1], words // length + 1, rng)
        document, start, head, _ = self.table[picked].T[..., None]  # (B, 1) each
        position, end = np.arange(length), self.offsets[document + 1]
        tokens = np.where(position < head, start + position, end - length + position)  # (B, L)
        edges = np.concatenate([start == self.offsets[document], tokens[:, -1:] == end - 1], 1)
        stopped = self.ids[tokens[:, -1]] == self.full_stop
        if length > 2 and stopped.sum() > 1 and rng.random() < UNPUNCTUATED_SHARE:
            tokens, edges, document = tokens[stopped, :-1], edges[stopped], document[stopped]
        arrays = self.ids[tokens], self.corpus.tags[tokens], self.corpus.document_styles[document[:, 0]], edges
        parts = [torch.from_numpy(array).long() for array in (*arrays, self._keywords(tokens, rng))]
        parts += [self._chart(tokens), torch.from_numpy(self.attributes[document[:, 0]]).float()]
        batch = Batch(*parts)
        return batch._replace(grades=self.grader(batch.words, batch.styles)) if self.grader else batch

    def _chart(self, tokens: NDArray) -> Tensor:
        rows, length = tokens.shape
        if not len(self.bracket_starts):
            return torch.zeros(rows, length, length, 0)
        low, high = (np.searchsorted(self.bracket_starts, tokens.ravel(), side) for side in ("left", "right"))
        places = np.repeat(np.arange(tokens.size), high - low)  # of each bracket's first word, in the flat batch
        own = low[places] + np.arange(len(places)) - np.searchsorted(places, places)
        start, end, label = self.corpus.brackets[own].T
        chart = torch.zeros(tokens.size, length, len(LABELS))
        chart[places, np.minimum(places % length + end - start, length - 1), label] = 1  # the full stop may be cut
        return chart.view(rows, length, length, -1)

    def _pick(self, first: int, end: int, count: int, rng: np.random.Generator) -> NDArray:
        points = rng.uniform(self.cumulative[first], self.cumulative[end], count)
        return np.searchsorted(self.cumulative, points, side="right") - 1

    def _keywords(self, tokens: NDArray, rng: np.random.Generator) -> NDArray:
        """For some rows, the words of one of the text's keyword groups or of all of them, in order."""
        ids = self.ids[tokens]
        groups = self.corpus.keyword_groups[tokens] * (ids >= 0) * (rng.random((len(ids), 1)) < KEYWORD_SHARE)
        counts = np.count_nonzero(groups, 1)
        rows = np.flatnonzero(counts)
        # For each of those rows, which of its keywords names the group; -1 for all groups.
        picks = np.array([rng.integers(count) if rng.random() < 0.5 else -1 for count in counts[rows].tolist()], int)
        rows, picks = rows[picks >= 0], picks[picks >= 0]
        groups[rows] *= groups[rows] == groups[groups > 0][counts.cumsum()[rows] - counts[rows] + picks, None]
        places = np.cumsum(groups > 0, 1)
        wanted = (groups > 0) & (places <= MAX_KEYWORDS)
        # Two widths only, since the CPU's matrix kernels are generated once for each shape.
        keywords = np.full((len(ids), MAX_KEYWORDS if places.max() > MAX_KEYWORDS // 2 else MAX_KEYWORDS // 2), -1)
        keywords[wanted.nonzero()[0], places[wanted] - 1] = ids[wanted]
        return keywords


def both_sides(
    corpus: Corpus, checkpoint: Checkpoint, *, every_text: bool = False, whole_boost: float = WHOLE_BOOST
) -> tuple[Windows, Windows]:
    """For training, and for validation. The second's mix is always the same, so that runs can be compared."""
    vocabulary, attributes, graded = checkpoint.vocabulary, checkpoint.attributes, checkpoint.network.config.graded
    side = partial(Windows, corpus, vocabulary, attributes, every_text=every_text, graded=graded)
    return side(whole_boost=whole_boost), side(held_out=True)
