import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import BertConfig, BertModel

from core.embedding import FILES, MOST_PIECES, SentenceEncoder

WORDS = ["[UNK]", "[CLS]", "soup", "was", "cold", "."]


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    """A random BERT as transformers runs it, and as we do from its files."""
    folder = tmp_path_factory.mktemp("bert")
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24, "num_hidden_layers": 2}
    bert = BertModel(BertConfig(vocab_size=len(WORDS), **sizes)).eval().requires_grad_(False)
    for weight in bert.parameters():
        weight.normal_(std=0.5)  # or the norms and biases would all be alike
    bert.save_pretrained(folder)
    tokenizer = Tokenizer(models.WordLevel({word: number for number, word in enumerate(WORDS)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 1)])
    tokenizer.enable_padding(length=8)  # as MiniLM's own file asks
    tokenizer.save(str(folder / "tokenizer.json"))
    return bert, SentenceEncoder(*(folder / name for name in FILES))


@given(st.lists(st.lists(st.integers(2, len(WORDS) - 1), max_size=12), max_size=9))
def test_each_text_gets_berts_mean_state_whatever_stands_beside_it(pair, texts):
    bert, encoder = pair
    found = encoder([" ".join(WORDS[word] for word in text) for text in texts])
    assert found.shape == (len(texts), 16)
    for embedding, text in zip(found, texts, strict=True):
        mean = bert(torch.tensor([[1, *text]])).last_hidden_state[0].mean(0)
        np.testing.assert_allclose(embedding, mean / mean.norm(), atol=1e-5)


def test_a_long_text_is_embedded_by_its_beginning(pair):
    longer, long = pair[1](["soup " * MOST_PIECES + "cold " * 1000, "soup " * MOST_PIECES])
    np.testing.assert_allclose(longer, long, atol=1e-6)
