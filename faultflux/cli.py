"""The command line. Each module of `faultflux.commands` adds a command that is one call of the API."""

import argparse
import importlib
import sys
from collections.abc import Sequence

from faultflux import __version__
from faultflux.errors import InputError

COMMANDS = ("generate", "solve", "show", "info", "import_", "train")
EXPERIMENTS = ("reproduce_current_images", "reproduce_mgadf")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="faultflux", description="Simulate and diagnose faults of permanent-magnet motors."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        importlib.import_module(f"faultflux.commands.{name}").add_parser(commands)
    reproduce = commands.add_parser("reproduce", help="rebuild a paper's tables and figures")
    experiments = reproduce.add_subparsers(title="papers", metavar="PAPER", required=True)
    for name in EXPERIMENTS:
        importlib.import_module(f"faultflux.commands.{name}").add_parser(experiments)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 1 if runs were left out, 2 for bad input, or 130 after Ctrl-C."""
    arguments = build_parser().parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except (InputError, OSError) as error:
        print(f"faultflux: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("faultflux: interrupted", file=sys.stderr)
        return 130
