from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

from core import TAGS, InputError
from core.config import LABELS
from train import prepare
from train.corpus import Corpus
from train.importance import mean_importance, text_rank
from train.reading import Row, read_rows
from train.tagging import tag_texts, tidy


def test_fields_and_values_become_attributes_and_keywords(tmp_path):
    (tmp_path / "e2e.csv").write_text(
        'mr,ref\n"eatType[coffee shop], familyFriendly[no]","A coffee shop,\nnot friendly."'
    )
    prepare.prepare(read_rows(tmp_path / "e2e.csv"), with_brackets=True).save(tmp_path)
    corpus = Corpus.load(tmp_path)
    assert list(map(str, corpus.attributes)) == ["eat type: coffee shop", "family friendly: no"]
    assert corpus.attribute_table(corpus.attributes).tolist() == [[True, True]]
    assert corpus.keyword_groups.tolist() == [0, 1, 1, 0, 2, 2, 0]
    assert [0, 2, LABELS.index("NP")] in corpus.brackets.tolist()


def test_tidy_gives_each_mark_one_spelling():
    assert tidy("So \u201cgood\u201d!!!Really.... yes -- well-done\n&amp; hot") == (
        'So "good"! Really... yes \u2013 well-done & hot'
    )


def test_tidy_restores_apostrophes_only_where_all_marks_are_lost():
    assert tidy("i m sure it s what they ve said and i don t want to re read") == (
        "i'm sure it's what they've said and i don't want to re read"
    )
    assert tidy("An t shirt in size s") == "An t shirt in size s"


def test_texts_with_unwanted_words_are_dropped():
    rows = [Row("see a HREF here", "joy"), Row("an imgur post", "joy")]
    assert prepare.without_words(rows, ["href", "img"]) == rows[1:]
    with pytest.raises(InputError, match="Every text"):
        prepare.without_words(rows, ["see", "post"])


def test_tagging_finds_sentences_clitics_and_triplets():
    (tagged,) = tag_texts(["We visited the restaurant. I dont know."])
    assert tagged.words == ["We", "visited", "the", "restaurant", ".", "I", "do", "n't", "know", "."]
    assert [TAGS[tag] for tag in tagged.tags[:5]] == ["PRON", "VERB", "DET", "NOUN", "PUNCT"]
    assert tagged.sentence_ends == [5, 10]
    assert tagged.keyword_groups == [1, 1, 0, 1, 0, 0, 0, 0, 0, 0]


def test_a_group_shares_a_split_and_one_rows_weight(documents):
    rows = [Row(row.text, row.style, f"group {number // 4}") for number, (row, _) in enumerate(documents)]
    corpus = prepare.build_corpus(rows, [tagged for _, tagged in documents])
    assert set(corpus.held_out.reshape(-1, 4).sum(1)) == {0, 4}
    assert set(corpus.document_weights) == {0.25}


def test_the_command_stores_a_corpus_and_never_overwrites_one(tmp_path, capsys):
    source, out = tmp_path / "texts.jsonl", tmp_path / "corpus"
    source.write_text('{"text": "The soup in Paris was good. The tea was not.", "style": "mixed"}')
    prepare.main([str(source), "--out", str(out)])
    assert "mixed: 1 texts" in capsys.readouterr().out
    corpus = Corpus.load(out)
    assert " ".join(corpus.lexicon[i].common for i in corpus.words) == "the soup in Paris was good . the tea was not ."
    with pytest.raises(SystemExit, match="already holds a corpus"):
        prepare.main([str(source), "--out", str(out)])


def test_a_corpus_reopens_whole(corpus, tmp_path):
    corpus.save(tmp_path)
    loaded = Corpus.load(tmp_path)
    for field in fields(Corpus):
        np.testing.assert_array_equal(getattr(loaded, field.name), getattr(corpus, field.name))


def test_text_rank_solves_equation_9_within_each_sentence():
    scores = text_rank(np.array([0, 1, 2, 0]), np.array([0, 0, 0, 1]))
    middle = (0.15 + 0.85 * 2 * 0.15) / (1 - 0.85**2)
    end = 0.15 + 0.85 * middle / 2
    assert scores == pytest.approx([end, middle, end, 0.15], abs=0.03)


def test_a_rare_word_is_more_important_than_a_common_one(corpus):
    importance = mean_importance(corpus.words, corpus.sentence_bounds)
    by_word = dict(zip((entry.word for entry in corpus.lexicon), importance, strict=True))
    assert by_word["the"] < by_word["was"] < by_word["pizza"]


def test_a_corpus_stored_in_format_1_opens_whole():
    corpus = Corpus.load(Path(__file__).parent / "stored" / "corpus-1")
    words = [corpus.lexicon[i].common for i in corpus.words]
    assert " ".join(words) == "we liked the soup in Paris . it was hot . the tea was cold ."
    assert [TAGS[tag] for tag in corpus.tags[:4]] == ["PRON", "VERB", "DET", "NOUN"]
    assert corpus.keyword_groups[:4].tolist() == [1, 1, 0, 1]
    assert corpus.document_offsets.tolist() == [0, 11, 16]
    assert [corpus.styles[style] for style in corpus.document_styles] == ["positive", "negative"]
