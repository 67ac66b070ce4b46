"""`faultflux datasheet`."""

import argparse
import json
import sys


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "datasheet", help="a machine's back-EMF, inductances, limits and visible faults"
    )
    parser.add_argument("machine", metavar="MACHINE", help="built-in name or TOML file")
    parser.add_argument("--report", metavar="PAGE.html", help="also write a page with plots")
    parser.add_argument("--force", action="store_true", help="replace an existing page")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with every curve")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.datasheet import datasheet, describe

    table = datasheet(arguments.machine, arguments.report, arguments.force)
    print(json.dumps(table) if arguments.json else describe(table))
    if arguments.report:
        print(f"wrote {arguments.report}", file=sys.stderr)
