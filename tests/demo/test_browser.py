import re

import pytest
from playwright.sync_api import expect

from core import TAGS, Request
from core.config import FULL_STEPS


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_texts(page, samples):
    expect(page.locator(".sample")).to_have_text([sample.text for sample in samples])


def test_slide_generate_scrub_and_see_the_plots(page, reviews):
    expect_texts(page, reviews.generate())
    assert page.locator("#bench").evaluate("node => node.getBoundingClientRect().bottom") <= 768

    page.get_by_label("range slider for negative").fill("0.5")
    button(page, "Generate").click()
    request = Request(style={"positive": 1, "negative": 0.5})
    traces = reviews.trace(request)
    expect_texts(page, [trace.sample for trace in traces])

    for plot in ("pos", "gamma"):
        expect(page.locator(f"#{plot}-plot .bars")).to_have_count(3)
    new_points = page.locator("#map-plot .scatterlayer .trace").nth(3).locator(".point")
    expect(new_points).to_have_count(request.n, timeout=300_000)  # the first run downloads the encoder
    mix = page.locator("#gamma-plot .js-plotly-plot").evaluate("plot => plot.data.at(-1).y")
    assert mix == pytest.approx(reviews.gamma(request))

    calls = []
    page.on("request", lambda call: "gradio_api" in call.url and calls.append(call.url))
    page.locator(".sample").nth(1).click()
    page.get_by_label("Denoising step", exact=True).fill("10")
    expect(page.locator(".cell .tag")).to_have_text([TAGS[i] for i in traces[1].tags.ids[9, :, 0]])
    shown = [word.lower() for word in page.locator(".cell .word").all_text_contents()]
    assert shown == [reviews.vocabulary.words[i] for i in traces[1].words.ids[9, :, 0]]
    page.locator(".cell").nth(2).hover()
    rivals = [word.lower() for word in page.locator(".candidates .words span:first-child").all_text_contents()]
    assert rivals == [reviews.vocabulary.words[i] for i in traces[1].words.ids[9, 2]]
    assert calls == []


def test_the_keyboard_plays_a_cascade_through_its_phases(page, reviews):
    button(page, "Cascade").click()
    samples = reviews.generate(t1=0.5, t2=0.5)
    expect_texts(page, samples)
    expect(page.locator("#phases figcaption span").nth(1)).to_have_css("flex-grow", "0")
    page.locator(".player").focus()
    for key in ("Home", "ArrowRight", "ArrowRight", "ArrowDown"):
        page.keyboard.press(key)
    expect(page.locator(".counter")).to_have_text(f"step 2 / {FULL_STEPS}")
    expect(page.locator(".phase")).to_have_text("Phase 1: syntax alone")
    assert set(page.locator(".cell .word").all_text_contents()) == {"···"}
    page.keyboard.press("Space")
    expect(page.locator(".phase")).to_have_text("Finished")
    expect(page.locator(".cell .word")).to_have_text(samples[1].words)


def test_gamma_follows_the_styles_until_it_is_moved(page, reviews):
    page.get_by_role("button", name="Raw personality weights").click()
    button(page, "negative ×2").click()
    expect_texts(page, reviews.generate(style={"negative": 2}))
    gamma = [round(value, 2) for value in reviews.gamma(Request(style={"negative": 2}))]
    page.get_by_label("range slider for γ1").fill("1.5")
    expect(page.get_by_label("Use these in place")).to_be_checked()
    button(page, "Generate").click()
    expect_texts(page, reviews.generate(gamma=[1.5, *gamma[1:]]))


def test_choosing_a_solver_generates_with_it(page, reviews):
    page.get_by_role("button", name="Sampling").click()
    page.get_by_label("ddim").click()
    expect_texts(page, reviews.generate(solver="ddim"))


def test_each_model_has_a_page_with_the_controls_that_apply_to_it(page, served):
    _, cascade, text_only, _ = served
    page.get_by_role("link", name=cascade).click()
    expect_texts(page, served[cascade].model.generate())
    expect(page.get_by_label("range slider for neutral")).to_have_count(0)
    page.get_by_label("range slider for t1 = t2").fill("0.25")
    button(page, "Generate").click()
    expect_texts(page, served[cascade].model.generate(t1=0.25, t2=0.25))
    expect(page.locator("#phases .phases")).to_have_attribute("style", re.compile(r"--t2: ?0\.25"))
    expect(page.locator("#pos-plot .bars")).to_have_count(2)

    page.get_by_role("link", name=text_only).click()
    page.get_by_role("button", name="Length, parts of speech").click()
    page.get_by_label("Keywords").fill("soup cold")
    page.get_by_label("Keywords").press("Enter")
    expect_texts(page, served[text_only].model.generate(keywords="soup cold"))
    expect(page.get_by_label("POS pattern")).to_have_count(0)
    expect(page.locator("#phases")).to_have_count(0)


def test_examples_work_and_bad_input_and_markup_stay_text(page, reviews):
    page.get_by_role("button", name="Length, parts of speech").click()
    expect(page.get_by_placeholder("the pizza was _ but _ _ _")).to_be_visible()
    button(page, "12 words").click()
    expect_texts(page, reviews.generate(length=12))

    markup = "<img src=x onerror=alert(1)>"
    page.get_by_label("POS pattern").fill(markup)
    button(page, "Generate").click()
    expect(page.locator("#message")).to_contain_text("Unknown tag '<img'")
    expect(page.get_by_label("POS pattern")).to_have_value(markup)
    expect_texts(page, reviews.generate(length=12))

    button(page, "No constraint").click()
    expect(page.locator("#message p")).to_have_count(0)
    page.get_by_label("Template").fill(markup + " ${1+1} {{x}} _")
    page.get_by_label("Template").press("Enter")
    expect(page.locator(".sample").first).to_contain_text(markup + " ${1+1} {{x}}")
    expect(page.locator("#result img")).to_have_count(0)
