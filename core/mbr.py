"""Minimum Bayes risk decoding (Diffusion-LEF, equation 15), with negative BLEU as the risk."""

from collections.abc import Sequence


def least_risky(texts: Sequence[str]) -> int:
    """The index of the text with the highest mean BLEU against the others."""
    if len(texts) == 1:
        return 0
    from sacrebleu import BLEU  # a tenth of a second that most requests do not need

    bleu = BLEU(lowercase=True, effective_order=True)
    gains = [
        sum(bleu.sentence_score(text, [other]).score for place, other in enumerate(texts) if place != index)
        for index, text in enumerate(texts)
    ]
    return gains.index(max(gains))
