import pytest
from hypothesis import given
from hypothesis import strategies as st

from core import TAGS, InputError
from core.config import LABELS
from core.content import Attribute, find_attributes
from core.syntax import Bracket, check_nesting, parse_spans, parse_tree, write_tree

leaves = st.sampled_from([*TAGS, "_"])


def phrases(children):
    return st.builds(
        lambda label, parts: f"({label} {' '.join(parts)})",
        st.sampled_from(LABELS),
        st.lists(children, min_size=1, max_size=3),
    )


@given(phrases(st.recursive(leaves, phrases, max_leaves=12)))
def test_a_tree_is_nested_and_survives_being_written_and_read(tree):
    brackets, tags = parse_tree(tree)
    check_nesting(brackets)
    again, same_tags = parse_tree(write_tree(brackets, ["_" if tag is None else TAGS[tag] for tag in tags]).lower())
    assert (sorted(again), same_tags) == (sorted(brackets), tags)


@pytest.mark.parametrize(
    ("tree", "message"),
    [
        ("(S (NP _ _) (VP _", r"character 13 .*>>>\(VP _.*never closed"),
        ("(NP _)) _", r"character 7 .*closes nothing"),
        ("(S (NP) _)", r"character 4 .*empty"),
        ("(S (ADJJP _))", r"character 4 .*Did you mean ADJP"),
        ("(NP DET NUON)", r"character 9 .*Did you mean NOUN"),
        ("DET NOUN", "no brackets"),
    ],
)
def test_a_malformed_tree_is_pointed_at(tree, message):
    with pytest.raises(InputError, match=message):
        parse_tree(tree)


def test_spans_count_from_one_however_they_are_typed():
    expected = [Bracket(0, 1, LABELS.index("NP")), Bracket(4, 4, LABELS.index("ADJP"))]
    assert parse_spans("1-2 NP, 5 ADJP") == parse_spans(" 1 to 2: np;\n5-5 adjp,") == expected


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"spans": "1-2 NP, 3 4"}, "span '3 4' is not a range"),
        ({"spans": "0-2 NP"}, "'0-2 NP' must run forwards, within words 1 to 64"),
        ({"spans": "2-3 PPP"}, "In the span '2-3 PPP'.*Did you mean PP"),
        ({"spans": "1-3 NP, 2-4 VP"}, "1-3 NP and 2-4 VP cross"),
        ({"spans": "2-3 VP", "tree": "(S (NP _ _) _)"}, "1-2 NP and 2-3 VP cross"),
        ({"spans": "4-9 PP", "length": 8}, "ends at word 9, but the text has at most 8"),
        ({"tree": "(NP DET NOUN)", "pos": "_ VERB"}, "Word 2 is VERB in the POS pattern but NOUN in the tree"),
        ({"tree": "(NP _ _)", "template": "a b c"}, "template has 3 positions but the tree has 2"),
        ({"tree": "(NP _ _)"}, "without brackets"),
        ({"content": "food: soup"}, "no fields and values"),
        ({"pos": "DET NOUN", "control": "classifier"}, "no classifier"),
        ({"readout": "decoder"}, "no decoder"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_cannot_be_met_is_refused(tiny, settings, message):
    with pytest.raises(InputError, match=message):
        tiny.generate(**settings)


KNOWN = [Attribute("eat type", "coffee shop"), Attribute("price range", "£20-25"), Attribute("price range", "high")]


@pytest.mark.parametrize(
    "typed", ["eatType: Coffee Shop; price_range = £20-25", "Type : coffee shop, price : £ 20 - 25"]
)
def test_content_is_found_however_it_is_typed(typed):
    assert find_attributes(typed, KNOWN) == [0, 1]


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("high", "not a field and a value"),
        ("prize range: high", "Did you mean price range"),
        ("price: hihg", "Did you mean high"),
        ("price: high; price: high", "twice"),
    ],
)
def test_bad_content_names_the_cause(typed, message):
    with pytest.raises(InputError, match=message):
        find_attributes(typed, KNOWN)
