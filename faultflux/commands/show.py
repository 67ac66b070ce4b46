"""`faultflux show`."""

import argparse
import sys


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "show", help="print a built-in machine or study as a starting point, or list them"
    )
    parser.add_argument("name", metavar="NAME", nargs="?")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.config import BUILTINS, builtin_names, builtin_text

    if arguments.name:
        sys.stdout.buffer.write(builtin_text(arguments.name).encode())  # TOML is UTF-8, whatever the console
        return
    for kind in BUILTINS:
        print(f"{kind}: {', '.join(builtin_names(kind))}")
