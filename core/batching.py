"""Give each sample its length and its own random stream, and pack samples into batches."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Slot(NamedTuple):
    """A sample to be. Its length and noise do not depend on the others'."""

    number: int
    candidate: int
    length: int
    rng: np.random.Generator


def draw_slots(seed: int, number: int, candidates: int, length_odds: NDArray) -> list[Slot]:
    """A sample's candidates share one length, so that choosing among them does not bias lengths."""
    rng = np.random.default_rng([seed, number])
    length = 1 + int(rng.choice(len(length_odds), p=length_odds))
    return [Slot(number, index, length, own) for index, own in enumerate([rng, *rng.spawn(candidates - 1)])]


def pack(slots: list[Slot], most_words: int, workers: int) -> list[list[Slot]]:
    """Batches of similar lengths and about equal work, as many for each worker."""
    slots = sorted(slots, key=lambda slot: -slot.length)
    lengths = np.array([slot.length for slot in slots])
    count = workers * -(-lengths.sum() // (most_words * workers))
    batch_of = (lengths.cumsum() - lengths / 2) * count // lengths.sum()
    return [[slots[index] for index in np.flatnonzero(batch_of == batch)] for batch in np.unique(batch_of)]
