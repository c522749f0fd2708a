"""A scene as files, as code, and as a link."""

import csv
import io
import json
import shlex
from collections.abc import Mapping
from dataclasses import asdict, fields
from typing import Any
from urllib.parse import urlencode

from core import InputError, Request
from core.errors import shown
from core.options import CONSTRAINT_HELP
from core.results import Origin
from demo.scene import Lane, Scene

LINK_PARAMETER = "settings"
MAX_LINK_CHARACTERS = 20_000
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def settings_of(request: Request) -> dict[str, Any]:
    """All that was given. Defaults are spelled out too, since another release may have others."""
    settings = {field.name: getattr(request, field.name) for field in fields(request)}
    if isinstance(request.style, Mapping):
        settings["style"] = {name: weight for name, weight in request.style.items() if weight} or request.style
    unused = () if request.source else ("strength", "keep_syntax")
    return {name: value for name, value in settings.items() if value not in (None, "", ()) and name not in unused}


def _record(lane: Lane) -> dict[str, Any]:
    origin = lane.trajectory.origin
    return asdict(lane.trajectory.sample) | {
        "model": lane.model,
        "number": origin and origin.number,
        "settings": settings_of(origin.request) if origin else {},
        "edits": [edit._asdict() for edit in origin.edits] if origin else [],
    }


def as_jsonl(scene: Scene) -> bytes:
    return "".join(json.dumps(_record(lane), ensure_ascii=False) + "\n" for lane in scene.lanes).encode()


def as_csv(scene: Scene) -> bytes:
    """A leading apostrophe keeps a spreadsheet from running a text as a formula."""
    rows = []
    for record in map(_record, scene.lanes):
        record |= {name: " ".join(record[name]) for name in ("words", "tags")}
        record |= {name: json.dumps(record[name], ensure_ascii=False) for name in ("settings", "edits")}
        rows.append(
            {name: f"'{cell}" if str(cell).startswith(_FORMULA_STARTS) else cell for name, cell in record.items()}
        )
    file = io.StringIO()
    writer = csv.DictWriter(file, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return file.getvalue().encode("utf-8-sig")  # Excel takes a file without the mark for Latin-1


def _distinct(scene: Scene) -> list[tuple[str, Origin]]:
    """A model's name and an origin for each call that it takes to write them all."""
    calls = {
        (lane.model, repr(origin.request), origin.edits): (lane.model, origin)
        for lane in scene.lanes
        if (origin := lane.trajectory.origin)
    }
    if not calls:
        raise InputError("The forward process has no settings to share. Generate a text first.")
    return list(calls.values())


def as_python(scene: Scene) -> str:
    lines = ["import core"]
    for model, origin in _distinct(scene):
        arguments = ", ".join(f"{name}={value!r}" for name, value in settings_of(origin.request).items())
        lines += ["", f"model = core.load({model!r})"]
        if origin.edits:
            lines.append(f"trajectory = model.trace(core.Request({arguments}))[{origin.number}]")
            for edit in origin.edits:
                change = ", ".join(f"{name}={value!r}" for name, value in edit._asdict().items() if value is not None)
                lines.append(f"trajectory = model.branch(trajectory, {change})")
            lines.append("print(trajectory.sample.text)")
        else:
            lines += [f"for sample in model.generate({arguments}):", "    print(sample.text)"]
    return "\n".join(lines)


def as_commands(scene: Scene) -> str:
    lines = []
    for model, origin in _distinct(scene):
        words = ["python", "-m", "core", f"--model={model}"]
        for name, value in settings_of(origin.request).items():
            flag = "--" + name.replace("_", "-")
            if name == "n":
                words += ["-n", str(value)]
            elif name == "style" and isinstance(value, Mapping):
                words += [f"--style={style}={weight}" for style, weight in value.items()]
            elif name == "gamma":
                words += [flag, *(f"{weight:.9f}".rstrip("0") for weight in value)]
            elif value is not False:
                words.append(flag if value is True else f"{flag}={value}")
        lines.append("# A branch needs Python." if origin.edits else shlex.join(words))
    return "\n".join(lines)


def as_query(scene: Scene) -> str:
    _, origin = _distinct(scene)[0]
    return "?" + urlencode({LINK_PARAMETER: json.dumps(settings_of(origin.request), separators=(",", ":"))})


def request_from_link(parameter: str) -> Request:
    try:
        settings = json.loads(parameter[:MAX_LINK_CHARACTERS])
        if not all(isinstance(settings.get(name, ""), str | int) for name in CONSTRAINT_HELP):
            raise TypeError
        return Request(**settings)
    except InputError:
        raise
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise InputError(f"This link's settings are damaged: {shown(parameter)}. Ask for the link again.") from None
