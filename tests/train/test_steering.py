from types import SimpleNamespace

from core import Request
from train import steering


def test_every_constraint_is_scored_on_a_real_sentence(reviews, monkeypatch):
    monkeypatch.setattr(steering, "LanguageJudge", lambda: SimpleNamespace(perplexity=len))
    rows = steering.constraints(reviews, Request(steps=6), ["We ordered the pizza for lunch. It was cold."])
    scored = {row["constraint"]: (row["checked"], row["met"]) for row in rows if "met" in row}
    assert scored["POS pattern"][0] == 4 * 7
    assert scored["pinned words"] == (4 * 2, 1)
    assert scored["length"] == scored["three keywords"] == (4, 1)
