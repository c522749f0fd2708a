"""Upload a model to the Hugging Face Hub: python -m train.push MODEL OWNER/NAME [--public]"""

import argparse
from collections.abc import Sequence

from huggingface_hub import HfApi

from core.checkpoint import HEADER, Checkpoint
from core.errors import InputError, exit_on_bad_input
from core.loading import MODEL_FILES, locate, model_files


def push(source: str, repository: str, *, public: bool = False, overwrite: bool = False) -> str:
    """Returns the repository's address."""
    folder, hub = locate(source), HfApi()
    Checkpoint.load(folder)  # a damaged model should fail here, and not on its users' machines
    try:
        created = hub.create_repo(repository, private=not public, exist_ok=True)
        if not public and not hub.model_info(created.repo_id).private:
            raise InputError(f"{repository} is public. Give --public to publish the model there.")
        if not overwrite and hub.file_exists(created.repo_id, HEADER):
            raise InputError(f"{repository} already holds a model. Choose another name, or give --overwrite.")
        own = [path.name for path in model_files(folder)]
        stale = [
            name for name in MODEL_FILES if name not in (*own, "README.md")
        ]  # an earlier model's classifier or map
        hub.upload_folder(repo_id=created.repo_id, folder_path=folder, allow_patterns=own, delete_patterns=stale)
    except InputError:
        raise
    except Exception as error:  # the client lets its transport's own errors through
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"The Hub did not take the model ({cause}). Check the name, and run: hf auth login") from error
    return str(created)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m train.push", description="Upload a model, without its corpus.")
    parser.add_argument("model", help="Its folder.")
    parser.add_argument("repository", metavar="OWNER/NAME")
    parser.add_argument("--public", action="store_true", help="(private)")
    parser.add_argument("--overwrite", action="store_true", help="Replace the model that is there.")
    options = parser.parse_args(arguments)
    with exit_on_bad_input():
        address = push(options.model, options.repository, public=options.public, overwrite=options.overwrite)
    print(f"{address}\nTry: python app.py --model {options.repository}")


if __name__ == "__main__":
    main()
