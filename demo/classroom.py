"""A class of clients on loopback: python -m demo.classroom [--clients N] [--requests N]"""

import argparse
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import psutil
from gradio_client import Client

import core
from demo.bench import running_app

THINKING_SECONDS = 2, 6  # between a client's requests
CHECKED = 20  # answers that are compared with what their seeds give alone


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m demo.classroom", description="Load the app as a class would.")
    parser.add_argument("--clients", type=int, default=30, help="(%(default)s)")
    parser.add_argument("--requests", type=int, default=10, help="For each client, of four texts. (%(default)s)")
    parser.add_argument("--model", default="reviews", help="(%(default)s)")
    parser.add_argument("--steps", type=int, help="Very few test the server alone. (as suits the model)")
    options = parser.parse_args()
    waits, answers, megabytes = [], {}, []
    with running_app(["--model", options.model]) as (address, app, _):

        def attend(number: int, client: Client) -> None:
            rng = np.random.default_rng(number)
            for seed in range(number * options.requests, (number + 1) * options.requests):
                time.sleep(rng.uniform(*THINKING_SECONDS))
                started = time.perf_counter()
                answers[seed] = client.predict(seed=seed, steps=options.steps, api_name="/generate")
                waits.append(time.perf_counter() - started)
                megabytes.append(psutil.Process(app.pid).memory_info().rss / 1e6)

        clients = [Client(address, verbose=False, analytics_enabled=False) for _ in range(options.clients)]
        with ThreadPoolExecutor(options.clients) as pool:
            list(pool.map(attend, range(options.clients), clients))  # raises the first failure
    model, seeds = core.load(options.model), sorted(answers)[:: max(len(answers) // CHECKED, 1)]
    same = sum(
        answers[seed] == [asdict(each) for each in model.generate(seed=seed, steps=options.steps)] for seed in seeds
    )
    print(f"{len(waits)} requests, none failed; {same} of {len(seeds)} checked equal what their seeds give alone")
    print(f"wait: median {np.median(waits):.1f} s, 95th percentile {np.percentile(waits, 95):.1f} s")
    print("memory at each quarter, MB:", ", ".join(f"{part.max():.0f}" for part in np.array_split(megabytes, 4)))


if __name__ == "__main__":
    main()
