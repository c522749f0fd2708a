"""Give each sample its length and its own random stream, and pack samples into batches."""

from bisect import bisect_left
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
    """Batches of similar lengths, as many for each worker. With its padding, the largest is as small as can be."""
    slots = sorted(slots, key=lambda slot: -slot.length)
    count = workers * -(-sum(slot.length for slot in slots) // (most_words * workers))

    def filled(room: int) -> list[list[Slot]]:
        batches, rest = [], slots
        while rest:
            batches.append(rest[: room // rest[0].length])
            rest = rest[len(batches[-1]) :]
        return batches

    rooms = range(slots[0].length, slots[0].length * len(slots) + 1)
    return filled(rooms[bisect_left(rooms, True, key=lambda room: len(filled(room)) <= count)])
