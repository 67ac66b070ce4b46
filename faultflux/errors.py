"""The error that users see, and the wording of a misspelt name."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Bad input. The message names the file, the key and the cause; a command exits with status 2."""


def suggest(name: str, known: Iterable[str]) -> str:
    """The end of a message about an unknown name: the closest known one, or else all of them."""
    choices = {choice.lower(): choice for choice in known}
    closest = difflib.get_close_matches(name.lower(), choices, n=1)
    if closest:
        return f"did you mean '{choices[closest[0]]}'?"
    return "choose from " + ", ".join(choices.values())
