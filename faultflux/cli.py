"""The command line. Each module of `faultflux.commands` adds a command that is one call of the API."""

import _thread
import argparse
import importlib
import io
import os
import pkgutil
import sys
import threading
from collections.abc import Sequence

from faultflux import __version__, commands
from faultflux.errors import InputError


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="faultflux", description="Simulate and diagnose faults of permanent-magnet motors."
    )
    parser.add_argument("--version", action="version", version=__version__)
    top = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = [module.name for module in pkgutil.iter_modules(commands.__path__) if module.name != "arguments"]
    experiments = [name for name in names if name.startswith("reproduce_")]
    for name in sorted(set(names) - set(experiments)):
        importlib.import_module(f"faultflux.commands.{name}").add_parser(top)
    reproduce = top.add_parser("reproduce", help="rebuild a paper's tables and figures")
    papers = reproduce.add_subparsers(title="papers", metavar="PAPER", required=True)
    for name in experiments:
        importlib.import_module(f"faultflux.commands.{name}").add_parser(papers)
    return parser


def _interrupt_again(dropped: sys.UnraisableHookArgs) -> None:
    """Python drops a Ctrl-C that arrives in a finaliser, and h5py runs many."""
    if dropped.exc_type is KeyboardInterrupt:
        threading.Timer(0.01, _thread.interrupt_main).start()
    else:
        sys.__unraisablehook__(dropped)


def _write_any_character() -> None:
    """A file or pipe gets UTF-8, as faultflux reads it, not a Windows code page that lacks Ω."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command. The status is 0, 1 if runs were left out, 2 for bad input, or 130 after Ctrl-C."""
    _write_any_character()
    arguments = build_parser().parse_args(argv)
    sys.unraisablehook = _interrupt_again
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # whatever read the output has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        print(f"faultflux: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("faultflux: interrupted", file=sys.stderr)
        return 130
