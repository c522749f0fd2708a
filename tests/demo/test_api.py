import pickle
import sys
from dataclasses import asdict
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
from gradio_client import Client
from gradio_client.exceptions import AppError

from core import Request
from demo.served import GPU_SECONDS, Served


@pytest.fixture(scope="module")
def client(address):
    return Client(address, verbose=False, analytics_enabled=False)


def test_the_app_is_local_and_has_one_public_endpoint(address, client):
    assert address.startswith("http://127.0.0.1:")
    assert list(client.view_api(return_format="dict")["named_endpoints"]) == ["/generate"]
    assert client.config["analytics_enabled"] is False


def test_the_servers_files_are_not_served(address, pytestconfig):
    for path in ("app.py", pytestconfig.rootpath / "core" / "pretrained" / "reviews" / "model.json"):
        with pytest.raises(HTTPError, match="403"):
            urlopen(f"{address}gradio_api/file={path}")


def test_defaults_are_pythons(client, reviews):
    assert client.predict(api_name="/generate") == [asdict(sample) for sample in reviews.generate()]


def test_a_call_chooses_among_the_served_models(client, served):
    name = list(served)[1]
    expected = served[name].model.generate(keywords=["very cold"], n=1, candidates=3)
    assert client.predict(model=name, keywords=["very cold"], n=1, candidates=3, api_name="/generate") == [
        asdict(expected[0])
    ]


def test_concurrent_calls_get_what_their_seeds_give_alone(client, reviews):
    settings = {"style": {"negative": 1, "neutral": 0.5}, "n": 2, "length": "6-9", "steps": 8}
    jobs = [client.submit(**settings, seed=seed, api_name="/generate") for seed in range(4)]
    for seed, job in enumerate(jobs):
        assert job.result() == [asdict(sample) for sample in reviews.generate(**settings, seed=seed)]


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"n": 10**6}, "from 1 to 64"),
        ({"steps": 129}, "from 2 to 128"),
        ({"pos": "NUON"}, "Did you mean NOUN"),
        ({"n": 9, "candidates": 8}, "times candidates"),
        ({"model": "core/pretrained/reviews"}, "Unknown model"),
    ],
)
def test_bad_input_names_the_cause(client, bad, message):
    with pytest.raises(AppError, match=message):
        client.predict(**bad, api_name="/generate")


def test_on_zerogpu_every_run_goes_through_spaces(tiny, monkeypatch):
    calls = []

    def lend(duration):
        def wrap(function):
            def in_another_process(*arguments, **options):
                calls.append(duration)
                arguments, options = pickle.loads(pickle.dumps((arguments, options)))
                return pickle.loads(pickle.dumps(function(*arguments, **options)))

            return in_another_process

        return wrap

    monkeypatch.setattr("demo.served.ZERO_GPU", True)
    monkeypatch.setitem(sys.modules, "spaces", SimpleNamespace(GPU=lend))
    assert [each.sample for each in Served("tiny", tiny).trace(Request())] == tiny.generate()
    assert calls == [GPU_SECONDS]
