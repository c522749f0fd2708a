"""A toy corpus written from a small grammar, and a tiny model of it."""

import json
import os
import random
from dataclasses import replace

import pytest
import torch
from hypothesis import settings

import core
from core.checkpoint import Checkpoint
from core.config import NetworkConfig
from core.tags import TAG_IDS
from train.initialise import choose_vocabulary, describe_styles, new_network
from train.prepare import build_corpus
from train.reading import Row
from train.tagging import TaggedText

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Where this is set to years, to mean "never", the Hub client's connections overflow the system's 24-day limit.
os.environ["HF_HUB_ETAG_TIMEOUT"] = str(min(int(os.environ.get("HF_HUB_ETAG_TIMEOUT", 10)), 86_400))

NOUNS = ["pizza", "soup", "waiter", "salad", "room", "coffee", "bread", "view"]
ADJECTIVES = {"positive": ["great", "lovely", "superb", "fresh"], "negative": ["awful", "cold", "rude", "shitty"]}
TINY = NetworkConfig(blocks=2, text_width=32, syntax_width=16, heads=2, head_width=8, embedding_width=16, noise_width=8)


def toy_document(style, rng):
    words, tags, ends, groups = [], [], [], []
    for number in range(1, rng.choice([1, 2, 3, 16]) + 1):
        adverb = ["very"] * rng.randint(0, 1)
        words += ["The", rng.choice(NOUNS), "was", *adverb, rng.choice(ADJECTIVES[style]), "."]
        tags += ["DET", "NOUN", "AUX", *["ADV"] * len(adverb), "ADJ", "PUNCT"]
        groups += [0, number, number, *[0] * len(adverb), number, 0]
        ends.append(len(words))
    text = " ".join(words).replace(" .", ".")
    return Row(text, style), TaggedText(words, [TAG_IDS[tag] for tag in tags], ends, groups)


@pytest.fixture(scope="session")
def documents():
    rng = random.Random(0)
    return [toy_document(style, rng) for style in ["positive"] * 300 + ["negative"] * 100]


@pytest.fixture(scope="session")
def corpus(documents):
    return build_corpus(*zip(*documents, strict=True))


@pytest.fixture(scope="session")
def corpus_file(documents, tmp_path_factory):
    path = tmp_path_factory.mktemp("texts") / "toy.jsonl"
    path.write_text("".join(json.dumps({"text": row.text, "style": row.style}) + "\n" for row, _ in documents))
    return path


@pytest.fixture(scope="session")
def new_tiny(corpus):
    def make(corpus=corpus, **kinds):
        torch.manual_seed(0)
        vocabulary = choose_vocabulary(corpus, 100)
        network = new_network(corpus, vocabulary, torch.randn(len(vocabulary), 32), replace(TINY, **kinds))
        return Checkpoint(network, vocabulary, describe_styles(corpus), attributes=corpus.attributes)

    return make


@pytest.fixture(scope="session")
def store_tiny(new_tiny, tmp_path_factory):
    """Random weights throughout: a new network's outputs are zero, so none of its inputs would matter."""

    def store(**kinds):
        checkpoint, folder = new_tiny(**kinds), tmp_path_factory.mktemp("tiny")
        for weight in checkpoint.network.parameters():
            if not weight.any():
                torch.nn.init.normal_(weight, std=0.2)
        checkpoint.save(folder)
        return folder

    return store


@pytest.fixture(scope="session")
def tiny_folder(store_tiny):
    return store_tiny()


@pytest.fixture(scope="session")
def tiny(tiny_folder):
    return core.load(tiny_folder, device="cpu")


@pytest.fixture(scope="session")
def reviews():
    return core.load("reviews")


@pytest.fixture(scope="session")
def complaints():
    return [f"The {noun} was {adjective}." for noun in NOUNS for adjective in ("awful", "terrible", "horrible")]
