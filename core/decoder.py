"""Write texts with BART's frozen decoder in place of rounding (Diffusion-LEF, equation 7)."""

import threading
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from core import text
from core.blocklist import BLOCKED_WORDS
from core.config import ENCODERS
from core.errors import InputError
from core.results import Sample

BATCH_TEXTS = 32
SPARE_PIECES = 8  # the decoder may add a word or two
_loading = threading.Lock()


@cache
def _bart(device: torch.device) -> tuple[Any, Any]:
    from transformers import AutoTokenizer, BartForConditionalGeneration  # takes seconds

    name = ENCODERS["bart"]
    try:
        return AutoTokenizer.from_pretrained(name), BartForConditionalGeneration.from_pretrained(name).to(device)
    except OSError as error:
        raise InputError(
            f"The decoder needs one 560 MB download, {name}, which failed. Go online, or set readout to rounding."
        ) from error


def decode(memories: Sequence[Tensor]) -> list[str]:
    """Greedily, from each text's states (pieces, state width). A text that runs on and never ends is empty."""
    from transformers.modeling_outputs import BaseModelOutput

    with _loading:
        tokenizer, bart = _bart(memories[0].device)
    texts = []
    for first in range(0, len(memories), BATCH_TEXTS):
        states = pad_sequence(list(memories[first : first + BATCH_TEXTS]), batch_first=True)
        pieces = bart.generate(
            encoder_outputs=BaseModelOutput(states),
            attention_mask=states.any(-1).long(),
            max_new_tokens=states.shape[1] + SPARE_PIECES,
            num_beams=1,
            early_stopping=False,
            no_repeat_ngram_size=0,
        )
        # Each text has its own limit, so that the others in its batch make no difference.
        ran_on = (pieces != tokenizer.pad_token_id).sum(1) > states.any(-1).sum(1) + SPARE_PIECES
        pieces[ran_on] = tokenizer.pad_token_id
        texts += tokenizer.batch_decode(pieces, skip_special_tokens=True)
    return texts


def decoded_sample(decoded: str, rounded: Sample) -> Sample:
    """A word takes the tag of the position that it stands for, and X if the decoder added it.

    Where the decoder gave nothing, or a blocked word, the rounded text stands.
    """
    pieces = text.split(decoded)
    words = [piece.word for piece in pieces]
    if not words or not BLOCKED_WORDS.isdisjoint(words):
        return rounded
    tags = []
    matcher = SequenceMatcher(None, [word.lower() for word in rounded.words], words)
    for _, start, end, own_start, own_end in matcher.get_opcodes():
        tags += (rounded.tags[start:end] + ["X"] * len(words))[: own_end - own_start]
    return Sample(" ".join(decoded.split()), [piece.typed for piece in pieces], tags)
