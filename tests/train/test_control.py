"""Control by hints and by classifiers, learned from scratch on the toy grammar."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

import core
from core.config import LABELS
from core.content import Attribute
from core.syntax import Bracket, check_nesting, write_tree
from train import classifier
from train.control_scores import control_scores
from train.control_tasks import control_targets, states_value
from train.phrases import brackets
from train.prepare import build_corpus
from train.run import Budget, run
from train.tagging import load_tagger
from train.trainer import Recipe
from train.windows import Windows

ADJP = LABELS.index("ADJP")


@pytest.fixture(scope="module")
def labelled(documents):
    """Each "very ..." is a phrase, and each of a document's nouns is a topic."""
    pairs = []
    for row, tagged in (each for each in documents if len(each[1].words) < 20):
        found = [Bracket(place, place + 1, ADJP) for place, word in enumerate(tagged.words) if word == "very"]
        nouns = sorted({word for word, tag in zip(tagged.words, tagged.tags, strict=True) if core.TAGS[tag] == "NOUN"})
        topics = tuple(Attribute("topic", noun) for noun in nouns)
        pairs.append((replace(row, attributes=topics), replace(tagged, brackets=found)))
    return build_corpus(*zip(*pairs, strict=True))


@pytest.fixture(scope="module")
def model(labelled, new_tiny, tmp_path_factory):
    folder = tmp_path_factory.mktemp("controlled")
    labelled.save(folder)
    recipe = Recipe(batch_words=256, batches_per_step=1, learning_rate=0.02)
    run(new_tiny(labelled), labelled, folder, Budget(steps=300), recipe)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifier, "RECIPE", replace(recipe, learning_rate=0.01, warmup_steps=10))
        patch.setattr(classifier, "BODY", replace(classifier.BODY, blocks=1, text_width=32))
        classifier.main([str(folder), "--model", str(folder), "--steps", "700"])
    return core.load(folder, device="cpu")


def test_a_batchs_chart_and_attributes_are_its_own_texts(labelled, new_tiny):
    checkpoint = new_tiny(labelled)
    windows, rng = Windows(labelled, checkpoint.vocabulary, checkpoint.attributes), np.random.default_rng(0)
    for batch in (windows.draw(200, rng) for _ in range(30)):
        row, first, last, label = batch.chart.nonzero().T
        assert torch.equal(torch.stack([row, first], 1), (batch.words == checkpoint.vocabulary.ids["very"]).nonzero())
        assert (last == first + 1).all()
        assert (label == ADJP).all()
        for words, attributes in zip(batch.words, batch.attributes, strict=True):
            assert attributes[checkpoint.attributes.index(Attribute("topic", checkpoint.vocabulary.words[words[1]]))]


@pytest.mark.parametrize("control", ["auto", "direct", "classifier"])
def test_each_means_meets_each_kind_of_control(model, control):
    def share(word, place, length=11, **settings):
        samples = model.generate(n=32, length=length, control=control, **settings)
        return sum(sample.words[place] == word for sample in samples) / 32

    # Eleven words are two sentences, of which just one has "very": at position 3 or at position 8.
    plain, stressed = "DET NOUN AUX ADJ PUNCT ", "DET NOUN AUX ADV ADJ PUNCT "
    asked = {
        "spans": ("4-5 ADJP", "9-10 ADJP"),
        "tree": [write_tree([Bracket(place, place + 1, ADJP)], ["_"] * 11) for place in (3, 8)],
        "pos": (stressed + plain, plain + stressed),
    }
    least_effect = 0.15 if control == "classifier" else 0.6  # gradients only pull, and this classifier is tiny
    for name, (early, late) in asked.items():
        assert share("very", 8, **{name: late}) > share("very", 8, **{name: early}) + least_effect
    assert share("soup", 1, 5, content="topic: soup") > share("soup", 1, 5, content="topic: view") + least_effect


def test_a_guide_of_ones_own_pulls_harder_as_fluency_falls(model):
    def about_bread(latents):
        return (latents.words[:, 1, model.vocabulary.ids["bread"]] + 1e-9).log()

    def count(**settings):
        return sum(sample.words[1] == "bread" for sample in model.generate(n=30, length=5, **settings))

    assert count() <= count(guides=[about_bread], fluency=10) < 25 < count(guides=[about_bread])
    with pytest.raises(core.InputError, match="must return a tensor"):
        model.generate(guides=[lambda latents: 1.0])


def test_phrases_are_read_off_the_parse():
    doc = load_tagger()("The pub serves cheap food in the city centre.")
    found = brackets(doc)
    check_nesting(found)
    assert write_tree(found, doc.text.replace(".", " .").split()).startswith("(S (NP The pub) (VP serves (NP ")
    assert Bracket(5, 8, LABELS.index("PP")) in found


@pytest.mark.parametrize(
    ("value", "text", "met"),
    [
        ("pub", "A Pub.", 1),
        ("pub", "A public house.", 0),
        ("yes", "It is kid-friendly.", 1),
        ("yes", "It isn't very family friendly.", 0),
        ("no", "A non-family friendly pub.", 1),
        ("no", "It is not cheap, but it is family friendly.", 0),
        ("no", "A pub.", 0),
    ],
)
def test_content_is_scored_by_whole_words_and_negation(value, text, met):
    assert states_value(Attribute("any", value), load_tagger().tokenizer(text)) == met


def test_every_task_is_scored_from_diffusion_lms_files(model, tmp_path):
    words = ["START", "The", "soup", "was", "very", "cold", ".", "\n", "END"]
    records = {
        "attribute": ["topic", ":", "soup"],
        "pos": {"words_": words, "pos": ["START", "DET", "NOUN", "AUX", "ADV", "ADJ", "PUNCT", "X", "END"]},
        "spans": {"words_": words, "spans": [[3, 4, "S::ADJP"]]},
    }
    for name, record in records.items():
        (tmp_path / f"target_{name}.jsonl").write_text(json.dumps(record))
    real = ["The room was very lovely."]
    tasks = {name: targets[:1] for name, targets in control_targets(tmp_path, real).items()}
    judge = SimpleNamespace(perplexity=len)
    *rows, last = control_scores({"toy": model}, core.Request(n=4, control="direct"), tasks, real, judge)
    assert [row["task"] for row in rows if row["accuracy"] > 70] == list(tasks)
    assert [row["own sentences"] for row in rows if "own sentences" in row] == [100, 100]
    assert last == {"task": "real text", "Ppl": 1}
