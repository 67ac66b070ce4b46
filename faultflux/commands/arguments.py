"""Options that several commands parse alike."""

from collections.abc import Iterable

from faultflux.errors import InputError

DEVICE_HELP = "for a network: cpu, cuda, cuda:1 or mps (default: the GPU if any)"


def key_and_value(flag: str, text: str) -> tuple[str, str]:
    """The two sides of the `KEY=VALUE` that was given with `flag`."""
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"{flag} {text}: expected KEY=VALUE")
    return key.strip(), value.strip()


def parse_hold_out(texts: Iterable[str]) -> dict[str, list[str]]:
    """Each `--hold-out KEY=VALUE`, as the `hold_out` of `split_windows`."""
    hold_out: dict[str, list[str]] = {}
    for text in texts:
        key, value = key_and_value("--hold-out", text)
        hold_out.setdefault(key, []).append(value)
    return hold_out
