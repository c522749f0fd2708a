"""The Universal part-of-speech tags. Their order is part of every stored format."""

TAGS = (
    "ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM",
    "PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X",
)  # fmt: skip
TAG_IDS = {tag: index for index, tag in enumerate(TAGS)}
