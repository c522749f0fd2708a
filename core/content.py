"""Semantic content: the fields and values that a corpus's texts were written to express."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from core import text
from core.errors import InputError, shown, unknown

CONTENT_EXAMPLE = "food: Japanese; area: riverside"


class Attribute(NamedTuple):
    field: str
    value: str

    def __str__(self) -> str:
        return f"{self.field}: {self.value}"

    def phrases(self) -> list[list[text.Piece]]:
        """What a text must hold, in order. A yes or no is said through its field: "not ... friendly"."""
        said = {"yes": [self.field.split()[-1]], "no": ["not", self.field.split()[-1]]}
        return [text.split(phrase) for phrase in said.get(self.value.lower(), [self.value])]


def field_name(typed: str) -> str:
    """One spelling for eatType, eat_type and Eat Type."""
    return " ".join(re.findall(r"[^\W_]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", typed))).lower()


def folded(value: str) -> str:
    return "".join(value.casefold().split())


def find_attributes(content: str, known: Sequence[Attribute]) -> list[int]:
    """Places in `known`. Part of a field's name will do where it is unambiguous: "price" for "price range"."""
    places: dict[str, int] = {}
    fields = list(dict.fromkeys(attribute.field for attribute in known))
    for typed in filter(None, map(str.strip, re.split(r"[;\n]|,(?=[^,;:=]*[:=])", content))):
        if not known:
            raise InputError("This model's corpus had no fields and values. Use keywords, or the e2e model.")
        name, *value = re.split(r"\s*[:=]\s*", typed, maxsplit=1)
        if not value:
            raise InputError(f"The content {shown(typed)} is not a field and a value, as in {CONTENT_EXAMPLE}.")
        wanted = field_name(name)
        matches = [wanted] if wanted in fields else [each for each in fields if wanted in each.split()]
        if len(matches) != 1:
            raise unknown("field", name, fields)
        (field,) = matches
        values = {folded(each.value): place for place, each in enumerate(known) if each.field == field}
        if folded(value[0]) not in values:
            raise unknown(field, value[0], [known[place].value for place in values.values()])
        if field in places:
            raise InputError(f"The field {field} is given twice. Give each field one value.")
        places[field] = values[folded(value[0])]
    return list(places.values())
