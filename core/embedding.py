"""MiniLM's sentence embeddings, for the style map.

It is a plain BERT, so torch's own layers run it. Importing transformers would cost the app seconds and half its memory.
"""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pad_sequence

from core.workers import cpu_workers

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ("config.json", "tokenizer.json", "model.safetensors")
MOST_PIECES, BATCH_TEXTS = 256, 4
_BERT_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}


class SentenceEncoder:
    def __init__(self, config_file: Path, tokenizer_file: Path, weights_file: Path) -> None:
        config, stored = json.loads(config_file.read_bytes()), safetensors.torch.load_file(weights_file)
        self.tokenizer = Tokenizer.from_file(str(tokenizer_file))
        self.tokenizer.enable_truncation(MOST_PIECES)
        self.tokenizer.no_padding()
        self.pieces, positions, segments = (
            stored[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        self.positions, self.epsilon = positions + segments[0], config["layer_norm_eps"]
        self.norm = stored["embeddings.LayerNorm.weight"], stored["embeddings.LayerNorm.bias"]
        sizes = config["hidden_size"], config["num_attention_heads"], config["intermediate_size"]
        self.layers = []
        for number in range(config["num_hidden_layers"]):
            prefix, weights = f"encoder.layer.{number}", dict[str, torch.Tensor]()
            for kind in ("weight", "bias"):
                weights |= {f"{ours}.{kind}": stored[f"{prefix}.{name}.{kind}"] for ours, name in _BERT_NAMES.items()}
                parts = [stored[f"{prefix}.attention.self.{name}.{kind}"] for name in ("query", "key", "value")]
                weights[f"self_attn.in_proj_{kind}"] = torch.cat(parts)
            layer = nn.TransformerEncoderLayer(*sizes, 0.0, "gelu", self.epsilon, batch_first=True, device="meta")
            layer.load_state_dict(weights, assign=True)
            self.layers.append(layer.eval())

    def __call__(self, texts: Sequence[str]) -> NDArray:
        """(n, width) of unit length: the mean of each text's last states."""
        batches = (texts[first : first + BATCH_TEXTS] for first in range(0, len(texts), BATCH_TEXTS))
        return np.concatenate([self.pieces[:0].numpy(), *cpu_workers().pool.map(self._embed_batch, batches)])

    @torch.inference_mode()
    def _embed_batch(self, texts: Sequence[str]) -> NDArray:
        ids = pad_sequence([torch.tensor(self.tokenizer.encode(text).ids) for text in texts], True, -1)  # (B, L)
        states = self.pieces[ids] + self.positions[: ids.shape[1]]
        states = F.layer_norm(states, states.shape[-1:], *self.norm, self.epsilon)
        for layer in self.layers:
            states = layer(states, src_key_padding_mask=ids < 0)
        return F.normalize((states * (ids >= 0)[..., None]).sum(1)).numpy()


@cache
def sentence_encoder() -> SentenceEncoder:
    """Raises OSError if it has to be downloaded and cannot be."""
    from huggingface_hub import hf_hub_download

    try:  # a cached copy must not wait for a network that may not be there
        paths = [hf_hub_download(ENCODER, name, local_files_only=True) for name in FILES]
    except OSError:
        paths = [hf_hub_download(ENCODER, name) for name in FILES]
    return SentenceEncoder(*map(Path, paths))
