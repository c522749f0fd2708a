"""The shipped model is also the stored example of checkpoint format 1."""

import numpy as np

from core import Request
from core.atlas import Atlas
from core.loading import locate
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
    praise = {"great", "amazing", "delicious", "excellent", "awesome", "fantastic", "wonderful", "good", "outstanding"}

    def praised(style):
        return sum(each.words[3] in praise for each in reviews.generate(style=style, template="the food was _ .", n=20))

    assert praised("positive") >= 12
    assert praised("negative") <= 3


def test_easy_first_settles_common_words_earlier(reviews):
    common = (reviews.network.word_space.gains == reviews.network.word_space.gains.max()).cpu().numpy()

    def settled(strength):
        traces = reviews.trace(Request(n=8, length=24, easy_first=strength))
        return np.concatenate([each.words.settling_steps()[common[each.words.ids[-1, :, 0]]] for each in traces]).mean()

    assert settled(1) < settled(0) - 2


def test_its_map_places_a_stored_text_near_its_own_point(reviews):
    atlas = Atlas.load(locate("reviews"))
    assert atlas.styles == reviews.styles == ["positive", "negative", "neutral"]
    errors = np.linalg.norm(atlas.place(atlas.embeddings[::20] / 127) - atlas.points[::20], axis=1)
    assert np.median(errors) < 0.3 * np.linalg.norm(atlas.points.std(0))
