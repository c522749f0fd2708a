from hypothesis import given
from hypothesis import strategies as st

from core.batching import Slot, pack


@given(st.lists(st.integers(1, 64), min_size=2, max_size=9))
def test_two_batches_hold_every_text_and_no_other_cut_is_more_even(lengths):
    slots = [Slot(number, 0, length, None) for number, length in enumerate(lengths)]
    batches, ordered = pack(slots, 384, 2), sorted(lengths, reverse=True)
    assert sorted(slot for batch in batches for slot in batch) == slots
    assert len(batches) == 2
    best = min(max(cut * ordered[0], (len(ordered) - cut) * ordered[cut]) for cut in range(1, len(ordered)))
    assert max(len(batch) * max(slot.length for slot in batch) for batch in batches) == best
