import math
from types import SimpleNamespace

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer, GPT2Config, GPT2LMHeadModel, RobertaConfig, RobertaModel

from core import TAGS, Request
from train import baseline, evaluate, generation_scores, tradeoff
from train.ablate import ablations
from train.generation_scores import written_like
from train.judges import LANGUAGE_MODEL, SIMILARITY_MODEL, LanguageJudge, SimilarityJudge
from train.metrics import CopyFinder, repetition, syntactic_overlap
from train.report import table

tag_lists = st.lists(st.lists(st.sampled_from(TAGS[:3]), min_size=4, max_size=9), min_size=1, max_size=5)


def test_repetition_pools_over_texts_but_no_ngram_spans_two():
    assert repetition([list("abcd"), list("abce")], 3) == 1 - 3 / 4
    assert repetition([list("ab"), list("ab")], 3) == 0


def test_overlap_counts_tag_ngrams_against_the_reference():
    assert syntactic_overlap([list("abcde")], [list("abcdx")]) == pytest.approx((3 / 4 * 2 / 3 * 1 / 2) ** (1 / 3))


@given(tag_lists, tag_lists)
def test_overlap_is_highest_with_itself(generated, reference):
    assert 0 < syntactic_overlap(generated, reference) <= syntactic_overlap(reference, reference) == pytest.approx(1)


def test_a_copy_is_made_of_one_documents_sentences():
    finder = CopyFinder(["Nice place! We had soup. It's good.", "Never again."])
    assert finder.is_copy("nice place . Its good")
    assert not finder.is_copy("Nice place. Never again.")
    assert not finder.is_copy("We had")


def test_batched_perplexity_and_features_equal_the_models_own(tmp_path):
    torch.manual_seed(0)
    model = GPT2LMHeadModel(GPT2Config(n_embd=16, n_layer=1, n_head=2, initializer_range=0.3)).eval()
    tokenizer = AutoTokenizer.from_pretrained(LANGUAGE_MODEL)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    texts = ["The soup was cold and so was the waiter.", "Fine."]
    rows = [torch.tensor([[tokenizer.bos_token_id, *tokenizer.encode(text)]]) for text in texts]
    nats = sum(model(row, labels=row).loss.item() * (row.numel() - 1) for row in rows)
    judge = LanguageJudge(str(tmp_path))
    assert judge.perplexity(texts) == pytest.approx(math.exp(nats / sum(row.numel() - 1 for row in rows)), rel=0.02)
    last_state = model.transformer(rows[1][:, 1:]).last_hidden_state[0, -1]
    assert judge.features(texts)[1] == pytest.approx(last_state.tolist(), abs=0.1)


def small(model, tokenizer, folder):
    model.save_pretrained(folder)
    AutoTokenizer.from_pretrained(tokenizer).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def similarity(tmp_path_factory):
    torch.manual_seed(0)
    model = RobertaModel(
        RobertaConfig(hidden_size=32, num_hidden_layers=1, num_attention_heads=2, intermediate_size=32)
    )
    return SimilarityJudge(small(model, SIMILARITY_MODEL, tmp_path_factory.mktemp("roberta")))


def test_bertscore_is_one_for_the_same_text_and_falls_with_each_change(similarity):
    scores = [
        similarity.score([text], ["The soup was cold."])
        for text in ("The soup was cold.", "The soup was hot.", "Never again")
    ]
    assert pytest.approx(1) == scores[0] > scores[1] > scores[2]


def test_the_command_compares_a_model_with_a_fine_tuned_gpt2(
    tiny_folder, corpus_file, similarity, tmp_path, monkeypatch, capsys
):
    torch.manual_seed(0)
    base = small(GPT2LMHeadModel(GPT2Config(n_embd=8, n_layer=1, n_head=2)), LANGUAGE_MODEL, tmp_path / "base")
    monkeypatch.setattr(baseline, "TEXTS_PER_ROUND", 8)
    monkeypatch.setattr(baseline, "MAX_NEW_TOKENS", 4)
    baseline.main([str(corpus_file), "--out", str(tuned := tmp_path / "tuned"), "--base", base, "--minutes", "0.05"])
    before, after = (GPT2LMHeadModel.from_pretrained(each).transformer.ln_f.bias for each in (base, tuned))
    assert not torch.equal(before, after)

    def by_word(*_):
        return SimpleNamespace(
            styles=["positive"], share=lambda texts, _: sum("great" in each for each in texts) / len(texts)
        )

    for name, stand_in in (
        ("style_classifier", by_word),
        ("StyleJudge", by_word),
        ("SimilarityJudge", lambda: similarity),
    ):
        monkeypatch.setattr(generation_scores, name, stand_in)
    flags = [
        "--model",
        tiny_folder,
        "--model",
        tuned,
        "--reference",
        corpus_file,
        "--train",
        corpus_file,
        "--judge",
        base,
    ]

    def cells(*more):
        capsys.readouterr()
        evaluate.main([*map(str, flags), "-n", "20", "--steps", "2", *more])
        return [
            [line.strip("| ").split(" | ") for line in part.splitlines()]
            for part in capsys.readouterr().out.strip().split("\n\n")
        ]

    (header, _, *free), (_, _, *across) = cells()
    assert [row[1] for row in free] == [str(tiny_folder), str(tuned), "real text"] * 2
    assert [row[header.index("copies")] for row in free[1:3]] == ["0.000", "1.000"]
    assert [row[1] for row in across] == ["positive", "negative"]
    ((header, _, ours, theirs, *_),) = cells("--task", "expansion")
    assert [row[header.index("all keywords kept")] for row in (ours, theirs)] == ["1.000", "0.000"]


def test_each_ablation_scores_texts_of_its_own(tiny):
    rows = list(ablations(tiny, Request(n=4, steps=6), SimpleNamespace(perplexity=tuple)))
    assert {"none", "t1 0.5, t2 0.5"} <= {row["change"] for row in rows}
    assert len({row["Ppl"] for row in rows}) == len(rows)


def test_the_tradeoff_scores_each_variety_beside_as_many_real_texts(
    tiny_folder, corpus_file, tmp_path, monkeypatch, capsys
):
    judged = []
    judge = SimpleNamespace(perplexity=lambda texts: judged.append(tuple(texts)) or float(len(judged)))
    monkeypatch.setattr(tradeoff, "LanguageJudge", lambda: judge)
    flags = [*map(str, ("--model", tiny_folder, "--reference", corpus_file, "--out", tmp_path / "plot.png"))]
    tradeoff.main([*flags, "-n", "5", "--steps", "4"])
    assert [len(texts) for texts in set(judged)] == [5] * (len(tradeoff.VARIETIES) + 1)
    assert "| real text |  | 5.000 |" in capsys.readouterr().out
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(SystemExit, match="has 300 texts of the style positive"):
        tradeoff.main(flags)


def test_texts_take_a_bare_references_form_and_are_otherwise_left_alone():
    assert written_like(["i dont know."], ["I don't feel \u2013 well"]) == ["i dont feel well."]
    assert written_like(["i dont know.", "Nor I."], ["I don't"]) == ["I don't"]


def test_a_table_leaves_missing_cells_empty():
    assert table([{"a": "x|y", "b": 0.5}, {"a": 57.04}]).splitlines()[2:] == ["| x\\|y | 0.500 |", "| 57.0 |  |"]
