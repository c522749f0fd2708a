"""Each view, in a real browser."""

import csv
import json
import re
import threading
from dataclasses import replace

import pytest
from PIL import Image
from playwright.sync_api import expect

from core import Request
from core.config import FULL_STEPS, QUICK_STEPS
from core.own_style import OwnStyle
from demo.tabs.sentence import EXAMPLE
from demo.tabs.sweep import PLACES
from demo.tabs.tour import BASE

MARKUP = "</script><img src=x onerror=alert(1)>"


def press(page, name, tab=None):
    if tab:
        page.get_by_role("tab", name=tab).click()
    page.get_by_role("button", name=name, exact=True).click()


def expect_texts(page, *samples):
    expect(page.locator(".sample")).to_have_text([sample.text for sample in samples])


def test_the_tour_sets_the_controls_and_runs_the_model(page, reviews):
    def written(**changes):
        return next(reviews.stream(replace(BASE, **changes)))

    press(page, "1. Noise to text")
    expect_texts(page, written())
    press(page, "2. Syntax first")
    expect_texts(page, written(t1=0.5, t2=0.5))
    expect(page.get_by_label("range slider for t1")).to_have_value("0.5")
    expect(page.locator("#tour-note")).to_contain_text("staircase")
    picture = page.locator(".map .picture").first
    picture.click(position={"x": 9, "y": picture.bounding_box()["height"] / 4})
    expect(page.locator(".counter")).to_have_text("step 6 / 24")
    press(page, "3. Overlap")
    expect_texts(page, written(t1=0.5, t2=0.5), written(steps=24))
    press(page, "4. Easy-first")
    expect_texts(page, written(easy_first=0, steps=24), written(easy_first=1, steps=24))
    expect(page.locator(".map")).to_have_count(2)
    press(page, "5. Shared personalities")
    expect(page.locator(".attention canvas")).to_have_count(2)
    assert page.locator(".attention canvas").evaluate_all("all => all.map(each => each.width)") == [24, 8]
    press(page, "6. Unseen styles")
    expect_texts(page, *(written(style=mix, steps=24) for mix in ({"positive": 0.5, "negative": 0.5}, {"negative": 2})))


def test_steps_can_be_typed_and_left_empty_again(page, reviews):
    page.get_by_role("button", name="Sampling").click()
    for typed, steps in (("30", 30), ("", None)):
        page.get_by_label("Steps", exact=True).fill(typed)
        page.keyboard.press("Enter")
        expect_texts(page, *reviews.generate(steps=steps))


def test_a_comparison_marks_the_words_that_differ(page, reviews):
    press(page, "Compare", tab="Compare")
    (first,) = reviews.generate(n=1, steps=24)
    (second,) = reviews.generate(n=1, style="negative", length=len(first.words), steps=24)
    expect_texts(page, first, second)
    differing = [b for a, b in zip(first.words, second.words, strict=True) if a.lower() != b.lower()]
    expect(page.locator(".stage").nth(1).locator(".word.differs")).to_have_text(differing)


def test_a_branch_is_made_and_attention_opened_by_keyboard(page, reviews):
    page.locator(".player").focus()
    for key in ("Home", *["ArrowRight"] * 5):
        page.keyboard.press(key)
    page.get_by_role("button", name="Branch from here").press("Space")
    page.get_by_label("Position").select_option("1")
    page.get_by_label("New word").press_sequentially("two words")
    page.keyboard.press("Enter")
    expect(page.locator("#message")).to_contain_text("Give one word")
    page.get_by_label("New word").fill("soup")
    page.keyboard.press("Enter")
    original = reviews.trace(Request())[0]
    expect_texts(page, original.sample, reviews.branch(original, step=5, position=1, word="soup").sample)
    page.get_by_label("Denoising step", exact=True).fill("5")
    expect(page.locator(".differs")).to_have_count(0)
    page.get_by_role("button", name="Attention", exact=True).press("Enter")
    expect(page.locator(".attention .down")).to_contain_text("soup")
    expect(page.locator(".counter")).to_have_text(f"step 5 / {QUICK_STEPS}")


def test_ones_own_sentence_is_rewritten_noised_and_borrowed_from(page, reviews):
    press(page, "Rewrite it", tab="Your sentence")
    expect_texts(page, *reviews.generate(source=EXAMPLE))
    press(page, "Turn it into noise")
    tagged = reviews.tag(EXAMPLE)
    expect(page.locator(".cell .word")).to_have_text(tagged.words)
    page.get_by_label("Denoising step", exact=True).fill("24")
    expect(page.locator(".cell .word")).to_have_text(["···"] * len(tagged.words))
    press(page, "Use this sentence's structure")
    expect(page.get_by_label("POS pattern")).to_have_value(" ".join(tagged.tags))
    expect_texts(page, *reviews.generate(pos=tagged.tags))


def test_a_cancelled_sweep_stops_and_words_are_plotted(page, served, monkeypatch):
    trace, requests, cancelled = served["reviews"].trace, [], threading.Event()

    def second_waits(request):
        requests.append(request)
        if len(requests) > 1:
            cancelled.wait(60)
        return trace(request)

    monkeypatch.setattr(served["reviews"], "trace", second_waits)
    press(page, "Sweep", tab="Sweep")
    expect(page.locator("#sweep-texts caption")).to_contain_text("1 of 7 places done")
    with page.expect_request(re.compile("/cancel")):
        press(page, "Cancel")
    page.get_by_role("tab", name="Words").click()
    expect(page.locator("#words-plot .textpoint text").first).to_be_attached()
    cancelled.set()
    press(page, "Compare", tab="Compare")
    expect(page.locator(".stage")).to_have_count(2)
    assert sum(request.gamma is not None for request in requests) <= 2


def test_a_sweep_shows_its_texts_and_intervals(page, reviews):
    press(page, "Sweep", tab="Sweep")
    expect(page.locator("#sweep-texts tr")).to_have_count(len(PLACES))
    expected = reviews.generate(gamma=reviews.gammas[0].tolist(), n=8, length=14)[:2]
    expect(page.locator("#sweep-texts tr").nth(1).locator("td")).to_have_text([each.text for each in expected])
    expect(page.locator("#sweep-plot .errorbar")).to_have_count(4 * len(PLACES))


@pytest.fixture
def typed(page, reviews):
    """The page after a request with awkward text in it, and that request's samples."""
    template = f"=1+1 {MARKUP} _ _"
    page.get_by_role("button", name="Length, parts of speech").click()
    page.get_by_label("range slider for negative").fill("0.5")
    page.get_by_label("Template").fill(template)
    page.get_by_label("Template").press("Enter")
    samples = reviews.generate(template=template, style={"positive": 1, "negative": 0.5})
    expect_texts(page, *samples)
    return samples


def test_every_export_holds_the_texts_as_text(page, typed, tmp_path):
    def saved(label):
        with page.expect_download() as download:
            press(page, label, tab="Export")
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    for _ in range(2):  # the same file again
        rows = list(csv.DictReader(saved("Texts as CSV").open(encoding="utf-8-sig")))
    assert [row["text"] for row in rows] == ["'" + sample.text for sample in typed]
    records = [json.loads(line) for line in saved("Texts as JSONL").read_text().splitlines()]
    assert [(each["text"], each["settings"]["style"]["negative"]) for each in records] == [
        (each.text, 0.5) for each in typed
    ]
    assert Image.open(saved("Chosen text as GIF")).n_frames == FULL_STEPS + 1
    playback = saved("Playback as HTML")

    press(page, "Link and code")
    expect(page.locator("#link textarea")).to_have_value(re.compile("^http"))
    page.goto(page.locator("#link textarea").input_value())
    expect_texts(page, *typed)
    expect(page.get_by_label("range slider for negative")).to_have_value("0.5")

    page.goto("about:blank")  # or the app's scripts would run on beside the file's
    page.set_content(playback.read_text())
    expect_texts(page, *typed)
    press(page, "Whole trajectory")
    expect(page.locator(".map canvas")).to_have_count(2)
    expect(page.locator("img")).to_have_count(0)


def test_it_fits_a_phone_and_refuses_a_link_past_the_limits(page, address):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto(address + '?settings={"n": 5000}')
    expect(page.locator("#message")).to_contain_text("from 1 to 64")
    expect(page.locator("#terms")).to_contain_text("research and teaching only")
    press(page, "Whole trajectory")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_ones_own_style_is_fitted_saved_opened_again_and_private(page, address, reviews, complaints, tmp_path):
    def choose(button, path):
        with page.expect_file_chooser() as chooser:
            press(page, button, tab="Your style")
        chooser.value.set_files(path)

    (text_file := tmp_path / "mine.txt").write_text("\r\n".join(complaints), encoding="utf-8-sig")
    choose("Open a text file", text_file)
    expect(page.get_by_label("Your sentences")).to_have_value("\n".join(complaints))
    page.get_by_role("textbox", name="Name").fill("<b>cross</b>")
    press(page, "Fit a style")
    expect(page.locator("#fit-report")).to_contain_text("<b>cross</b> beats no style")
    expect(page.locator("#gamma-plot .bars")).to_have_count(4)
    with page.expect_download() as download:
        press(page, "Save the style")
    download.value.save_as(saved := tmp_path / "style.json")
    samples = reviews.generate(gamma=[round(weight, 4) for weight in OwnStyle.load(saved).gamma], length="5-5")
    expect_texts(page, *samples)

    page.goto(address)
    expect_texts(page, *reviews.generate())
    expect(page.locator("#gamma-plot .bars")).to_have_count(3)
    choose("Open a saved style", saved)
    expect_texts(page, *samples)
    expect(page.get_by_label("range slider for <b>cross</b>")).to_have_value("1")


def test_e2e_barts_page_sets_the_decoder_beside_rounding_and_takes_a_tree(page, served):
    model = served["e2e-bart"].model
    page.get_by_role("link", name="e2e-bart").click()
    traces = model.trace(Request())
    expect(page.locator(".sample")).to_have_text([each.sample.text for each in traces], timeout=120_000)
    decoded = [each for each in traces if each.sample is not each.rounded]  # where the decoder runs on, rounding stands
    assert len(decoded) > len(traces) / 2
    expect(page.locator(".rounded")).to_have_text([f"By rounding: {each.rounded.text}" for each in decoded])
    page.get_by_role("textbox", name="Tree").fill("(S (NP _ _) (VP _")
    press(page, "Generate")
    expect(page.locator("#message")).to_contain_text("(S (NP _ _) >>>(VP _")
    press(page, "Japanese food by the river")
    expect_texts(page, *model.generate(content="food: Japanese; area: riverside"))
