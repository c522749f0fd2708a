"""The three figures, as pure functions."""

import html
import textwrap
from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
from numpy.typing import NDArray

from core import TAGS
from core.atlas import Atlas
from core.checkpoint import Style

STYLE_COLOURS = ("#009e73", "#d55e00", "#56b4e9", "#e69f00", "#0072b2", "#999999", "#f0e442")  # Okabe and Ito's
GENERATED_COLOUR = "#cc4fa7"
GRID_COLOUR = "rgba(128, 128, 128, 0.2)"


def _plain(text: str) -> str:
    """Plotly reads a little HTML in labels and hovers."""
    return "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(text, 48))


def _figure(title: str, traces: list[Any], **layout: Any) -> go.Figure:
    common = {
        "template": "none",
        "title": {"text": title, "x": 0.03, "font": {"size": 15}},
        "height": 360,
        "margin": {"l": 50, "r": 10, "t": 70, "b": 55},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 0, "font": {"size": 11}},
        "font": {"family": "system-ui, sans-serif"},
    }
    return go.Figure(traces, common | layout)


def _styles_beside_mix(labels: list[str], names: Sequence[str], rows: NDArray, name: str, mix: NDArray) -> list[Any]:
    bars = [
        go.Bar(x=labels, y=row.tolist(), name=_plain(style), marker_color=colour)
        for style, row, colour in zip(names, rows, cycle(STYLE_COLOURS))
    ]
    marker = {"color": GENERATED_COLOUR, "symbol": "diamond", "size": 10, "line": {"color": "white", "width": 1}}
    return [*bars, go.Scatter(x=labels, y=mix.tolist(), name=name, mode="markers", marker=marker)]


def pos_figure(styles: Sequence[Style], tags: Sequence[str]) -> go.Figure:
    """Figures 2 and 13: each style's tag frequencies in the corpus, and those of the new texts."""
    corpus = np.array([style.tag_counts for style in styles])
    order = np.argsort(-corpus.sum(0), kind="stable")
    labels, written = [TAGS[index] for index in order], Counter(tags)
    traces = _styles_beside_mix(
        labels,
        [style.name for style in styles],
        corpus[:, order] / corpus.sum(1, keepdims=True),
        "new texts",
        np.array([written[tag] for tag in labels]) / written.total(),
    )
    title = f"Parts of speech: corpus and {written.total():,} new words"
    axis = {"tickformat": ".0%", "hoverformat": ".1%", "gridcolor": GRID_COLOUR}
    return _figure(title, traces, yaxis=axis, xaxis={"tickangle": -60, "dtick": 1, "showgrid": False})


def personality_figure(names: Sequence[str], gammas: NDArray, mix: Sequence[float]) -> go.Figure:
    """Figure 14."""
    labels = [f"γ{number}" for number in range(1, len(mix) + 1)]
    traces = _styles_beside_mix(labels, names, gammas, "this mix", np.array(mix))
    axis = {"hoverformat": ".2f", "gridcolor": GRID_COLOUR, "zerolinecolor": GRID_COLOUR}
    return _figure("Personality weights", traces, yaxis=axis, xaxis={"showgrid": False})


def map_figure(
    atlas: Atlas | None, texts: Sequence[str] = (), points: NDArray | None = None, note: str = ""
) -> go.Figure:
    """Figures 3 and 13: corpus texts by style, and the new texts among them."""
    traces = []
    for label, (style, colour) in enumerate(zip(atlas.styles if atlas else [], cycle(STYLE_COLOURS))):
        x, y = atlas.points[atlas.labels == label].astype(float).round(2).T.tolist()  # type: ignore[union-attr]
        marker = {"color": colour, "size": 4, "opacity": 0.55}
        traces.append(go.Scatter(x=x, y=y, name=_plain(style), mode="markers", marker=marker, hoverinfo="skip"))
    if points is not None:
        x, y = points.T.tolist()
        marker = {"color": GENERATED_COLOUR, "symbol": "diamond", "size": 13, "line": {"color": "white", "width": 1.5}}
        hover = {"hovertext": [_plain(text) for text in texts], "hoverinfo": "text"}
        traces.append(go.Scatter(x=x, y=y, name="new texts", mode="markers", marker=marker, **hover))
    place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0, "yanchor": "top", "showarrow": False}
    hidden = {"visible": False}
    notes = [{"text": _plain(note), **place}] if note else []
    return _figure("Map of sentence embeddings (UMAP)", traces, xaxis=hidden, yaxis=hidden, annotations=notes)
