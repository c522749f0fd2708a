"""python -m train, from a file to a model that can be shared."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zlib
from dataclasses import replace
from pathlib import Path
from unittest.mock import create_autospec

import numpy as np
import pytest
import torch
from huggingface_hub import HfApi, RepoUrl

import core
from core.checkpoint import Checkpoint
from demo.space import write_space
from train import __main__ as command
from train import adapt, initialise, plan, push
from train.run import STATE, Budget, run
from train.trainer import Recipe, Trainer

NOUNS = ["pizza", "soup", "waiter", "salad", "room", "coffee", "bread", "parrot"]
STYLES = {"pirate": ["salty", "cursed", "sunken", "briny"], "positive": ["great", "lovely", "superb", "fresh"]}


def fake_vectors(words):
    seeded = (torch.Generator().manual_seed(zlib.crc32(word.encode())) for word in words)
    return torch.stack([torch.randn(96, generator=generator) for generator in seeded])


@pytest.fixture(scope="module")
def train(tiny_folder, tmp_path_factory):
    source = tmp_path_factory.mktemp("own") / "texts.csv"
    rows = [
        f"The {noun} was {adverb}{adjective}.,{style}"
        for style, adjectives in STYLES.items()
        for noun in NOUNS
        for adverb in ("", "very ")
        for adjective in adjectives
    ]
    source.write_text("\n".join(["text,label", *rows]))

    def start(out, *flags):
        parent = [] if "--from-scratch" in flags else ["--start-from", str(tiny_folder)]
        command.main([str(source), "--out", str(out), "--no-atlas", *parent, *flags])

    with pytest.MonkeyPatch.context() as patch:
        for module in (adapt, initialise):
            patch.setattr(module, "pretrained_vectors", fake_vectors)
        yield start


@pytest.fixture(scope="module")
def trained(train, tmp_path_factory):
    train(out := tmp_path_factory.mktemp("model"))
    return out


def test_a_model_gains_the_corpus_words_and_styles(trained, tiny):
    model = core.load(trained)
    assert model.styles == ["pirate", "positive"]
    assert set(model.vocabulary.words) == {*tiny.vocabulary.words, "parrot", *STYLES["pirate"]}
    assert "parrot" in model.generate(keywords="parrot", n=1)[0].text.lower()
    assert (trained / "losses.png").read_bytes().startswith(b"\x89PNG")
    assert (trained / "samples.txt").read_text().count("pirate: ") == 5
    assert "pirate, positive" in (trained / "README.md").read_text()
    losses = np.loadtxt(trained / "losses.csv", delimiter=",", skiprows=1)[:, 2]
    assert Checkpoint.load(trained).runs[-1].validation_loss == losses.min() < losses[0]


@pytest.mark.parametrize("styles", [2, 11])
def test_each_style_starts_with_a_bias_towards_its_own_words(train, corpus, tiny_folder, styles):
    awful = [entry.word for entry in corpus.lexicon].index("awful")
    says_awful = np.add.reduceat(corpus.words == awful, corpus.document_offsets[:-1]) > 0
    labels = np.where(says_awful, 0, 1 + np.arange(len(says_awful)) % (styles - 1))
    own, parent = (
        replace(corpus, styles=list(map(str, range(styles))), document_styles=labels),
        Checkpoint.load(tiny_folder),
    )
    network = plan.first_checkpoint(own, parent.vocabulary.words, parent, seed=0).network
    first, *others = network.gammas() @ network.word_biases[parent.vocabulary.ids["awful"]]
    assert first > 0.5 > -0.5 > max(others)
    assert (network.gammas() @ network.word_biases[parent.vocabulary.ids["was"]]).abs().max() < 0.2


def test_from_scratch_has_only_the_corpus_words_and_styles(train, tmp_path):
    train(tmp_path, "--from-scratch", "--minutes", "0.01")
    model = core.load(tmp_path)
    assert model.styles == list(STYLES)
    assert "awful" not in model.vocabulary.ids


def test_a_model_is_overwritten_only_when_asked(train, trained, tiny_folder, tmp_path):
    out, other = shutil.copytree(trained, tmp_path / "own"), shutil.copytree(tiny_folder, tmp_path / "other")
    weights = (out / "weights.safetensors").read_bytes()
    train(out)
    for folder in (out, other):
        with pytest.raises(SystemExit, match=r"already holds a model.*--overwrite"):
            train(folder, "--from-scratch")
    assert (out / "weights.safetensors").read_bytes() == weights
    (out / "notes.txt").write_text("mine")
    train(out, "--from-scratch", "--overwrite", "--minutes", "0.01")
    assert "awful" not in core.load(out).vocabulary.ids
    assert (out / "notes.txt").read_text() == "mine"


@pytest.mark.parametrize("failing", ["state.safetensors", "weights.safetensors", "model.json"])
@pytest.mark.parametrize("saves", [0, 1])
def test_a_full_disk_leaves_the_run_resumable(train, tmp_path, monkeypatch, failing, saves):
    rename, left = Path.replace, iter(range(saves, -1, -1))

    def fill_up(draft, path):
        if path.name == failing and not next(left):
            raise OSError("No space left on device")
        return rename(draft, path)

    monkeypatch.setattr(plan, "schedule_for", lambda *_, **__: (Budget(steps=10), Recipe(batch_words=64)))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", fill_up)
        with pytest.raises(SystemExit, match="No space left"):
            train(tmp_path)
    assert not saves or core.load(tmp_path).generate(n=1)[0].text
    train(tmp_path)
    assert [each.steps for each in Checkpoint.load(tmp_path).runs] == [10]


def test_a_killed_run_resumes(corpus, tiny_folder, tmp_path, pytestconfig):
    corpus.save(tmp_path)
    out = tmp_path / "out"
    flags = [tmp_path, "--out", out, "--start-from", tiny_folder, "--steps", "50", "--batch-words", "64", "--no-atlas"]
    fit = [sys.executable, "-m", "train.fit", *flags]
    with subprocess.Popen(fit, cwd=pytestconfig.rootpath) as process:
        while not (out / "model.json").exists() and process.poll() is None:
            time.sleep(0.02)
        os.kill(process.pid, signal.SIGKILL)
    assert Checkpoint.load(out).runs[-1].steps < 50
    subprocess.run(fit, cwd=pytestconfig.rootpath, check=True)
    assert [each.steps for each in Checkpoint.load(out).runs] == [50]


def test_the_best_weights_are_kept_and_an_overfitting_run_ends(new_tiny, corpus, tmp_path, monkeypatch):
    losses, weights = iter([3.0, 2.0, 2.5, 2.6, 2.7]), []

    def validate(trainer, _):
        weights.append(trainer.network.from_start.detach().bfloat16().float())
        return torch.tensor(next(losses))

    monkeypatch.setattr(Trainer, "validate", validate)
    progress = run(new_tiny(), corpus, tmp_path, Budget(steps=50), Recipe(batch_words=64, keep_best=True))
    assert (progress.overfitting, len(progress.checks)) == (True, 5)
    assert torch.equal(Checkpoint.load(tmp_path).network.from_start, weights[1])


@pytest.mark.parametrize(("name", "message"), [(STATE, "not a complete training state"), ("run.json", "Upgrade")])
def test_a_damaged_or_newer_run_is_named(train, trained, tmp_path, name, message):
    out = shutil.copytree(trained, tmp_path / "own")
    (out / name).write_text(json.dumps({"format_version": 99}))
    with pytest.raises(SystemExit, match=message):
        train(out)


def test_sharing_leaves_out_the_corpus_and_the_state(trained, tmp_path, monkeypatch):
    hub = create_autospec(HfApi, instance=True)
    hub.create_repo.return_value = RepoUrl("https://huggingface.co/me/pirate")
    monkeypatch.setattr(push, "HfApi", lambda: hub)
    with pytest.raises(SystemExit, match="already holds a model"):
        push.main([str(trained), "me/pirate"])
    hub.upload_folder.assert_not_called()
    push.main([str(trained), "me/pirate", "--overwrite"])
    shared = {"model.json", "weights.safetensors", "README.md"}
    assert hub.create_repo.call_args.kwargs["private"]
    assert set(hub.upload_folder.call_args.kwargs["allow_patterns"]) == shared
    write_space(tmp_path, [str(trained)])
    assert {path.name for path in tmp_path.glob("core/pretrained/*/*")} == shared
