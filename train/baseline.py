"""Fine-tune GPT-2 on labelled texts: python -m train.baseline FILE --out DIR --minutes N

It serves as the autoregressive baseline and, with --judge, as a judge of fluency on one corpus.
"""

import argparse
import json
import random
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional as F
from transformers import AutoModelForCausalLM

from core.config import MAX_LENGTH
from core.errors import InputError, exit_on_bad_input
from core.hardware import keep_freed_memory
from core.storage import write_atomically
from core.text import split
from train.fit import OPTION_BOUNDS
from train.judges import LANGUAGE_MODEL, Judge
from train.reading import Row, read_rows
from train.tagging import tag_texts

RECORD = "baseline.json"
LEARNING_RATE, WARMUP_SHARE = 2e-4, 0.05
TEXTS_PER_STEP, TEXTS_PER_ROUND = 8, 192
KEYWORD_SHARE = 0.3
MAX_NEW_TOKENS = 96


def prompt(style: str, keywords: Sequence[str] = ()) -> str:
    return f"{style}{': ' if keywords else ''}{' '.join(keywords)}\n"


class Baseline(Judge):
    def __init__(self, name: str, styles: Sequence[str]) -> None:
        super().__init__(AutoModelForCausalLM.from_pretrained(name), name)
        self.styles = list(styles)

    @classmethod
    def load(cls, folder: Path) -> "Baseline":
        return cls(str(folder), json.loads((folder / RECORD).read_bytes())["styles"])

    def fine_tune(self, rounds: Iterator[list[str]], minutes: float) -> int:
        """Returns the number of tokens seen."""
        self.model.train().get_input_embeddings().requires_grad_(False)  # a third of the weights, and of the time
        optimiser = torch.optim.AdamW(self.model.parameters(), fused=True)
        mark, rng, tokens, started = self.tokenizer.eos_token, np.random.default_rng(0), 0, 0.0
        marked = ([mark + text + mark for text in texts] for texts in rounds)
        for _, batch in (each for texts in marked for each in self.batches(texts, rng, TEXTS_PER_STEP)):
            started = started or time.process_time()  # once the tagger has loaded
            if (spent := (time.process_time() - started) / 60 / minutes) >= 1:
                break
            optimiser.param_groups[0]["lr"] = LEARNING_RATE * min(spent / WARMUP_SHARE, 1 - spent)
            scored = batch["attention_mask"][:, 1:].bool()
            with self.autocast():
                states = self.model.transformer(**batch, use_cache=False).last_hidden_state[:, :-1][scored]
                loss = F.cross_entropy(self.model.lm_head(states), batch["input_ids"][:, 1:][scored])
            loss.backward()
            torch.nn.utils.clip_grad_norm_(self.model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
            tokens += len(states)
        self.model.eval()
        return tokens

    def write(self, style: str, keywords: Sequence[Sequence[str]], seed: int) -> list[str]:
        """A text for each list of keywords, by nucleus sampling."""
        torch.manual_seed(seed)
        self.tokenizer.padding_side = "left"
        texts, stop = [""] * len(keywords), self.tokenizer.eos_token_id
        for places, batch in self.batches([self.tokenizer.eos_token + prompt(style, each) for each in keywords]):
            sampling = {"do_sample": True, "top_k": 0, "top_p": 0.9, "max_new_tokens": MAX_NEW_TOKENS}
            with self.autocast():
                ids = self.model.generate(**batch, **sampling, min_new_tokens=1, pad_token_id=stop)
            written = self.tokenizer.batch_decode(ids[:, batch["input_ids"].shape[1] :], skip_special_tokens=True)
            for place, text in zip(places, written, strict=True):
                texts[place] = " ".join(text.split()) or "."
        return texts


def _rounds(rows: Sequence[Row], *, prompted: bool) -> Iterator[list[str]]:
    """Equal numbers of each style. Some prompts hold the text's triplets, as the diffusion models' do."""
    rng, styles = random.Random(0), sorted({row.style for row in rows})
    by_style = [[row for row in rows if row.style == style] for style in styles]
    while True:
        chosen = [rng.choice(rng.choice(by_style)) for _ in range(TEXTS_PER_ROUND)]
        texts = []
        for row, tagged in zip(chosen, tag_texts([row.text for row in chosen]), strict=True):
            keywords = tagged.keywords() if rng.random() < KEYWORD_SHARE else []
            texts.append(prompt(row.style, keywords) * prompted + " ".join(row.text.split()))
        yield texts


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.baseline", description="Fine-tune GPT-2.")
    parser.add_argument("files", nargs="+", type=Path, help="As for train.prepare. Texts of over 64 words are skipped.")
    parser.add_argument("--out", required=True, type=Path, help="A new folder.")
    parser.add_argument("--minutes", type=float, default=60, help="Of CPU time, over all cores. (%(default)s)")
    parser.add_argument("--base", default=LANGUAGE_MODEL, help="Any size of GPT-2. (%(default)s)")
    parser.add_argument("--judge", action="store_true", help="Train on the bare texts, for train.evaluate --judge.")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        OPTION_BOUNDS["minutes"].check("--minutes", options.minutes)
        if options.out.exists():
            raise InputError(f"{options.out} already exists. Choose another --out, or delete it first.")
        rows = [row for path in options.files for row in read_rows(path) if len(split(row.text[:2000])) <= MAX_LENGTH]
        if not rows:
            raise InputError(f"No text has at most {MAX_LENGTH} words. Split the texts into shorter ones.")
        torch.manual_seed(0)
        baseline = Baseline(options.base, sorted({row.style for row in rows}))
        tokens = baseline.fine_tune(_rounds(rows, prompted=not options.judge), options.minutes)
        baseline.model.save_pretrained(options.out)
        baseline.tokenizer.save_pretrained(options.out)
        record: dict[str, Any] = {"styles": baseline.styles, "base": options.base, "tokens": tokens}
        write_atomically(options.out / RECORD, json.dumps(record).encode())
    print(f"{options.out}: {options.base} after {tokens:,} tokens")


if __name__ == "__main__":
    keep_freed_memory()
    main()
