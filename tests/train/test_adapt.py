import zlib
from dataclasses import replace

import pytest
import torch

import core
from core.atlas import Atlas
from core.checkpoint import Checkpoint
from core.loading import locate
from core.vocabulary import Entry
from train import adapt, pack


def fake_vectors(words):
    return torch.stack(
        [torch.randn(32, generator=torch.Generator().manual_seed(zlib.crc32(w.encode()))) for w in words]
    )


@pytest.mark.parametrize("personalisation", ["player", "token"])
def test_known_words_and_styles_keep_what_was_learned(store_tiny, corpus, monkeypatch, personalisation):
    monkeypatch.setattr(adapt, "pretrained_vectors", fake_vectors)
    parent = Checkpoint.load(store_tiny(personalisation=personalisation))
    lexicon = [Entry("ramen", "ramen", "Ramen") if entry.word == "soup" else entry for entry in corpus.lexicon[::-1]]
    other = replace(corpus, styles=["grumpy", "positive"], lexicon=lexicon)
    child = adapt.adapt(parent, other, parent.network.config, seed=0)

    assert [style.name for style in child.styles] == ["grumpy", "positive"]
    assert torch.equal(child.network.style_table[1], parent.network.style_table[0])
    torch.testing.assert_close(child.network.blocks.state_dict(), parent.network.blocks.state_dict())
    old, new = parent.vocabulary.ids["pizza"], child.vocabulary.ids["pizza"]
    assert torch.equal(child.network.embeddings[new], parent.network.embeddings[old])
    assert torch.equal(child.network.word_space.vectors[new], parent.network.word_space.vectors[old])
    assert "soup" not in child.vocabulary.ids
    assert "ramen" in core.Model(child).generate(style="grumpy", keywords="ramen", n=1, steps=2)[0].text.lower()


def test_another_kind_of_network_inherits_the_weights_that_it_shares(store_tiny, corpus, monkeypatch):
    monkeypatch.setattr(adapt, "pretrained_vectors", fake_vectors)
    parent = Checkpoint.load(store_tiny())
    child = adapt.adapt(parent, corpus, replace(parent.network.config, architecture="cascade"), seed=0).network
    old = parent.network
    assert torch.equal(child.blocks[1].text.up.weight, old.blocks[1].text.up.weight)
    assert torch.equal(child.stream_input[1].weight, old.stream_input.weight[old.widths[0] :, old.features[0] :])
    assert torch.equal(child.word_space.vectors, old.word_space.vectors)


def test_a_copy_can_be_guided_for_longer(tiny, tiny_folder, tmp_path):
    pack.main([str(tiny_folder), "--out", str(tmp_path), "--guided-above", "0.4"])
    own, longer = (
        model.trace(core.Request(n=1, steps=24))[0].words for model in (tiny, core.load(tmp_path, device="cpu"))
    )
    gentler = tiny.trace(core.Request(n=1, steps=24, guidance=2.5))[0].words
    assert not (own.probabilities[0] == longer.probabilities[0]).all()
    assert (gentler.probabilities == longer.probabilities).all((1, 2)).tolist()[:9] == [True] * 8 + [False]


def test_an_int8_copy_is_smaller_and_predicts_the_same(reviews, tmp_path):
    pack.main(["reviews", "--out", str(tmp_path), "--int8"])
    assert (tmp_path / "weights.safetensors").stat().st_size < 0.6 * (
        locate("reviews") / "weights.safetensors"
    ).stat().st_size
    assert Atlas.load(tmp_path).styles == reviews.styles
    request = core.Request(n=1, template="the food was very _ and the staff was _ .", steps=2)
    small, full = (model.trace(request)[0].words.probabilities[0] for model in (core.load(tmp_path), reviews))
    assert small == pytest.approx(full, abs=0.05)
    with pytest.raises(SystemExit, match="already holds a model"):
        pack.main(["reviews", "--out", str(tmp_path)])
