"""Load the models and serve the app."""

import argparse
import os
import signal
from collections.abc import Sequence
from typing import Any

import gradio as gr

from core.errors import exit_on_bad_input
from core.hardware import keep_freed_memory
from core.loading import DEFAULT_MODEL, shipped_models
from core.options import add_device_option
from demo.page import build_app
from demo.player import ASSETS
from demo.served import load_models

QUEUE_SIZE = 128
CONCURRENT_REQUESTS = 2  # the second keeps the cores busy while the first one's longest text finishes
OPEN_PAGES = 1000  # whose last scene is kept, for branching and export


def serve(page: gr.Blocks, **options: Any) -> str:
    """Returns the address. Gradio itself reads GRADIO_SERVER_NAME and GRADIO_SERVER_PORT, and defaults to localhost."""
    # Gradio otherwise summarises every earlier request after each new one, for a monitoring page that is switched off.
    os.environ.setdefault("GRADIO_ANALYTICS_MAX_EVENTS", str(2 * QUEUE_SIZE))
    os.environ.setdefault("GRADIO_ANALYTICS_CACHE_FREQUENCY", str(10**9))
    system_fonts = ["system-ui", "-apple-system", "Segoe UI", "sans-serif"]  # nothing to fetch, so it works offline
    theme = gr.themes.Base(primary_hue="blue", neutral_hue="slate", spacing_size="sm", font=system_fonts)
    _, address, _ = page.queue(max_size=QUEUE_SIZE, default_concurrency_limit=CONCURRENT_REQUESTS).launch(
        theme=theme,
        css_paths=[ASSETS / "page.css", ASSETS / "player.css"],
        footer_links=["api", "settings"],
        max_file_size=1024,  # nothing is uploaded, but Gradio's upload route is always there
        state_session_capacity=OPEN_PAGES,
        run_history=False,
        enable_monitoring=False,
        ssr_mode=False,
        **options,
    )
    return address


def default_models() -> list[str]:
    return sorted(shipped_models(), key=lambda name: name != DEFAULT_MODEL)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Serve Syntax Diffusion Lab.")
    about = "A shipped name, a folder or a Hub id. Repeat to serve several. (all the shipped ones)"
    parser.add_argument("--model", action="append", help=about)
    add_device_option(parser)
    parser.add_argument("--open", action="store_true", help="Also open the page in a browser.")
    options = parser.parse_args(arguments)
    keep_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # `kill` shuts down as cleanly as Ctrl-C
    with exit_on_bad_input():
        serve(build_app(load_models(options.model or default_models(), options.device)), inbrowser=options.open)
