import json
import shutil
from pathlib import Path

import huggingface_hub
import pytest

import core
from core.checkpoint import Checkpoint


@pytest.fixture
def folder(tiny_folder, tmp_path):
    return shutil.copytree(tiny_folder, tmp_path / "copy")


def test_saving_again_changes_nothing(tiny_folder, tmp_path):
    Checkpoint.load(tiny_folder).save(tmp_path)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {
        path.name: path.read_bytes() for path in tiny_folder.iterdir()
    }


@pytest.mark.parametrize(
    ("version", "odds"), [(1, [0.518, 0.824, 0.653]), (3, [0.354, 0.667, 0.411]), (4, [0.291, 0.351, 0.288])]
)
def test_a_model_stored_in_an_earlier_format_predicts_what_it_did(version, odds):
    model = core.load(Path(__file__).parent / "stored" / f"model-{version}", device="cpu")
    assert model.config.quick == (version >= 3)
    first_step = model.trace(core.Request(n=1, length=3, seed=1, steps=24))[0].words.probabilities[0]
    assert first_step[:, 0] == pytest.approx(odds, abs=0.05)


def test_a_hub_id_is_downloaded_without_code_or_pickles(tiny, tiny_folder, monkeypatch):
    def download(name, allow_patterns):
        assert name == "someone/toy"
        assert all(pattern.endswith((".json", ".safetensors", ".md")) for pattern in allow_patterns)
        return str(tiny_folder)

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    assert core.load("someone/toy", device="cpu").generate() == tiny.generate()


def test_a_hub_failure_names_the_choices(monkeypatch):
    def download(*_, **__):
        raise huggingface_hub.errors.LocalEntryNotFoundError("offline")

    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    with pytest.raises(core.InputError, match=r"Hub did not serve it.*reviews"):
        core.load("someone/toy")


@pytest.mark.parametrize("name", ["revews", "", "/no/such/folder"])
def test_an_unknown_model_lists_the_shipped_ones(name):
    with pytest.raises(core.InputError, match=r"Unknown model.*reviews"):
        core.load(name)


@pytest.mark.parametrize("name", ["model.json", "weights.safetensors"])
def test_a_cut_file_gets_a_clear_error(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:300])
    with pytest.raises(core.InputError, match="not a complete model"):
        core.load(folder)


def test_a_newer_format_asks_for_an_upgrade(folder):
    header = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(header | {"format_version": 99}))
    with pytest.raises(core.InputError, match=r"format version 99.*Upgrade"):
        core.load(folder)
