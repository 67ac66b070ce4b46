"""What the papers' experiments share in writing up: Markdown tables, and a folder that they may fill."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from faultflux import files
from faultflux.errors import InputError


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """A table whose cells stay text, whatever they hold."""

    def line(cells: Sequence[Any]) -> str:
        plain = (re.sub(r"([\\|<>\[\]`*&])", r"\\\1", " ".join(str(cell).split())) for cell in cells)
        return "| " + " | ".join(plain) + " |"

    return "\n".join([line(header), "|" + "---|" * len(header), *map(line, rows)])


def write_text(path: Path, text: str) -> None:
    with files.written_whole(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def claim_folder(folder: Path, experiment: Mapping[str, Any]) -> None:
    """Make `folder` this experiment's. It must be new, empty, or left by the very same experiment."""
    marker, text = folder / "experiment.json", json.dumps(experiment, indent=1)

    def check_same(_: Path) -> None:
        if not marker.is_file() or marker.read_text(encoding="utf-8", errors="replace").strip() != text:
            raise InputError(
                f"{folder}: holds something other than this experiment; choose another name with -o"
            )

    files.claim_folder(folder, "an experiment", True, check_same)
    write_text(marker, text)
