"""The `syntaxlab` command, which is also `python -m demo` and `python app.py`."""


def main() -> None:
    from demo import launch  # not at the top: the style map's worker process imports this file too

    launch.main()


if __name__ == "__main__":
    main()
