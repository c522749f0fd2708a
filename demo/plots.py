"""The figures, as pure functions."""

import html
import textwrap
from collections import Counter
from collections.abc import Mapping, Sequence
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
SWEPT_TAGS, PLOTTED_WORDS, TYPICAL_WORDS = 4, 600, 80


def _plain(text: str) -> str:
    """Plotly reads a little HTML in labels and hovers."""
    return "<br>".join(html.escape(line, quote=False) for line in textwrap.wrap(text, 48))


def _figure(title: str, traces: list[Any], **layout: Any) -> go.Figure:
    common = {
        "template": "none",
        "title": {"text": title, "x": 0.03, "font": {"size": 15}},
        "height": 400,
        "margin": {"l": 50, "r": 10, "t": 40, "b": 55},
        "paper_bgcolor": "rgba(0, 0, 0, 0)",
        "plot_bgcolor": "rgba(0, 0, 0, 0)",
        "legend": {"orientation": "h", "y": 0, "yref": "container", "yanchor": "bottom", "x": 0, "font": {"size": 11}},
        "font": {"family": "system-ui, sans-serif"},
    }
    return go.Figure(traces, common | layout).update_xaxes(automargin=True)


def _error_bars(counts: NDArray, totals: NDArray | int) -> dict[str, Any]:
    """Wilson's 95% intervals around counts / totals."""
    z, shares = 1.96, counts / totals
    centre = (counts + z**2 / 2) / (totals + z**2)
    reach = z * np.sqrt(counts * (1 - shares) + z**2 / 4) / (totals + z**2)
    return {
        "array": (centre + reach - shares).tolist(),
        "arrayminus": (shares - centre + reach).tolist(),
        "thickness": 1,
        "width": 2,
    }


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
        [f"{style.name} ({sum(style.tag_counts):,})" for style in styles],
        corpus[:, order] / corpus.sum(1, keepdims=True),
        f"new texts ({written.total():,})",
        (counts := np.array([written[tag] for tag in labels])) / written.total(),
    )
    traces[-1].error_y = _error_bars(counts, written.total())
    title = "Parts of speech (words counted; 95% intervals)"
    axis = {"tickformat": ".0%", "hoverformat": ".1%", "gridcolor": GRID_COLOUR}
    return _figure(title, traces, yaxis=axis, xaxis={"tickangle": -60, "dtick": 1, "showgrid": False})


def sweep_figure(tags_by_place: Mapping[float, Sequence[str]]) -> go.Figure:
    """The tags whose shares move the most along a line."""
    counts = np.array([[Counter(tags)[tag] for tag in TAGS] for tags in tags_by_place.values()])
    totals = counts.sum(1)
    shares = counts / totals[:, None]
    moving = np.lexsort((-counts.sum(0), -np.ptp(shares, axis=0)))[:SWEPT_TAGS]
    traces = [
        go.Scatter(
            x=[place + 0.012 * (rank - 1.5) for place in tags_by_place],  # so that the intervals stand apart
            y=shares[:, tag].tolist(),
            error_y=_error_bars(counts[:, tag], totals),
            name=TAGS[tag],
            mode="lines+markers",
            marker={"color": STYLE_COLOURS[rank], "symbol": rank, "size": 8},
        )
        for rank, tag in enumerate(moving.tolist())
    ]
    labels = [f"{place:g}<br>{total} words" for place, total in zip(tags_by_place, totals, strict=True)]
    across = {"tickvals": list(tags_by_place), "ticktext": labels, "showgrid": False, "zeroline": False}
    title = "The tags that shift most, with 95% intervals: where those overlap, it may be chance"
    return _figure(title, traces, xaxis=across, yaxis={"tickformat": ".0%", "gridcolor": GRID_COLOUR}, height=300)


def word_figure(names: Sequence[str], words: Sequence[str], odds: NDArray) -> go.Figure:
    """Figure 3. Each style is a corner, and pulls a word as hard as it uses it. `odds` is (styles, V)."""
    angles = np.pi / 2 + 2 * np.pi * np.arange(len(names)) / len(names) + (len(names) == 2) * np.pi / 2
    corners = np.stack([np.cos(angles), np.sin(angles)], 1)
    common = [word for word in np.argsort(-odds.max(0))[:PLOTTED_WORDS] if odds[:, word].any()]
    shares = (odds[:, common] / odds[:, common].sum(0)).T  # (words, styles)
    points = shares @ corners
    if len(names) == 2:  # a line would hide its words, so they are spread out by frequency
        points[:, 1] = np.linspace(0.8, -0.8, len(points))
    x, y = corners[[*range(len(names)), 0]].T.tolist()
    traces = [
        go.Scatter(x=x, y=y, mode="lines", line={"color": "grey", "width": 1}, hoverinfo="skip", showlegend=False)
    ]
    named: list[NDArray] = []
    for style, (name, colour) in enumerate(zip(names, cycle(STYLE_COLOURS))):
        own = [word for word in np.argsort(-shares[:, style]) if shares[word].argmax() == style]
        labels = dict.fromkeys(own, "")
        for word in own[:TYPICAL_WORDS]:  # as many of the most typical as there is room for
            if all((abs(points[word] - other) > (0.17, 0.07)).any() for other in named):
                named.append(points[word])
                labels[word] = _plain(words[common[word]])
        hover = [f"{_plain(words[common[word]])}: {shares[word, style]:.0%} {_plain(name)}" for word in own]
        x, y = points[own].T.tolist()
        look = {
            "mode": "markers+text",
            "textposition": "top center",
            "marker": {"color": colour, "size": 5, "opacity": 0.7},
        }
        traces.append(
            go.Scatter(
                x=x, y=y, text=list(labels.values()), hovertext=hover, hoverinfo="text", showlegend=False, **look
            )
        )
    notes = [
        {"x": 1.13 * x, "y": 1.13 * y, "text": f"<b>{_plain(name)}</b>", "showarrow": False}
        for name, (x, y) in zip(names, corners.tolist(), strict=True)
    ]
    hidden, margin = {"visible": False}, {"l": 10, "r": 10, "t": 40, "b": 10}
    title = "The model's commonest words, each drawn towards the styles that use it"
    return _figure(title, traces, xaxis=hidden, yaxis=hidden, annotations=notes, height=480, margin=margin)


def personality_figure(names: Sequence[str], gammas: NDArray, mix: Sequence[float]) -> go.Figure:
    """Figure 14."""
    labels = [f"γ{number}" for number in range(1, len(mix) + 1)]
    traces = _styles_beside_mix(labels, names, gammas, "this mix", np.array(mix))
    axis = {"hoverformat": ".2f", "gridcolor": GRID_COLOUR, "zerolinecolor": GRID_COLOUR}
    return _figure("Personality weights", traces, yaxis=axis, xaxis={"showgrid": False})


def map_figure(
    atlas: Atlas | None,
    texts: Sequence[str] = (),
    points: NDArray | None = None,
    note: str = "",
    own: tuple[str, NDArray] | None = None,
) -> go.Figure:
    """Figures 3 and 13: corpus texts by style, and the new texts among them."""
    traces = []
    for label, (style, colour) in enumerate(zip(atlas.styles if atlas else [], cycle(STYLE_COLOURS))):
        x, y = atlas.points[atlas.labels == label].astype(float).round(2).T.tolist()  # type: ignore[union-attr]
        marker = {"color": colour, "size": 4, "opacity": 0.55}
        traces.append(go.Scatter(x=x, y=y, name=_plain(style), mode="markers", marker=marker, hoverinfo="skip"))
    if own:
        x, y = own[1].T.tolist()
        marker = {"color": STYLE_COLOURS[len(traces) % len(STYLE_COLOURS)], "size": 8, "symbol": "x"}
        traces.append(go.Scatter(x=x, y=y, name=_plain(own[0]), mode="markers", marker=marker, hoverinfo="skip"))
    if points is not None:
        x, y = points.T.tolist()
        marker = {"color": GENERATED_COLOUR, "symbol": "diamond", "size": 13, "line": {"color": "white", "width": 1.5}}
        hover = {"hovertext": [_plain(text) for text in texts], "hoverinfo": "text"}
        traces.append(go.Scatter(x=x, y=y, name="new texts", mode="markers", marker=marker, **hover))
    place = {"xref": "paper", "yref": "paper", "x": 0.5, "y": 0, "yanchor": "bottom", "showarrow": False}
    hidden = {"visible": False}
    notes = [{"text": _plain(note), **place}] if note else []
    return _figure("Map of sentence embeddings (UMAP)", traces, xaxis=hidden, yaxis=hidden, annotations=notes)
