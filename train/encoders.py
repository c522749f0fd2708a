"""Frozen BART and BERT encoders, read word by word (Diffusion-LEF, equation 6)."""

from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from core import text
from core.config import ENCODERS, PIECE_SLOTS
from core.hardware import choose_device
from core.network import Network
from core.tags import TAGS
from core.vocabulary import Vocabulary
from train.windows import Batch

BATCH_TEXTS = 32
CACHED_NUMBERS = 2**29  # a gigabyte. Encoding costs several times what training a small network does.
UNKNOWN_WORD = "something"  # a word outside the vocabulary has no loss, but its neighbours need a context


class Encoded(NamedTuple):
    states: list[Tensor]  # per text (L, slots * state width): each word's first pieces, then zeros
    ends: Tensor  # (2, state width) the mean states of the start and end tokens


@cache
def _load(kind: str) -> tuple[Any, Any]:
    from transformers import AutoModel, AutoTokenizer

    model = AutoModel.from_pretrained(ENCODERS[kind])
    encoder = model.encoder if kind == "bart" else model
    return AutoTokenizer.from_pretrained(ENCODERS[kind]), encoder.to(choose_device()).eval()


def spelled(vocabulary: Vocabulary, word_ids: Sequence[int], tag_ids: Sequence[int]) -> list[str]:
    """Each word as generated text would have it, with the space before it."""
    pairs = zip(word_ids, tag_ids, strict=True)
    words = text.capitalise([vocabulary.spell(word, TAGS[tag]) if word >= 0 else UNKNOWN_WORD for word, tag in pairs])
    attached = [True, *text.attachments(words)[1:]]
    return [word if close else " " + word for word, close in zip(words, attached, strict=True)]


@torch.no_grad()
def encode(kind: str, texts: Sequence[list[str]], slots: int) -> Encoded:
    tokenizer, encoder = _load(kind)
    pieces = [
        [ids or [tokenizer.unk_token_id] for ids in tokenizer(words, add_special_tokens=False).input_ids]
        for words in texts
    ]
    states, ends = [], []
    for first in range(0, len(texts), BATCH_TEXTS):
        batch = pieces[first : first + BATCH_TEXTS]
        rows = [torch.tensor([tokenizer.cls_token_id, *chain(*words), tokenizer.sep_token_id]) for words in batch]
        ids = pad_sequence(rows, batch_first=True, padding_value=tokenizer.pad_token_id).to(encoder.device)
        hidden = encoder(input_ids=ids, attention_mask=ids != tokenizer.pad_token_id).last_hidden_state.cpu()
        for words, row, own in zip(batch, rows, hidden, strict=True):
            sizes, slot = torch.tensor([len(word) for word in words])[:, None], torch.arange(slots)
            places = (1 + sizes.cumsum(0) - sizes + slot).clamp(max=len(row) - 1)  # (L, slots)
            states.append((own[places] * (slot < sizes)[..., None]).flatten(1))
            ends.append(own[[0, len(row) - 1]])
    return Encoded(states, torch.stack(ends).mean(0))


class StateSource:
    """Adds to a batch whatever encoder states a network trains on."""

    def __init__(self, network: Network, vocabulary: Vocabulary) -> None:
        self.network, self.vocabulary = network, vocabulary
        self.latents: dict[tuple[str, ...], Tensor] = {}
        self.room = CACHED_NUMBERS

    def add_to(self, batch: Batch) -> Batch:
        config, adapter = self.network.config, self.network.adapter
        if not config.state_slots and adapter is None:
            return batch
        rows = zip(batch.words.tolist(), batch.tags.tolist(), strict=True)
        texts = [spelled(self.vocabulary, words, tags) for words, tags in rows]
        if config.state_slots:
            batch = batch._replace(latents=self._latents(list(map(tuple, texts))))
        if adapter and adapter.trained:
            batch = batch._replace(memory=torch.stack(encode("bart", texts, PIECE_SLOTS).states))
        return batch

    def _latents(self, texts: list[tuple[str, ...]]) -> Tensor:
        config, projection = self.network.config, self.network.projection
        missing = list(dict.fromkeys(words for words in texts if words not in self.latents))
        states = encode(config.latent, list(map(list, missing)), config.state_slots).states if missing else []
        fresh = {
            words: projection(own.to(projection.weight.device)).half().cpu()
            for words, own in zip(missing, states, strict=True)
        }
        if self.room > 0:
            self.latents |= fresh
            self.room -= sum(latent.numel() for latent in fresh.values())
        return torch.stack([fresh[words] if words in fresh else self.latents[words] for words in texts]).float()
