"""The shipped models, of which e2e-bart is also the stored example of format 2."""

import numpy as np
import pytest

import core
from core import Request
from core.atlas import Atlas
from core.loading import locate, terms_of
from core.syntax import parse_tree
from train.control_tasks import bracket_f1, has_span
from train.tagging import load_tagger


def test_text_is_cased_and_has_the_asked_number_of_spacy_tokens(reviews):
    for sample in reviews.generate(n=8, length=24):
        assert [token.text for token in load_tagger().tokenizer(sample.text)] == sample.words
        assert len(sample.words) == 24
        assert not sample.text[0].islower()


def test_spacy_finds_the_asked_pattern(reviews):
    pattern = ["DET", "NOUN", "AUX", "ADV", "ADJ", "PUNCT"]
    found = [[token.pos_ for token in load_tagger()(sample.text)] for sample in reviews.generate(n=12, pos=pattern)]
    assert (np.array(found) == pattern).mean() > 0.9


def test_style_decides_a_blank(reviews):
    praise = {"great", "amazing", "delicious", "excellent", "awesome", "fantastic", "wonderful", "good"}
    praise |= {"outstanding", "incredible"}

    def praised(style):
        return sum(each.words[3] in praise for each in reviews.generate(style=style, template="the food was _ .", n=20))

    assert praised("positive") >= 12
    assert praised("negative") <= 3


def test_easy_first_settles_common_words_earlier(reviews):
    common = (reviews.network.word_space.gains == reviews.network.word_space.gains.max()).cpu().numpy()

    def settled(strength):
        traces = reviews.trace(Request(n=8, length=24, steps=24, easy_first=strength))
        return np.concatenate([each.words.settling_steps()[common[each.words.ids[-1, :, 0]]] for each in traces]).mean()

    assert settled(1) < settled(0) - 2


def test_its_map_places_a_stored_text_near_its_own_point(reviews):
    atlas = Atlas.load(locate("reviews"))
    assert atlas.styles == reviews.styles == ["positive", "negative", "neutral"]
    errors = np.linalg.norm(atlas.place(atlas.embeddings[::20] / 127) - atlas.points[::20], axis=1)
    assert np.median(errors) < 0.3 * np.linalg.norm(atlas.points.std(0))


@pytest.mark.parametrize("name", ["reviews", "reviews-cascade", "emotion", "e2e", "e2e-bart"])
def test_each_shipped_model_writes_and_has_its_map_and_terms(name):
    model = core.load(name)
    (sample,) = model.generate(n=1, length=20)
    assert len(set(sample.words)) > 8
    assert Atlas.load(locate(name)).styles == model.styles
    assert terms_of(locate(name))


def test_e2e_meets_content_trees_and_spans():
    model, tree = core.load("e2e"), "(S (NP _ _) (VP _ (NP (NP _ _ _) (PP _ (NP _ _ _)))) PUNCT)"

    def parsed(**settings):
        return list(load_tagger().pipe(sample.text for sample in model.generate(n=6, **settings)))

    assert all(
        "Japanese" in doc.text and "£20-25" in doc.text for doc in parsed(content="food: japanese; price: £20-25")
    )
    assert np.mean([bracket_f1(parse_tree(tree)[0], doc) for doc in parsed(tree=tree)]) > 0.8
    assert sum(has_span(5, 8, ["PP"], doc) for doc in parsed(spans="6-9 PP")) >= 5


def test_e2e_barts_decoder_writes_nearly_what_rounding_does():
    traces = core.load("e2e-bart").trace(Request(n=4, length=12, readout="decoder"))
    assert all(each.sample is not each.rounded for each in traces)
    assert np.mean([word in each.sample.words for each in traces for word in each.rounded.words]) > 0.7


@pytest.mark.parametrize(
    ("settings", "steps"),
    [({}, 10), ({"steps": 24}, 24), ({"t1": 0.5, "t2": 0.5}, 24), ({"solver": "ddim"}, 24), ({"pos": "DET _ _"}, 24)],
    ids=str,
)
def test_only_plain_requests_are_quick(reviews, settings, steps):
    (trace,) = reviews.trace(Request(n=1, length=3, **settings))
    assert len(trace.words.ids) == trace.schedule.steps == steps
    assert (trace.schedule.haste > 0) == (steps == 10)


def test_a_quick_run_keeps_to_common_words_but_can_branch_to_any(reviews):
    (trace,) = reviews.trace(Request(n=1, length=20))
    assert trace.words.ids.max() < reviews.common_words < reviews.vocabulary.ids["pierogies"]
    branch = reviews.branch(trace, step=5, position=3, word="pierogies")
    assert (branch.words.probabilities[:5] == trace.words.probabilities[:5]).all()
    assert (branch.words.ids[5:, 3, 0] == reviews.vocabulary.ids["pierogies"]).all()
