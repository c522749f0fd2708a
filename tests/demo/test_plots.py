from unittest.mock import Mock

import numpy as np
import pytest

from core.atlas import Atlas, quantise
from core.embedding import sentence_encoder
from demo import plots
from demo.charts import Charts, Generation
from demo.controls import style_presets

ATLAS = Atlas(["a", "<b>"], quantise(np.eye(4)), np.arange(8.0).reshape(4, 2), np.array([0, 0, 1, 1]))


def test_pos_figure_sets_new_frequencies_beside_each_styles(tiny):
    *styles, new = plots.pos_figure(tiny.style_counts, ["NOUN", "NOUN", "NOUN", "X"]).data
    assert [(bar.name.split()[0], sum(bar.y)) for bar in styles] == [(name, pytest.approx(1)) for name in tiny.styles]
    assert {tag: share for tag, share in zip(new.x, new.y, strict=True) if share} == {"NOUN": 0.75, "X": 0.25}
    noun = new.x.index("NOUN")
    assert new.name == "new texts (4)"
    assert (0.75 - new.error_y.arrayminus[noun], 0.75 + new.error_y.array[noun]) == pytest.approx(
        (0.301, 0.954), abs=1e-3
    )


def test_markup_stays_text_on_the_map():
    _, second, new = plots.map_figure(ATLAS, ["<a href=x>hi</a>"], np.zeros((1, 2))).data
    assert second.name == "&lt;b&gt;"
    assert new.hovertext == ("&lt;a href=x&gt;hi&lt;/a&gt;",)


def test_offline_the_map_still_shows_the_corpus(tiny, monkeypatch):
    sentence_encoder.cache_clear()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", Mock(side_effect=OSError("no network")))
    *_, figure = Charts(tiny, ATLAS).draw_map(Generation(["Hello."], ["INTJ", "PUNCT"], [0.0] * 8))
    assert len(figure.data) == 2
    assert "download" in figure.layout.annotations[0].text


def test_presets_are_figure_12s_rows():
    assert sorted(style_presets(["positive", "negative", "neutral"]).values()) == sorted(
        [[1, 0, 0], [2, 0, 0], [0, 1, 0], [0, 2, 0], [0, 0, 1], [0.3, 0.3, 0]]
    )
