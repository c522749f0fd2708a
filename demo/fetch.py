"""Download all that the app can use, ahead of a lecture without a network: python -m demo.fetch"""

import torch

from core.config import ENCODERS, STATE_WIDTH
from core.decoder import decode
from core.embedding import ENCODER, sentence_encoder
from core.errors import exit_on_bad_input


def main() -> None:
    """Each is also run once, which shows that its files are whole."""
    with exit_on_bad_input():
        sentence_encoder()(["A test."])
        print(f"{ENCODER} is ready, for the map.")
        decode([torch.ones(1, STATE_WIDTH)])
        print(f"{ENCODERS['bart']} is ready, for models with a decoder.")


if __name__ == "__main__":
    main()
