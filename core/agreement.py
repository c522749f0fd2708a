"""Mend clashes between words that settled in the last step, where neither could see the other's choice."""

import math
import re
from collections.abc import Sequence

from core.penalties import STUTTER_NATS
from core.text import may_follow

REACH = 2  # how far back a word can clash
ARTICLE_NATS, ECHO_NATS = 8.0, 5.0  # the second is mild, so that "over and over" stands where the model is sure of it
_JOINERS = {"and", "or", ","}
# Only spellings that settle the sound, which those of "hour", "unique", "one" and "MRI" do not.
_CANNOT_FOLLOW = {
    "a": re.compile(r"(?!eu|one|once)[aeio]", re.IGNORECASE),
    "an": re.compile(r"(?i:[b-df-gj-np-tv-wyz])[a-z]"),
}


def _fit(words: Sequence[str], place: int) -> float:
    """From 0 to 1, for the word at `place` after those before it."""
    word, before = words[place], words[place - 1] if place else ""
    if word.lower() == before.lower():
        return math.exp(-STUTTER_NATS)
    if place > 1 and before in _JOINERS and word.lower() == words[place - 2].lower():
        return math.exp(-ECHO_NATS)
    if (opening := _CANNOT_FOLLOW.get(before.lower())) and opening.match(word):
        return math.exp(-ARTICLE_NATS)
    return float(may_follow(before, word))


def agreeing_odds(options: Sequence[Sequence[str]], odds: Sequence[Sequence[float]]) -> dict[int, list[float]]:
    """New odds for each position whose first option should give way. Of words that clash, the least sure does."""
    words, changed = [own[0] for own in options], dict[int, list[float]]()

    def scores(place: int, end: int) -> list[float]:
        trials = ([*words[:place], word, *words[place + 1 : end + 1]] for word in options[place])
        fits = (math.prod(_fit(trial, each) for each in range(place, end + 1)) for trial in trials)
        return [own * fit for own, fit in zip(odds[place], fits, strict=False)]

    for end in range(len(words)):
        if _fit(words, end) < 1:
            rivals = {place: scores(place, end) for place in range(end, max(end - REACH, 0) - 1, -1)}
            gains = {
                place: max(own) / odds[place][0]
                for place, own in rivals.items()
                if place not in changed and max(own) > own[0]
            }
            if gains:
                place = max(gains, key=gains.__getitem__)
                changed[place] = own = rivals[place]
                words[place] = options[place][own.index(max(own))]
    return changed
