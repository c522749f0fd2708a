"""The papers' latents, losses and presets. BART and BERT are the real ones; the networks are tiny."""

import re
from dataclasses import replace

import numpy as np
import pytest
import torch

import core
from core.checkpoint import Checkpoint
from core.decoder import decode, decoded_sample
from train import fit, latents
from train.encoders import StateSource
from train.presets import PRESETS
from train.run import Budget, run
from train.trainer import Recipe
from train.windows import Windows


@pytest.fixture(autouse=True)
def few_texts(monkeypatch):
    monkeypatch.setattr(latents, "SAMPLE_TEXTS", 12)
    monkeypatch.setattr("train.trainer.VALIDATION_BATCHES", 1)


@pytest.mark.parametrize(
    "kinds",
    [
        {"loss": "mse", "noise_schedule": "cosine", "easy_first": "off"},
        {"latent": "learned", "loss": "mse", "noise_schedule": "sqrt", "easy_first": "buckets"},
    ],
    ids=str,
)
def test_the_papers_objectives_learn_the_toy_grammar(new_tiny, corpus, tmp_path, kinds):
    checkpoint = new_tiny(**kinds)
    vectors = checkpoint.network.word_space.vectors.clone()
    run(
        checkpoint, corpus, tmp_path, Budget(steps=300), Recipe(batch_words=256, batches_per_step=1, learning_rate=0.02)
    )
    samples = core.load(tmp_path).generate(length=5, n=20)
    assert sum(bool(re.fullmatch(r"The \w+ was \w+\.", each.text)) for each in samples) >= 16
    assert torch.equal(vectors, checkpoint.network.word_space.vectors) == ("latent" not in kinds)


def test_barts_decoder_rebuilds_texts_from_their_latents(new_tiny, corpus, monkeypatch):
    checkpoint = new_tiny(latent="bart", readout="decoder", noise_width=128)
    network, windows = checkpoint.network, Windows(corpus, checkpoint.vocabulary)
    batch = next(
        each
        for each in (windows.draw(12, np.random.default_rng(seed)) for seed in range(99))
        if each.words.shape[1] < 7
    )
    with torch.no_grad():
        memories = [*map(network.adapter.memory, StateSource(network, checkpoint.vocabulary).add_to(batch).latents)]
    texts = decode(memories)
    assert [re.findall(r"\w+|\.", text.lower()) for text in texts] == [
        [checkpoint.vocabulary.words[word] for word in row] for row in batch.words
    ]
    monkeypatch.setattr("core.decoder.SPARE_PIECES", -2)
    assert set(decode(memories)) == {""}, "a text that is cut off is dropped"

    monkeypatch.setattr("core.batch_run.decode", lambda memories: ["Decoded."] * len(memories))
    model = core.Model(checkpoint)
    free, held = (model.trace(core.Request(n=1, steps=2, **settings))[0] for settings in ({}, {"length": 5}))
    assert free.sample.text == "Decoded."
    assert free.rounded == model.generate(n=1, steps=2, readout="rounding")[0]
    assert held.sample is held.rounded


def test_a_decoded_text_keeps_the_tags_of_its_positions_and_no_blocked_word():
    rounded = core.Sample("The soup was.", ["The", "soup", "was", "."], ["DET", "NOUN", "AUX", "PUNCT"])
    assert decoded_sample("The broth was hot.", rounded).tags == ["DET", "NOUN", "AUX", "X", "PUNCT"]
    assert decoded_sample("The Shitty soup.", rounded) is decoded_sample(" ", rounded) is rounded


@pytest.mark.parametrize("name", ["stdiff", "syntext", "lef", "lef-bert"])
def test_each_papers_preset_trains_and_samples(corpus, tmp_path, monkeypatch, name):
    narrow = {"blocks": 1, "text_width": 32, "syntax_width": 16, "heads": 1, "personality_width": 8}
    monkeypatch.setitem(
        PRESETS,
        name,
        PRESETS[name]._replace(
            network=PRESETS[name].network | narrow,
            recipe=replace(PRESETS[name].recipe, batches_per_step=1, batch_words=16),
        ),
    )
    monkeypatch.setattr("train.run._sample_texts", lambda *_: "")
    corpus.save(tmp_path)
    fit.main([str(tmp_path), "--out", str(tmp_path / "out"), "--preset", name, "--steps", "2", "--no-atlas"])
    network = Checkpoint.load(tmp_path / "out").network
    assert network.word_output.weight.any()
    assert name in ("stdiff", "syntext") or network.adapter.correction.weight.any()
    (trace,) = core.load(tmp_path / "out").trace(core.Request(n=1, length=4, steps=3, solver="ddim", readout="decoder"))
    assert len(trace.rounded.words) == 4
    assert np.isfinite(trace.words.probabilities).all()
