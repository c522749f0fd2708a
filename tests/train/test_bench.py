from argparse import Namespace

from transformers import GPT2Config, GPT2LMHeadModel

from train import bench


def test_each_baseline_writes_as_many_tokens_as_we_write_words(tiny, monkeypatch):
    baseline = GPT2LMHeadModel(GPT2Config(vocab_size=9, n_embd=8, n_layer=1, n_head=1, bos_token_id=0, eos_token_id=0))
    generate, shapes = baseline.generate, []

    def recorded(*arguments, **options):
        shapes.append((tokens := generate(*arguments, **options)).shape)
        return tokens

    monkeypatch.setattr(baseline, "generate", recorded)
    monkeypatch.setattr(bench.AutoModelForCausalLM, "from_pretrained", lambda *_, **__: baseline)
    monkeypatch.setattr(bench, "seconds_for", lambda work: (work(), 1.0)[1])
    (row,) = bench.generation(tiny, Namespace(counts=[65], lengths=[3]))
    assert shapes == [(64, 4), (1, 4)] * 2
    assert row["share of matrix rate"] > 0
