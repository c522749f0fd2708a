"""Find a table's header, and which of its columns hold the text and the label."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from core.errors import InputError, shown

# Names come in kinds, and an earlier kind wins. Within a kind only one may occur, but "text" wins over "ref".
_TEXTS = (
    ("text", "ref"),
    ("sentence", "review", "review text", "content", "tweet", "message", "comment", "body", "post", "utterance"),
)
_STARS = ("stars", "star", "rating", "star rating", "score", "overall")
_LABELS = ("label", "labels", "sentiment", "emotion", "class", "category", "author", "speaker", "genre", "tone")


def folded(name: object) -> str:
    return re.sub(r"[\s_-]+", " ", str(name)).strip().lower()


@dataclass(frozen=True)
class Columns:
    """What the user asked for, if anything."""

    text: str | None = None
    style: str | None = None
    stars: bool = False

    def candidates(self, names: Sequence[str]) -> tuple[list[str], list[str]]:
        """For the text and for the label, among folded `names`."""
        styles = (_STARS, ("style", *_LABELS)) if self.stars else (("style",), ("mr",), (*_LABELS, *_STARS))
        texts, labels = (
            next(filter(None, ([name for name in names if name in kind] for kind in kinds)), [])
            for kinds in (
                [(folded(self.text),)] if self.text else _TEXTS,
                [(folded(self.style),)] if self.style else styles,
            )
        )
        return ["text"] if "text" in texts else texts, labels

    def found_in(self, cells: Sequence[object]) -> int:
        """How many of the two these could name."""
        return sum(map(bool, self.candidates([folded(cell) for cell in cells])))

    def header_among(self, rows: Sequence[Sequence[object]]) -> int:
        """The first row that names the most. Failing any, the first with two cells: a title has one."""
        widths = [sum(bool(str(cell).strip()) for cell in row) for row in rows]
        found = [self.found_in(row) * (width > 1) for row, width in zip(rows, widths, strict=True)]
        return found.index(max(found)) if any(found) else [min(each, 2) for each in widths].index(min(max(widths), 2))

    def choose(self, names: Sequence[str], place: str) -> tuple[str, str]:
        texts, labels = self.candidates(names)
        for name in {*texts, *labels}:
            if names.count(name) > 1:
                raise InputError(f"{place} has two columns named {shown(name)}. Rename one.")
        if len(texts) != 1 or len(labels) != 1 or texts == labels:
            lacking = [kind for kind, found in (("text", texts), ("label", labels)) if len(found) != 1]
            listed = ", ".join([shown(name) for name in names if name][:40])
            raise InputError(
                f"{place}: cannot tell which column holds the {' and which the '.join(lacking or ['label'])}. "
                f"The columns are {listed}. Name them with --text-column and --style-column."
            )
        return texts[0], labels[0]
