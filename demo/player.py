"""The playback component, in the app and as a page of its own."""

from pathlib import Path

import gradio as gr

ASSETS = Path(__file__).parent / "assets"
SCRIPTS = ("frames.js", "stage.js", "trajectory.js", "attention.js", "player.js")  # the last one starts it


def asset(*names: str) -> str:
    return "\n".join((ASSETS / name).read_text(encoding="utf-8") for name in names)


def player_component(data: str = "null") -> gr.HTML:
    template, script = asset("player.html"), asset(*SCRIPTS)
    return gr.HTML(data, html_template=template, js_on_load=script, apply_default_css=False, elem_id="player")


def standalone_page(data: str) -> str:
    """It needs no server, so it offers no branching."""
    inert = data.replace("<", "\\u003c")  # no text can then close the script element
    return f"""<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Denoising playback</title>
<style>{asset("standalone.css", "player.css")}</style>
<main>{asset("player.html")}</main>
<script type="application/json" id="data">{inert}</script>
<script>
const element = document.querySelector("main"), props = {{ value: document.getElementById("data").textContent }};
const watch = () => {{}}, trigger = null;
{asset(*SCRIPTS)}
</script></html>
"""
