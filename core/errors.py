"""The one exception that users are meant to read."""

import difflib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """A request or file that cannot be used. The message names the cause and the fix."""


def shown(value: object) -> str:
    """A user's value, quoted and short enough for a one-line message."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."


def unknown(kind: str, name: object, choices: Sequence[str]) -> InputError:
    by_folded = {choice.casefold(): choice for choice in choices}
    close = difflib.get_close_matches(str(name)[:60].casefold(), by_folded, n=1)
    hint = f" Did you mean {by_folded[close[0]]}?" if close else ""
    return InputError(f"Unknown {kind} {shown(name)}.{hint} Choose from: {', '.join(choices)}.")


@contextmanager
def exit_on_bad_input() -> Iterator[None]:
    """For commands: a message on standard error and a non-zero exit, in place of a traceback."""
    try:
        yield
    except (InputError, OSError) as error:
        raise SystemExit(f"error: {error}") from None
    except KeyboardInterrupt:
        raise SystemExit(130) from None
