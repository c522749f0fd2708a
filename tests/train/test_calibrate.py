from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import core
from core.checkpoint import Checkpoint
from core.fit_style import fit_style
from core.styles import tempered
from train import calibrate, fit, pack
from train.grading import Grader
from train.loss import DenoisingLoss
from train.metrics import repetition
from train.windows import both_sides

ADJECTIVES = {"positive": ["great", "lovely", "superb", "fresh"], "negative": ["awful", "cold", "rude"]}
NOUNS = ["pizza", "soup", "waiter", "salad", "room", "coffee", "bread", "view"]


@pytest.fixture(scope="module")
def grade(corpus, tiny):
    grader = Grader(corpus, tiny.vocabulary)

    def of(words, style):
        ids = torch.tensor([[tiny.vocabulary.ids.get(word, -1) for word in words]])
        return grader(ids, torch.tensor([corpus.styles.index(style)])).item()

    return of


def test_a_text_is_graded_by_its_styles_words(grade):
    assert grade(["great", "lovely"], "positive") == 1
    assert grade(["great", "lovely"], "negative") == 0
    assert grade(["unknown", "."], "positive") == 0


def test_texts_without_weight_are_no_evidence(corpus, tiny):
    great = tiny.vocabulary.ids["great"]
    has_it = np.logical_or.reduceat(corpus.ids_in(tiny.vocabulary) == great, corpus.document_offsets[:-1])
    assert Grader(corpus, tiny.vocabulary).evidence[great].max() > 0
    assert not Grader(corpus, tiny.vocabulary, np.float32(~has_it)).evidence[great].any()


@given(st.lists(st.sampled_from(["the", "soup", "great", "awful", ".", "unknown"]), min_size=1, max_size=12))
def test_praise_never_makes_a_text_less_plainly_positive(grade, words):
    assert 0 <= grade(words, "positive") <= grade([*words, "superb"], "positive") <= 1


def test_a_text_of_grade_zero_teaches_its_style_nothing(store_tiny, corpus):
    checkpoint = Checkpoint.load(store_tiny(graded=True))
    batch = both_sides(corpus, checkpoint)[0].draw(400, np.random.default_rng(0))
    batch = batch._replace(grades=batch.grades * (batch.styles == 0))
    DenoisingLoss(checkpoint.network)(batch, torch.Generator().manual_seed(0), self_condition=False).sum().backward()
    assert checkpoint.network.style_logits.grad.any(1).tolist() == [True, False]


def test_a_graded_model_has_its_own_default_guidance(store_tiny, tiny):
    graded = core.load(store_tiny(graded=True), device="cpu")
    assert graded.generate() == tiny.generate(guidance=graded.config.guidance) != tiny.generate()


def test_a_style_fitted_on_a_graded_model_has_full_weight(store_tiny):
    sentences = [f"The {noun} was {adjective}." for noun in NOUNS for adjective in ADJECTIVES["positive"]]
    assert sum(fit_style(core.load(store_tiny(graded=True), device="cpu"), sentences).gamma) == pytest.approx(1)


@given(st.floats(0, 1), st.floats(1.01, 5))
def test_tempering_keeps_weights_up_to_one_and_only_slows_the_rest(tiny, low, high):
    gamma = tiny.gammas[0]
    torch.testing.assert_close(tempered(low * gamma), low * gamma)
    assert 1 < tempered(high * gamma).sum() < tempered(2 * high * gamma).sum() < 2 * high


@pytest.fixture(scope="module")
def calibrated(corpus, new_tiny, tmp_path_factory):
    """From an untrained network, which knows no style and writes hardly any but the commonest words."""
    folder = tmp_path_factory.mktemp("calibration")
    corpus.save(folder)
    new_tiny(quick=True, graded=True).save(folder / "plain")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(calibrate, "TEXTS_PER_ROUND", 24)
        pack.main([str(folder / "plain"), "--out", str(folder / "calibrated"), "--calibrate", str(folder)])
    return folder / "calibrated"


def texts(folder, **settings):
    return [[word.lower() for word in each.words] for each in core.load(folder).generate(n=40, length=12, **settings)]


@pytest.mark.parametrize(("style", "other"), [("positive", "negative"), ("negative", "positive")])
def test_calibration_brings_out_each_styles_own_words(calibrated, style, other):
    own, others = (np.isin(texts(calibrated, style=style), ADJECTIVES[each]).mean() for each in (style, other))
    assert own > 0.1 > 0.02 > others


def test_calibration_brings_out_the_pairs_that_real_texts_have(calibrated):
    def share(folder):
        pairs = [pair for words in texts(folder) for pair in pairwise(words)]
        return np.mean([second in NOUNS for first, second in pairs if first == "the"])

    assert share(calibrated) > 0.5 > share(calibrated.with_name("plain"))


@pytest.fixture
def recalibrated(calibrated, tmp_path, monkeypatch):
    def packed(*flags):
        out = tmp_path / "".join(("model", *flags))
        pack.main([str(calibrated), "--out", str(out), "--calibrate", str(calibrated.parent), *flags])
        return out

    monkeypatch.setattr(calibrate, "TEXTS_PER_ROUND", 24)
    return packed


def test_a_push_is_for_the_named_style_alone(calibrated, recalibrated):
    def favour(folder, style):
        model = core.load(folder, device="cpu")
        line = torch.cat([torch.ones(1), model.gammas[model.styles.index(style)]])
        own = [model.vocabulary.ids[word] for word in ADJECTIVES[style]]
        return (line @ model.network.corrections.words.float())[own].mean().item()

    pushed = recalibrated("--push", "Negative=3")
    assert favour(pushed, "negative") > favour(calibrated, "negative") + 0.5
    assert favour(pushed, "positive") == pytest.approx(favour(calibrated, "positive"), abs=0.1)


def test_a_spread_lowers_repetition(calibrated, recalibrated):
    assert repetition(texts(recalibrated("--spread", "2")), 3) < repetition(texts(calibrated), 3) - 0.03


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--spread", "1"], "Add --calibrate"),
        (["--calibrate", ".", "--spread", "nan"], "--spread"),
        (["--calibrate", ".", "--push", "angry=1"], "angry"),
        (["--calibrate", ".", "--push", "negative=much"], "--push takes"),
    ],
)
def test_bad_calibration_settings_are_refused_before_any_work(calibrated, tmp_path, flags, cause):
    with pytest.raises(SystemExit, match=cause):
        pack.main([str(calibrated), "--out", str(tmp_path), *flags])
    assert not any(tmp_path.iterdir())


def test_calibration_ends_texts_as_real_ones_end_whatever_their_length(calibrated):
    def share(model):
        return np.mean([each.words[-1] == "." for each in model.generate(n=40, length=(4, 12))])

    model = core.load(calibrated)
    corrected = share(model)
    model.network.corrections.endings.zero_()
    assert corrected > 0.75 > share(model)


def test_a_corrected_text_does_not_depend_on_its_batchs_padding(calibrated):
    model = core.load(calibrated, device="cpu")
    corrections, logits = (
        model.network.corrections,
        torch.zeros(2, 3, len(model.vocabulary), dtype=model.network.embeddings.dtype),
    )
    previous = torch.ones(2, 3, 1), torch.tensor([[0, 1, 2], [0, 1, 3]])[..., None]
    corrections.add_to(logits, model.gammas[0], previous, torch.tensor([[True, True, False]] * 2))
    assert torch.equal(logits[0, :2], logits[1, :2])
    assert not torch.equal(logits[0, 0], logits[0, 1])


def test_the_papers_solvers_are_not_corrected(calibrated):
    plain, corrected = (core.load(folder) for folder in (calibrated.with_name("plain"), calibrated))
    assert plain.generate(solver="ddim") == corrected.generate(solver="ddim")
    assert plain.generate() != corrected.generate()


def test_further_training_starts_without_the_corrections(calibrated, corpus, tmp_path):
    fit.starting_point(corpus, tmp_path / "new", str(calibrated), {}, 0).save(tmp_path)
    network = Checkpoint.load(tmp_path).network
    assert network.corrections is None
    assert network.config.graded


def test_lengths_become_those_of_the_corpus_calibrated_to(tiny_folder, corpus, monkeypatch):
    monkeypatch.setattr(calibrate, "ROUNDS", 0)
    sizes, checkpoint = np.diff(corpus.document_offsets), Checkpoint.load(tiny_folder)
    commonest = np.bincount(sizes).argmax()
    calibrate.calibrate(checkpoint, replace(corpus, document_weights=np.float32(sizes == commonest)))
    assert {len(each.words) for each in core.Model(checkpoint).generate(n=20)} == {commonest}


def test_another_corpus_is_refused(tiny_folder, corpus):
    with pytest.raises(core.InputError, match="not the model's, positive, negative"):
        calibrate.calibrate(Checkpoint.load(tiny_folder), replace(corpus, styles=["calm", "cross"]))
