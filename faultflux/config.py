"""Checked records from TOML, with errors that name the file, the key and the cause."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import core_schema

from faultflux.argument_types import checked_arguments
from faultflux.encoding import read_text
from faultflux.errors import InputError, suggest

MAX_TOML_BYTES = 1_000_000
LONGEST_MESSAGE = 1000  # characters, since a message may quote any input
BUILTINS = {
    "machines": Path(__file__).parent / "fem/machines/builtin",
    "studies": Path(__file__).parent / "studies/builtin",
}
_DEEP_KEY = re.compile(r"""(\.[ \t]*+([\w-]++|"([^"\\\n]|\\.){0,99}+"|'[^'\n]{0,99}+')[ \t]*+){32}""")

Number = Annotated[float, Field(strict=True)]
Positive = Annotated[Number, Field(gt=0)]
NonNegative = Annotated[Number, Field(ge=0)]
Count = Annotated[int, Field(strict=True, ge=1)]


@dataclass(frozen=True)
class _OneOf:
    choices: tuple[str, ...]

    def _check(self, value: object) -> str:
        name = str(value).strip().lower()
        if name not in self.choices:
            raise ValueError(f"unknown name '{value}'; {suggest(name, self.choices)}")
        return name

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.no_info_before_validator_function(
            self._check, core_schema.literal_schema(list(self.choices))
        )


def one_of(*choices: str) -> _OneOf:
    """Accept one of these names in any letter case."""
    return _OneOf(choices)


def lower_keys(table: Mapping[str, Any]) -> dict[str, Any]:
    lowered = {str(key).lower(): value for key, value in table.items()}
    if len(lowered) < len(table):
        raise ValueError("two keys differ only in letter case")
    return lowered


class Record(BaseModel):
    """A frozen table whose keys may have any letter case. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, table: Any) -> Any:
        if isinstance(table, cls):
            return table
        if not isinstance(table, Mapping):
            raise ValueError(f"expected a table, not {table!r}")
        table = lower_keys(table)
        for key in table:
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{key}'; {suggest(key, cls.model_fields)}")
        return table


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Turn a failed check into an `InputError` that starts with `where`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors(include_url=False)[0]
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            cause = "is required"
        elif first["type"] != "value_error":
            given = f"the text {first['input']!r}" if isinstance(first["input"], str) else str(first["input"])
            cause = f"{cause[0].lower()}{cause[1:]} (it is {given[:60]})"
        key = ".".join(str(part + 1 if isinstance(part, int) else part) for part in first["loc"])
        raise _refusal(": ".join(filter(None, [str(where), key, cause]))) from None
    except ValueError as error:
        raise _refusal(f"{where}: {error}") from None
    except RecursionError:
        raise _refusal(f"{where}: lists or tables are nested too deeply") from None


def _refusal(message: str) -> InputError:
    half = LONGEST_MESSAGE // 2
    return InputError(message if len(message) <= 2 * half else f"{message[:half]} ... {message[-half:]}")


def plain(value: Any) -> Any:
    """A table given from Python as TOML would have it, with lists in place of NumPy's arrays."""
    if isinstance(value, Mapping):
        return {key: plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(inner) for inner in value]
    return value.tolist() if hasattr(value, "tolist") else value


def rounded(value: Any, digits: int = 5) -> Any:
    """A table whose numbers have no more significant digits than a person reads."""
    if isinstance(value, Mapping):
        return {key: rounded(inner, digits) for key, inner in value.items()}
    return float(f"{value:.{digits}g}") if isinstance(value, float) else value


def builtin_names(kind: str) -> list[str]:
    return sorted(path.stem for path in BUILTINS[kind].glob("*.toml"))


@checked_arguments
def builtin_text(name: str) -> str:
    """A built-in machine or study as TOML, to start a file of your own from.

    Parameters
    ----------
    name
        Such as "ipm-9s8p" or "default". `faultflux show` lists them all.
    """
    kinds = {known: kind for kind in BUILTINS for known in builtin_names(kind)}
    if name.lower() not in kinds:
        raise InputError(f"no machine or study is built in as '{name}'; {suggest(name, kinds)}")
    return find_toml(name, kinds[name.lower()]).read_text(encoding="utf-8")


def find_toml(name: str | Path, kind: str, relative_to: Path = Path()) -> Path:
    """The file that a built-in name or a path stands for."""
    names = builtin_names(kind)
    if str(name).lower() in names:
        return BUILTINS[kind] / f"{str(name).lower()}.toml"
    if not os.path.isfile(path := relative_to / name):  # noqa: PTH113 (Path raises for too long a name)
        raise _refusal(f"'{name}' is neither a file nor a built-in name; {suggest(str(name), names)}")
    return path


def read_toml(path: Path) -> dict[str, Any]:
    with blaming(path):
        if path.stat().st_size > MAX_TOML_BYTES:
            raise ValueError(f"larger than the limit of {MAX_TOML_BYTES:,} bytes")
        return parse_toml(read_text(path))


def parse_toml(text: str) -> dict[str, Any]:
    if _DEEP_KEY.search(text):  # tomllib's time and memory grow with the square of a key's depth
        raise ValueError("a dotted key is nested too deeply")
    return tomllib.loads(text)
