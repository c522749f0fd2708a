from hypothesis import given
from hypothesis import strategies as st

from core.schedule import Schedule

fractions, step_counts = st.floats(0, 1), st.integers(2, 200)


@given(step_counts, fractions, fractions, fractions)
def test_both_clocks_fall_from_noise_to_clean_and_no_step_is_idle(steps, first, second, haste):
    schedule = Schedule.of(steps, min(first, second), max(first, second), haste=haste)
    assert schedule.clocks(0) == (1, 1)
    assert schedule.clocks(steps) == (0, 0)
    for step in range(steps):
        (syntax, text), (next_syntax, next_text) = schedule.clocks(step), schedule.clocks(step + 1)
        moves = {"syntax": (True, False), "both": (True, True), "text": (False, True)}[schedule.phase(step)]
        assert (next_syntax < syntax, next_text < text) == moves


@given(step_counts, fractions, fractions, fractions)
def test_only_a_hurried_run_whose_streams_start_together_leaps(steps, first, second, haste):
    schedule = Schedule.of(steps, min(first, second), max(first, second), haste=round(haste, 2))
    assert (schedule.entering(0)[1] < 1) == (schedule.haste > 0 and schedule.phase(0) == "both")
    assert schedule.entering(0)[1] > 0.8
    assert all(schedule.entering(step) == schedule.clocks(step) for step in range(1, steps))


@given(step_counts, fractions)
def test_equal_times_give_a_cascade(steps, time):
    schedule = Schedule.of(steps, time, time)
    assert {schedule.phase(step) for step in range(steps)} == {"syntax", "text"}


def test_partial_overlap_has_three_phases():
    schedule = Schedule.of(8, 0.25, 0.75)
    assert [schedule.phase(step) for step in range(8)] == ["syntax"] * 2 + ["both"] * 4 + ["text"] * 2
