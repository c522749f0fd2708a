import json
import os
import re
import signal
import subprocess
import sys

import pytest
import safetensors.torch
import torch

import core
from core.checkpoint import Checkpoint
from core.storage import write_atomically
from train import fit
from train.run import STATE, Budget, run
from train.trainer import Recipe, Trainer

RECIPE = Recipe(batch_words=256, batches_per_step=1, learning_rate=0.02)


@pytest.mark.parametrize(
    "kinds",
    [
        {},
        {"architecture": "cascade"},
        {"architecture": "noncascade", "personalisation": "token"},
        {"architecture": "text-only"},
    ],
    ids=str,
)
def test_a_short_run_learns_the_toy_grammar_and_its_styles(new_tiny, corpus, tmp_path, capsys, kinds):
    run(new_tiny(**kinds), corpus, tmp_path, Budget(steps=250), RECIPE)
    assert re.search(r"validation loss .*\n  positive: ", capsys.readouterr().out)
    model = core.load(tmp_path)
    for style, adjectives in (("positive", "great|lovely|superb|fresh"), ("negative", "awful|cold|rude")):
        samples = model.generate(style=style, length=5, n=20)
        assert sum(bool(re.fullmatch(rf"The \w+ was ({adjectives})\.", each.text)) for each in samples) >= 17
        assert sum(each.tags == ["DET", "NOUN", "AUX", "ADJ", "PUNCT"] for each in samples) >= 17


def test_an_interrupted_run_resumes_to_the_same_weights(new_tiny, corpus, tmp_path, monkeypatch):
    unbroken = new_tiny()
    run(unbroken, corpus, tmp_path / "unbroken", Budget(steps=8), RECIPE)
    step = Trainer.step

    def interrupt_at_step_four(trainer, *arguments):
        if trainer.progress.steps == 3:
            os.kill(os.getpid(), signal.SIGINT)
        return step(trainer, *arguments)

    monkeypatch.setattr(Trainer, "step", interrupt_at_step_four)
    assert run(new_tiny(), corpus, tmp_path / "broken", Budget(steps=8), RECIPE).steps == 4
    resumed = Checkpoint.load(tmp_path / "broken")
    run(resumed, corpus, tmp_path / "broken", Budget(steps=8), RECIPE)
    torch.testing.assert_close(resumed.network.state_dict(), unbroken.network.state_dict())
    assert [each.steps for each in resumed.runs] == [8]


def test_a_run_state_of_format_1_resumes(new_tiny, corpus, tmp_path):
    run(new_tiny(), corpus, tmp_path, Budget(steps=2), RECIPE)
    fields = {"format_version": 1, "steps": 2, "words": 9, "seconds": 1, "cpu_seconds": 1, "self_conditioning": True}
    tensors = safetensors.torch.load((tmp_path / STATE).read_bytes())
    safetensors.torch.save_file(tensors, tmp_path / STATE, {"progress": json.dumps(fields)})
    progress = run(Checkpoint.load(tmp_path), corpus, tmp_path, Budget(steps=3), RECIPE)
    assert [check.step for check in progress.checks] == [3]


def test_a_failed_write_keeps_the_old_file(tmp_path, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    write_atomically(tmp_path / "weights", b"old")
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        write_atomically(tmp_path / "weights", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"old"]


@pytest.fixture
def command(corpus, tmp_path):
    corpus.with_style_order(["negative", "positive"]).save(tmp_path / "corpus")
    return lambda *flags: fit.main([str(tmp_path / "corpus"), "--batch-words", "64", "--no-atlas", *map(str, flags)])


def test_a_model_is_trained_further_to_a_step_or_time_budget(command, tiny_folder, tmp_path):
    command("--out", tmp_path / "first", "--start-from", tiny_folder, "--steps", 2)
    command("--out", tmp_path / "second", "--start-from", tmp_path / "first", "--minutes", 0.01)
    checkpoint = Checkpoint.load(tmp_path / "second")
    assert [style.name for style in checkpoint.styles] == ["positive", "negative"]
    assert len(checkpoint.runs) == 2
    assert checkpoint.runs[0].steps == 2
    assert "positive, negative" in (tmp_path / "second" / "README.md").read_text()


def test_dropout_and_grading_can_be_added_to_a_model_and_then_stay(command, tiny_folder, tmp_path):
    command("--out", tmp_path / "first", "--start-from", tiny_folder, "--steps", 1, "--dropout", 0.2, "--graded")
    command("--out", tmp_path / "second", "--start-from", tmp_path / "first", "--steps", 1, "--preset", "gpu")
    before, after = (Checkpoint.load(folder).network for folder in (tiny_folder, tmp_path / "second"))
    assert (after.config.graded, after.blocks[0].text.drop.p) == (True, 0.2)
    torch.testing.assert_close(after.state_dict(), before.state_dict(), atol=0.02, rtol=0.02)
    model = core.load(tmp_path / "second")
    assert model.generate() == model.generate()


def test_the_command_refuses_what_would_lose_or_spoil_a_model(command, tiny_folder, tmp_path):
    with pytest.raises(SystemExit, match="holds a model but no run"):
        command("--out", tiny_folder)
    with pytest.raises(SystemExit, match="model's blocks is 2"):
        command("--out", tmp_path / "out", "--start-from", tiny_folder, "--preset", "small")
    with pytest.raises(SystemExit, match="--minutes must be a number"):
        command("--out", tmp_path / "out", "--minutes", "nan")


def test_two_processes_share_each_steps_batches(corpus, tiny_folder, tmp_path, pytestconfig):
    corpus.save(tmp_path)
    launcher = "-m accelerate.commands.launch --multi_gpu --num_processes 2 --main_process_port 0 -m train.fit"
    flags = ["--out", tmp_path / "out", "--start-from", tiny_folder, "--steps", "3", "--batch-words", "512"]
    subprocess.run(
        [sys.executable, *launcher.split(), tmp_path, *flags, "--no-atlas"], cwd=pytestconfig.rootpath, check=True
    )
    (record,) = Checkpoint.load(tmp_path / "out").runs
    assert (record.steps, record.words) == (3, pytest.approx(3 * 4 * 512, rel=0.1))
