"""`faultflux info`."""

import argparse
import json


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("info", help="summarise a dataset")
    parser.add_argument("data", metavar="DATA.h5")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.datasets.summary import describe, info

    summary = info(arguments.data)
    print(json.dumps(summary) if arguments.json else describe(summary))
