"""The form's one-click presets and examples, chosen to suit a model."""

from core import InputError, Model, Request
from core.job import Job
from core.options import CONSTRAINT_HELP
from core.text import split

SCHEDULES = {"Complete overlap": (0, 1), "Partial overlap": (0.25, 0.75), "Cascade": (0.5, 0.5)}
FAMILIAR_WORDS = 2000  # an example is offered if its words are among the model's most frequent
_EXAMPLES = {
    "12 words": {"length": "12"},
    "20 to 30 words": {"length": "20-30"},
    "DET NOUN AUX _ ADJ PUNCT": {"pos": "DET NOUN AUX _ ADJ PUNCT"},
    "PRON VERB DET NOUN CCONJ …": {"pos": "PRON VERB DET NOUN CCONJ PRON AUX ADV ADJ _"},
    "the pizza was _ but …": {"template": "the pizza was _ but _ _ _ _ _"},
    "… and I will _ _ _ _": {"template": "_ _ _ _ _ _ _ and I will _ _ _ _"},
    "I, visited, restaurant": {"keywords": "I visited restaurant", "length": "14-24"},
    "I, love, friends": {"keywords": "I love friends", "length": "12-20"},
    "Japanese food by the river": {"content": "food: Japanese; area: riverside"},
    "Not for families": {"content": "name: The Mill; family friendly: no"},
    "A tree": {"tree": "(S (NP _ _) (VP _ (NP (NP _ _ _) (PP _ (NP _ _ _)))) PUNCT)"},
    "Words 6 to 9 a PP": {"spans": "6-9 PP"},
    "No constraint": {},
}


def style_presets(styles: list[str]) -> dict[str, list[float]]:
    """Figure 12's rows, for any styles: each alone, the first two doubled, and a faint blend of those two."""

    def weights(weight: float, *chosen: str) -> list[float]:
        return [weight * (style in chosen) for style in styles]

    presets = {style: weights(1, style) for style in styles}
    presets |= {f"{style} ×2": weights(2, style) for style in styles[:2]}
    if len(styles) > 1:
        presets[f"0.3 {styles[0]} + 0.3 {styles[1]}"] = weights(0.3, *styles[:2])
    return presets


def constraint_examples(model: Model) -> dict[str, list[str]]:
    """Each sets every constraint, so that no example is left at odds with an earlier one."""
    familiar = {"_", *model.vocabulary.words[:FAMILIAR_WORDS]}

    def suits(example: dict[str, str]) -> bool:
        if "PUNCT" in example.get("pos", example.get("tree", "")) and "." not in familiar:
            return False
        try:
            Job.of(Request(**example), model)  # type: ignore[arg-type]
        except InputError:
            return False
        return all(piece.word in familiar for piece in split(example.get("template", example.get("keywords", ""))))

    return {label: [each.get(name, "") for name in CONSTRAINT_HELP] for label, each in _EXAMPLES.items() if suits(each)}
