import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from core.dynamics import Move, move_at

unit = st.floats(0, 1)


@given(st.floats(0.2, 300), st.floats(0.01, 0.99), unit, st.booleans())
def test_with_a_true_prediction_a_step_lands_on_the_next_noise_level(before, ratio, churn, deterministic):
    old, fresh = torch.eye(2, dtype=torch.float64)  # independent unit noises
    x0, before, after = torch.tensor([3.0, -1.0]).double(), torch.tensor(before), torch.tensor(before * ratio)
    x = Move(1, churn, 1, deterministic).towards(x0 + before * old, x0, before.double(), after.double(), fresh)
    assert (x - x0).norm().item() == pytest.approx(after.item(), rel=1e-4)
    assert (x[1] == x0[1]) == deterministic


@given(unit, unit, unit)
def test_more_variety_is_never_colder(clock, one, other):
    low, high = (move_at(clock, variety, "cooled") for variety in sorted([one, other]))
    assert 0 < low.temperature <= high.temperature + 1e-9
    assert 0 < low.noise <= high.noise + 1e-9
