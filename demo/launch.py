"""Load a model and serve the app."""

import argparse
import signal
from collections.abc import Sequence
from typing import Any

import gradio as gr

from core.atlas import Atlas
from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.loading import load, locate
from core.options import add_model_options
from demo.page import build_page
from demo.player import ASSETS

QUEUE_SIZE = 128


def serve(page: gr.Blocks, **options: Any) -> str:
    """Returns the address. Gradio itself reads GRADIO_SERVER_NAME and GRADIO_SERVER_PORT, and defaults to localhost."""
    system_fonts = ["system-ui", "-apple-system", "Segoe UI", "sans-serif"]  # nothing to fetch, so it works offline
    theme = gr.themes.Base(primary_hue="blue", neutral_hue="slate", spacing_size="sm", font=system_fonts)
    _, address, _ = page.queue(max_size=QUEUE_SIZE, default_concurrency_limit=1).launch(
        theme=theme,
        css_paths=[ASSETS / "page.css", ASSETS / "player.css"],
        footer_links=["api", "settings"],
        max_file_size=1024,  # nothing is uploaded, but Gradio's upload route is always there
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
    return address


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python app.py", description="Serve Syntax Diffusion Lab.")
    add_model_options(parser)
    parser.add_argument("--open", action="store_true", help="Also open the page in a browser.")
    options = parser.parse_args(arguments)
    keep_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` shuts down as cleanly as Ctrl-C
    with exit_on_bad_input():
        folder = locate(options.model)
        serve(build_page(load(folder, device=options.device), Atlas.load(folder)), inbrowser=options.open)
