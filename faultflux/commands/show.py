"""`faultflux show`."""

import argparse
import json
import sys
from pathlib import Path


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "show", help="print a built-in machine or study as a starting point, or list them"
    )
    what = parser.add_mutually_exclusive_group()
    what.add_argument("name", metavar="NAME|DATA.h5", nargs="?", help="of a dataset, the study that made it")
    what.add_argument("--schema", choices=("study", "machine"), help="print a JSON Schema for editors")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.config import BUILTINS, builtin_names, builtin_text

    if arguments.schema:
        from faultflux.schema import json_schema

        print(json.dumps(json_schema(arguments.schema), indent=1))
        return
    if arguments.name:
        is_dataset = Path(arguments.name).suffix.lower() in (".h5", ".hdf5")
        text = _study_of(arguments.name) if is_dataset else builtin_text(arguments.name)
        sys.stdout.buffer.write(text.encode())  # TOML is UTF-8, whatever the console
        return
    for kind in BUILTINS:
        print(f"{kind}: {', '.join(builtin_names(kind))}")


def _study_of(data: str) -> str:
    from faultflux.datasets import study_text  # loads h5py

    return study_text(data)
