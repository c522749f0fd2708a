import math
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import core
from core import TAGS, InputError, Request
from core.results import Candidates, write_sample
from core.vocabulary import Entry, Vocabulary


@settings(max_examples=25)
@given(
    st.lists(
        st.tuples(st.sampled_from([*TAGS, "_"]), st.sampled_from(["_", "_", "pizza", "Zanzibar", "was"])),
        min_size=1,
        max_size=64,
    ),
    st.lists(st.floats(0, 1), min_size=2, max_size=2).map(sorted),
    st.floats(0, 1),
)
def test_held_tags_and_words_are_exact_under_any_schedule(tiny, positions, times, easy_first):
    tags, words = zip(*positions, strict=True)
    held = {"pos": " ".join(tags).lower(), "template": " ".join(words)}
    for sample in tiny.generate(**held, t1=times[0], t2=times[1], easy_first=easy_first, steps=4, n=2):
        for tag, word, found_tag, found_word in zip(tags, words, sample.tags, sample.words, strict=True):
            assert tag in ("_", found_tag)
            assert word.lower() in ("_", found_word.lower())


@pytest.mark.parametrize(("length", "expected"), [(1, {1}), ("64", {64}), ((3, 5), {5}), (" 40 - 42 ", {40, 41, 42})])
def test_lengths_follow_the_request_and_then_the_corpus(tiny, length, expected):
    assert {len(sample.words) for sample in tiny.generate(length=length, n=40, steps=2)} == expected


def test_free_lengths_are_the_corpus_own(tiny):
    lengths = {len(sample.words) for sample in tiny.generate(n=300, steps=2)}
    assert lengths == {5, 6, 10, 11, 12, 15, 16, 17, 18}


def test_pinned_words_appear_as_typed(tiny):
    sample = tiny.generate(template="the PIZZA at iPhone\u2019s café isn't _, <b>", n=1)[0]
    assert sample.text.startswith("The PIZZA at iPhone\u2019s café isn't")
    assert sample.text.endswith("<b>")
    assert tiny.generate(template="zanzibar _", n=1)[0].words[0] == "zanzibar"


def test_blocked_words_are_written_only_when_pinned(tiny):
    assert "shitty" in tiny.vocabulary.ids
    assert not any("shitty" in sample.text.lower() for sample in tiny.generate(style="negative", n=100, steps=4))
    assert tiny.generate(template="very shitty _", n=1)[0].words[1] == "shitty"


@pytest.mark.parametrize(
    "change",
    [
        {"seed": 1},
        {"style": "negative"},
        {"style": {"positive": 2}},
        {"style": {"positive": 0}},
        {"gamma": [1, 0, 0, 0, 0, 0, 0, 0]},
        {"t1": 0.5},
        {"t2": 0.5},
        {"easy_first": 1},
        {"steps": 5},
        {"guidance": 1},
        {"variety": 1},
        {"solver": "ddpm"},
        {"solver": "ddim"},
    ],
    ids=str,
)
def test_every_setting_changes_the_text(tiny, change):
    assert tiny.generate(length=30) != tiny.generate(length=30, **change)


def test_a_style_mix_is_its_gamma(tiny):
    style = {"Positive ": 0.3, "negative": -1}
    gamma = tiny.gamma(Request(style=style))
    assert gamma == pytest.approx((0.3 * tiny.gammas[0] - tiny.gammas[1]).tolist(), abs=1e-6)
    assert tiny.generate(gamma=gamma, length=9) == tiny.generate(style=style, length=9)


def test_concurrent_requests_get_what_their_seeds_give_alone(tiny):
    def write(seed):
        torch.manual_seed(seed + threading.get_ident() % 97)  # the global stream must not matter
        return tiny.generate(seed=seed, n=6, steps=8)

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(write, range(12))) == [write(seed) for seed in range(12)]


def test_generating_leaves_the_callers_thread_count_alone(tiny):
    before = torch.get_num_threads()
    tiny.generate()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(torch.get_num_threads).result() == torch.get_num_threads() == before


def test_a_trace_ends_in_the_generated_sample(tiny):
    traces = tiny.trace(Request(n=5, steps=6, t1=0.5, t2=0.5))
    assert [trace.sample for trace in traces] == tiny.generate(n=5, steps=6, t1=0.5, t2=0.5)
    for trace in traces:
        assert trace.words.ids.shape == (6, len(trace.sample.words), 4)
        assert [tiny.vocabulary.words[i] for i in trace.words.ids[-1, :, 0]] == [w.lower() for w in trace.sample.words]
        assert (np.diff(trace.words.probabilities) <= 0).all()
        assert trace.tags.settling_steps().max() <= 3  # the cascade's syntax is finished by half-way


def test_a_clitic_without_a_host_gives_way_to_the_next_candidate():
    vocabulary = Vocabulary([Entry(word, word, word) for word in ("will", "do", "n't", "not")])
    words = Candidates(np.array([[[0, 1], [2, 3], [1, 0], [2, 3]]]), np.tile([0.6, 0.4], (1, 4, 1)))
    assert write_sample(vocabulary, words, [0] * 4, []).text == "Will not don't"
    assert (words.ids[-1, 1, 0], words.probabilities[-1, 1, 0]) == (3, 0.4)


@pytest.mark.parametrize(("odds", "expected"), [((0.9, 0.1), "Hands down"), ((1.0, 0.0), "Hands hands")])
def test_a_doubled_word_gives_way_unless_nothing_else_is_possible(odds, expected):
    vocabulary = Vocabulary([Entry(word, word, word) for word in ("hands", "down")])
    words = Candidates(np.array([[[0, 1], [0, 1]]]), np.tile(odds, (1, 2, 1)))
    assert write_sample(vocabulary, words, [0] * 2, []).text == expected


def test_a_keyword_given_twice_is_written_twice(tiny):
    assert [word.lower() for word in tiny.generate(keywords="soup soup", length=2, n=1)[0].words] == ["soup", "soup"]


def test_settling_step_is_the_last_change():
    ids = np.array([[7, 1, 1], [7, 2, 5], [7, 2, 1], [7, 2, 1]])[..., None]
    assert Candidates(ids, ids).settling_steps().tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"pos": "DET NUON"}, "Unknown tag 'NUON'. Did you mean NOUN"),
        ({"style": "postive"}, "Unknown style 'postive'. Did you mean positive"),
        ({"style": ["positive"]}, "style must be a name or weights"),
        ({"style": {"positive": math.nan}}, "weight of positive must be a number"),
        ({"style": {"positive": 1, "Positive": 2}}, "given twice"),
        ({"style": "positive", "gamma": [0] * 8}, "not both"),
        ({"gamma": [1, 2]}, "gamma needs 8 numbers"),
        ({"gamma": [math.inf] * 8}, "value of gamma must be a number"),
        ({"t1": 0.8, "t2": 0.2}, "Lower t1 or raise t2"),
        ({"guidance": math.nan}, "guidance must be a number"),
        ({"n": 10**12}, "n must be a whole number from 1 to 20,000"),
        ({"n": True}, "n must be a whole number"),
        ({"steps": 10**9}, "steps must be a whole number from 2 to 500"),
        ({"seed": -1}, "seed must be"),
        ({"solver": "dim"}, "Unknown solver 'dim'. Did you mean ddim"),
        ({"length": 65}, "length must be a whole number from 1 to 64"),
        ({"length": "long"}, "a range such as 10-20"),
        ({"length": (9, 3)}, "Write it as 3-9"),
        ({"pos": "NOUN " * 65}, "65 positions and the limit is 64"),
        ({"template": "a" * 10**6}, "over 2,000 characters"),
        ({"template": 5}, "must be text"),
        ({"pos": "DET NOUN", "length": 5}, "has 2 positions.*length is 5"),
        ({"pos": "DET NOUN", "template": "a b c"}, "has 2 positions but the template has 3"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_names_the_cause(tiny, bad, message):
    with pytest.raises(InputError, match=message):
        tiny.generate(**bad)


def test_a_cascade_model_runs_only_as_a_cascade(store_tiny):
    model = core.load(store_tiny(architecture="cascade"))
    for times, switch in (({}, 4), ({"t2": 0.25}, 6), ({"t1": 0.75, "t2": 0.75}, 2)):
        schedule = model.trace(Request(n=1, steps=8, **times))[0].schedule
        assert schedule.syntax_end == schedule.text_start == switch
    with pytest.raises(InputError, match="Give t1 and t2 one value"):
        model.generate(t1=0, t2=1)


@pytest.mark.parametrize("setting", [{"pos": "DET NOUN"}, {"t1": 0.5}], ids=str)
def test_a_text_only_model_refuses_what_needs_syntax(store_tiny, setting):
    with pytest.raises(InputError, match="no syntax stream"):
        core.load(store_tiny(architecture="text-only")).generate(**setting)


@pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU")
def test_a_gpu_starts_from_the_cpus_posteriors(tiny, tiny_folder):
    on_gpu, on_cpu = (model.trace(Request(n=1, length=12))[0] for model in (core.load(tiny_folder), tiny))
    np.testing.assert_allclose(on_gpu.words.probabilities[0], on_cpu.words.probabilities[0], atol=0.05)
