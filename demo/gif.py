"""A trajectory as an animated GIF, for slides: python -m demo.gif OUT.gif [the flags of python -m core]"""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from core import TAGS, Trajectory
from core.__main__ import model_from, request_from, request_parser
from core.errors import exit_on_bad_input
from core.vocabulary import Vocabulary

WIDTH, MARGIN, GAP, HEADER, TAG_HEIGHT, WORD_HEIGHT = 960, 20, 6, 44, 22, 38
INKS = (230, 140, 0), (37, 99, 235)  # the player's, for tags and for words
PLAY_MILLISECONDS, LAST_MILLISECONDS = 5000, 3000


def _blend(ink: tuple[int, ...], share: float) -> tuple[int, ...]:
    return tuple(round(255 + (part - 255) * share) for part in ink)


def as_gif(trajectory: Trajectory, vocabulary: Vocabulary) -> bytes:
    fonts = {size: ImageFont.load_default(size) for size in range(8, 25)}
    finals, steps = (trajectory.rounded.tags, trajectory.rounded.words), trajectory.schedule.steps
    names, streams = (TAGS, [entry.common for entry in vocabulary.entries]), (trajectory.tags, trajectory.words)
    boxes, left, top = [], MARGIN, HEADER
    for word in finals[1]:
        width = min(max(int(fonts[24].getlength(word)) + 20, 68), WIDTH - 2 * MARGIN)
        if left + width > WIDTH - MARGIN:
            left, top = MARGIN, top + TAG_HEIGHT + WORD_HEIGHT + 2 * GAP
        boxes.append((left, top, width))
        left += width + GAP

    def guess(stream: int, position: int, step: int) -> tuple[str, float]:
        ids, odds = (part[:, position, 0] for part in streams[stream])
        edits = trajectory.origin.edits if trajectory.origin else ()
        edited = any(each.position == position and each.step < step and (each.tag, each.word)[stream] for each in edits)
        if edited or (trajectory.held_tags, trajectory.held_words)[stream][position]:
            return finals[stream][position], 1.0
        if step == 0 or trajectory.schedule.clocks(step)[stream] == 1:
            return "...", 0.0
        return finals[stream][position] if ids[step - 1] == ids[-1] else names[stream][ids[step - 1]], odds[step - 1]

    frames = []
    for number, step in enumerate(range(steps + 1) if trajectory.origin else range(steps, -1, -1)):
        frames.append(Image.new("RGB", (WIDTH, top + TAG_HEIGHT + WORD_HEIGHT + MARGIN), "white"))
        draw = ImageDraw.Draw(frames[-1])
        draw.text((MARGIN, 12), f"step {number} / {steps}", "#526077", fonts[16])
        draw.rectangle((140, 19, 140 + (WIDTH - 140 - MARGIN) * number / steps, 24), INKS[1])
        for position, (left, y, width) in enumerate(boxes):
            for stream, (offset, height, size) in enumerate(((0, TAG_HEIGHT, 13), (TAG_HEIGHT, WORD_HEIGHT, 24))):
                name, odds = guess(stream, position, step)
                font = fonts[max(8, min(size, int(size * (width - 6) / max(fonts[size].getlength(name), 1))))]
                draw.rectangle(
                    (left, y + offset, left + width, y + offset + height), _blend(INKS[stream], 0.04 + 0.3 * odds)
                )
                draw.text(
                    (left + width / 2, y + offset + height / 2),
                    name,
                    _blend((15, 23, 42), 0.45 + 0.55 * odds),
                    font,
                    "mm",
                )
    file, durations = io.BytesIO(), [max(PLAY_MILLISECONDS // steps, 20)] * steps + [LAST_MILLISECONDS]
    first, *rest = (frame.quantize(128) for frame in frames)
    first.save(file, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return file.getvalue()


def main(arguments: Sequence[str] | None = None) -> None:
    parser = request_parser("python -m demo.gif", "Record the denoising of one text.")
    parser.add_argument("out", type=Path, help="The GIF to write.")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        model = model_from(options)
        recording = as_gif(model.trace(replace(request_from(options), n=1))[0], model.vocabulary)
        with options.out.open("xb") as file:
            file.write(recording)


if __name__ == "__main__":
    main()
