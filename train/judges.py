"""The pretrained models that score text: GPT-2 for perplexity and MAUVE, DistilBERT for style, RoBERTa for meaning."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn import functional as F
from tqdm import tqdm
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from core.hardware import choose_device, fastest_dtype
from train.initialise import VECTOR_SOURCE
from train.reading import Row

LANGUAGE_MODEL = "openai-community/gpt2"
SENTIMENT_MODEL = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SIMILARITY_MODEL, SIMILARITY_LAYERS = "FacebookAI/roberta-base", 10  # the layer that BERTScore's authors chose for it
BATCH_TEXTS = 24
MAX_TOKENS = 256


class Judge:
    def __init__(self, model: Any, name: str) -> None:
        self.device = choose_device()
        self.model, self.tokenizer = model.to(self.device).eval(), AutoTokenizer.from_pretrained(name)
        self.tokenizer.pad_token = self.tokenizer.pad_token or self.tokenizer.eos_token

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, fastest_dtype(self.device) == torch.bfloat16)

    def batches(
        self, texts: Sequence[str], rng: np.random.Generator | None = None, size: int = BATCH_TEXTS
    ) -> Iterator[tuple[NDArray, Any]]:
        """Texts of similar length, with their places in `texts`; in random order given `rng`."""
        ids = self.tokenizer(list(texts), truncation=True, max_length=MAX_TOKENS)["input_ids"]
        order = np.argsort([len(tokens) for tokens in ids], kind="stable")
        starts = np.arange(0, len(texts), size)
        for start in rng.permutation(starts) if rng else starts:
            places = order[start : start + size]
            padded = self.tokenizer.pad({"input_ids": [ids[place] for place in places]}, return_tensors="pt")
            yield places, padded.to(self.device)


class LanguageJudge(Judge):
    def __init__(self, name: str = LANGUAGE_MODEL) -> None:
        super().__init__(AutoModel.from_pretrained(name), name)
        # GPT-2's logits lie near -100, where bf16 is coarse. Centring moves them to 0 and leaves the softmax as it is.
        table = self.model.get_input_embeddings().weight.detach()
        self.output = table - table.mean(0)

    @torch.no_grad()
    def perplexity(self, texts: Sequence[str]) -> float:
        """Pooled over all tokens, each text following GPT-2's start token."""
        nats, tokens = 0.0, 0
        with self.autocast():
            for _, batch in self.batches([self.tokenizer.bos_token + text for text in texts]):
                scored = batch["attention_mask"][:, 1:].bool()
                states = self.model(**batch, use_cache=False).last_hidden_state[:, :-1][scored]
                nats += F.cross_entropy(
                    states @ self.output.T, batch["input_ids"][:, 1:][scored], reduction="sum"
                ).item()
                tokens += len(states)
        return float(np.exp(nats / tokens))

    @torch.no_grad()
    def features(self, texts: Sequence[str]) -> NDArray:
        """The last token's last state, as MAUVE defines it."""
        features = np.zeros((len(texts), self.output.shape[1]), np.float32)
        with self.autocast():
            for places, batch in self.batches(texts):
                states = self.model(**batch, use_cache=False).last_hidden_state
                features[places] = states[range(len(places)), batch["attention_mask"].sum(1) - 1].float().cpu().numpy()
        return features


def mauve_score(generated: NDArray, reference: NDArray) -> float:
    import mauve  # brings in faiss

    return float(mauve.compute_mauve(p_features=generated, q_features=reference).mauve)


class SimilarityJudge(Judge):
    def __init__(self, name: str = SIMILARITY_MODEL) -> None:
        super().__init__(AutoModel.from_pretrained(name, add_pooling_layer=False), name)
        self.model.encoder.layer = self.model.encoder.layer[:SIMILARITY_LAYERS]

    @torch.no_grad()
    def _directions(self, texts: Sequence[str]) -> list[torch.Tensor]:
        found: dict[int, torch.Tensor] = {}
        for places, batch in self.batches(texts):
            states = F.normalize(self.model(**batch).last_hidden_state, dim=-1)
            found |= {
                place: own[mask > 0] for place, own, mask in zip(places, states, batch["attention_mask"], strict=True)
            }
        return [found[place] for place in range(len(texts))]

    def score(self, texts: Sequence[str], references: Sequence[str]) -> float:
        """BERTScore: the mean F1 of matching each token to the other text's most similar one."""
        scores = []
        for own, theirs in zip(self._directions(texts), self._directions(references), strict=True):
            precision, recall = (
                (one[1:-1] @ other.T).amax(1).mean().item() for one, other in ((own, theirs), (theirs, own))
            )
            scores.append(2 * precision * recall / (precision + recall))
        return float(np.mean(scores))


class StyleJudge(Judge):
    def __init__(self, name: str = SENTIMENT_MODEL, **options: Any) -> None:
        super().__init__(AutoModelForSequenceClassification.from_pretrained(name, **options), VECTOR_SOURCE)
        self.styles = [label.lower() for _, label in sorted(self.model.config.id2label.items())]

    @classmethod
    def fine_tuned(cls, rows: Sequence[Row], base: str = VECTOR_SOURCE) -> "StyleJudge":
        """One pass over `rows`."""
        torch.manual_seed(0)
        judge = cls(base, id2label=dict(enumerate(sorted({row.style for row in rows}))))
        labels = torch.tensor([judge.styles.index(row.style) for row in rows], device=judge.device)
        steps = -(-len(rows) // BATCH_TEXTS)
        judge.model.train().get_input_embeddings().requires_grad_(False)
        optimiser = torch.optim.AdamW(judge.model.parameters(), 1e-4, fused=True)
        schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: min((step + 1) / 15, 1 - step / steps))
        batches = judge.batches([row.text for row in rows], np.random.default_rng(0))
        for places, batch in tqdm(batches, "fine-tuning the style classifier", steps, disable=None):
            with judge.autocast():
                loss = judge.model(**batch, labels=labels[places]).loss
            loss.backward()
            torch.nn.utils.clip_grad_norm_(judge.model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        judge.model.eval()
        return judge

    @torch.no_grad()
    def share(self, texts: Sequence[str], style: str) -> float:
        """The share of `texts` classified as `style`."""
        with self.autocast():
            labels = [self.model(**batch).logits.argmax(1) for _, batch in self.batches(texts)]
        return (torch.cat(labels) == self.styles.index(style)).float().mean().item()
