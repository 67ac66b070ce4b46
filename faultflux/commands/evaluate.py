"""`faultflux evaluate`."""

import argparse
import json
import sys

from faultflux.commands.arguments import DEVICE_HELP


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("evaluate", help="score saved models on other datasets and under noise")
    add = parser.add_argument
    add("models", nargs="+", metavar="MODEL")
    add("--data", nargs="+", action="extend", required=True, metavar="DATA.h5")
    add(
        "--snr",
        nargs="+",
        action="extend",
        type=float,
        default=[],
        metavar="DB",
        help="also under white noise",
    )
    add("--report", metavar="PAGE.html", help="also write a page")
    add("--channels", nargs="+", metavar="NAME", help="names, or positions from 1, in the models' order")
    add("--seed", type=int, default=0, metavar="N", help="of the noise")
    add("--device", metavar="NAME", help=DEVICE_HELP)
    add("--force", action="store_true", help="replace an existing page")
    add("--json", action="store_true", help="print one JSON list")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.evaluate import describe, evaluate

    options = {name: getattr(arguments, name) for name in ("report", "channels", "seed", "device", "force")}
    scores = evaluate(arguments.models, arguments.data, arguments.snr, progress=True, **options)
    print(json.dumps([score._asdict() for score in scores]) if arguments.json else describe(scores))
    if arguments.report:
        print(f"wrote {arguments.report}", file=sys.stderr)
