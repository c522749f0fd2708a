"""Take away what the player shows. Files go straight to the browser, so the server keeps no copy for others to find."""

from collections.abc import Callable
from functools import partial
from typing import Any

import gradio as gr

from core import InputError
from core.request import Bounds
from demo import exports, files
from demo.gif import as_gif
from demo.player import standalone_page
from demo.scene import Scene, player_data
from demo.stage import Stage, Values, alert

_READ_CHOICE = "(scene) => [scene, +document.querySelector('.player').dataset.chosen]"


def lay_out(stage: Stage) -> None:
    def gif(scene: Scene) -> bytes:
        lane = scene.lanes[scene.chosen]
        return as_gif(lane.trajectory, stage.everything[lane.model].model.vocabulary)

    makers: dict[str, tuple[str, Callable[[Scene], bytes]]] = {
        "Texts as CSV": ("texts.csv", exports.as_csv),
        "Texts as JSONL": ("texts.jsonl", exports.as_jsonl),
        "Playback as HTML": (
            "playback.html",
            lambda scene: standalone_page(player_data(scene, stage.everything)).encode(),
        ),
        "Chosen text as GIF": ("playback.gif", gif),
    }
    with gr.Tab("Export"):
        with gr.Row(elem_classes="chips"):
            buttons = {label: gr.Button(label, size="sm", scale=0, min_width=0) for label in [*makers, "Link and code"]}
        with gr.Row(visible=False, elem_classes="view") as shared:
            box = partial(gr.Textbox, interactive=False, lines=3, max_lines=3, buttons=["copy"])
            link, python, command = box(label="Link", elem_id="link"), box(label="Python"), box(label="Command line")
        chosen, file = gr.Number(0, visible=False), gr.Textbox(visible=False)

    def current(scene: Scene | None) -> Scene:
        if scene is None:
            raise InputError("There is nothing to export yet. Generate first.")
        return scene

    def download(name: str, make: Callable[[Scene], bytes], scene: Scene | None, number: Any) -> tuple[str, str]:
        try:
            Bounds(0, len(current(scene).lanes) - 1, whole=True).check("The text's number", number)
            return "", files.to_save(name, make(current(scene)._replace(chosen=number)))
        except InputError as error:
            return alert(error), ""

    def share(scene: Scene | None) -> Values:
        try:
            scene = current(scene)
            texts = {
                link: exports.as_query(scene),
                python: exports.as_python(scene),
                command: exports.as_commands(scene),
            }
        except InputError as error:
            return {stage.message: alert(error), shared: gr.Row(visible=False)}
        return texts | {stage.message: "", shared: gr.Row(visible=True)}

    private = {"api_visibility": "private", "show_progress": "hidden"}
    for label, maker in makers.items():
        made = buttons[label].click(
            partial(download, *maker),
            [stage.scene, chosen],
            [stage.message, file],
            js=_READ_CHOICE,
            concurrency_id="export",
            **private,
        )
        made.success(None, file, js=files.SAVE, **private)
    buttons["Link and code"].click(
        share, stage.scene, [stage.message, shared, link, python, command], **private
    ).success(None, link, link, js="(query) => new URL(query, location.href).href", **private)
