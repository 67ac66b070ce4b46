"""`faultflux fit`."""

import argparse


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("fit", help="find a plausible machine for a data sheet")
    parser.add_argument(
        "sheet", metavar="SHEET.toml", help="poles, resistance, ld, lq, back_emf and [rating]"
    )
    parser.add_argument("-o", "--output", required=True, metavar="MACHINE.toml")
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.fit import fit

    print(*fit(arguments.sheet, arguments.output, arguments.force).notes, sep="\n")
    print(f"wrote {arguments.output}")
