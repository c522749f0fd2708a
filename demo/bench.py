"""Time the app from a cold start, in a real browser: python -m demo.bench"""

import os
import socket
import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import psutil
from playwright.sync_api import Page

from demo.browser import chromium

CLICKS, SAMPLES, LENGTH = 7, 8, 24
START_TIMEOUT_SECONDS = 120
VIEWS = (  # a tab, a button on it, and what that changes
    ("Compare", "Compare", ".samples"),
    ("Your sentence", "Rewrite it", ".samples"),
    ("Your sentence", "Turn it into noise", ".samples"),
    ("Tour", "3. Overlap", ".samples"),
    ("Tour", "5. Shared personalities", ".samples"),
    ("Export", "Link and code", "#views"),
    ("Sweep", "Sweep", "#sweep-texts table"),  # to its first place; it then shows its progress
)
FILES = ("Texts as CSV", "Texts as JSONL", "Playback as HTML", "Chosen text as GIF")
# Resolves once the result has changed and the browser has drawn a frame.
_TIME_A_CLICK = """async (button, result) => {
    const first = () => document.querySelector(result)?.textContent;
    const before = first(), started = performance.now();
    button.click();
    do await new Promise(requestAnimationFrame); while (first() === before && performance.now() - started < 30000);
    if (first() === before) throw Error(`${result} did not change`);
    return (performance.now() - started) / 1000;
}"""


def seconds_to_serve(address: str) -> float:
    started = time.perf_counter()
    while (elapsed := time.perf_counter() - started) < START_TIMEOUT_SECONDS:
        with suppress(OSError), urllib.request.urlopen(address):
            return elapsed
        time.sleep(0.05)
    raise SystemExit("error: the app did not start.")


def click_seconds(page: Page) -> list[float]:
    """The first clicks compete with the page's plots, as a user's would."""
    for section in ("Length, parts of speech", "Sampling"):
        page.get_by_role("button", name=section).click()
    page.get_by_label("range slider for Samples").fill(str(SAMPLES))
    page.get_by_role("textbox", name="Length").fill(str(LENGTH))
    times = []
    for _ in range(CLICKS):
        times.append(page.get_by_role("button", name="New seed").evaluate(_TIME_A_CLICK, ".samples"))
        page.wait_for_timeout(2000)
    return times


@contextmanager
def running_app(arguments: Sequence[str]) -> Iterator[tuple[str, subprocess.Popen[bytes], float]]:
    """Its address, its process, and the seconds until it served its page."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"http://127.0.0.1:{port}"
    environment = os.environ | {"GRADIO_SERVER_NAME": "127.0.0.1", "GRADIO_SERVER_PORT": str(port)}
    with subprocess.Popen(
        [sys.executable, "-m", "demo", *arguments], env=environment, stdout=subprocess.DEVNULL
    ) as app:
        try:
            yield address, app, seconds_to_serve(address)
        finally:
            app.terminate()


def view_seconds(page: Page) -> dict[str, float]:
    """From a click to its result on the screen."""
    page.get_by_role("button", name="Branch from here").click()
    page.get_by_label("Denoising step", exact=True).fill("5")
    page.get_by_label("New word").fill("soup")
    times = {"Branch": page.get_by_role("button", name="Denoise on").evaluate(_TIME_A_CLICK, ".samples")}
    times["Words"] = page.get_by_role("tab", name="Words").evaluate(_TIME_A_CLICK, "#words-plot .textpoint")
    page.get_by_role("tab", name="Export").click()
    for button in FILES:
        started = time.perf_counter()
        with page.expect_download():
            page.get_by_role("button", name=button).click()
        times[button] = time.perf_counter() - started
    for tab, button, result in VIEWS:
        page.get_by_role("tab", name=tab).click()
        times[button] = page.get_by_role("button", name=button, exact=True).evaluate(_TIME_A_CLICK, result)
        page.wait_for_timeout(1000)
    return times


def main() -> None:
    with running_app(sys.argv[1:]) as (address, app, start_seconds), chromium() as browser:
        print(f"page served after {start_seconds:.1f} s")
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.goto(address)
        times = click_seconds(page)
        for name, seconds in view_seconds(page).items():
            print(f"{name}: {seconds:.2f} s")
        own = psutil.Process(app.pid)
        print(f"memory: {sum(each.memory_info().rss for each in [own, *own.children()]) / 1e6:.0f} MB")
    each = ", ".join(f"{seconds:.2f}" for seconds in times)
    print(f"click to {SAMPLES} texts of {LENGTH} words with playback: median {statistics.median(times):.2f} s ({each})")


if __name__ == "__main__":
    main()
