"""`faultflux generate`."""

import argparse
import sys

MOST_LISTED = 20


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("generate", help="simulate a study and write a labelled dataset")
    parser.add_argument(
        "study", metavar="STUDY", nargs="?", default="default", help="built-in name or TOML file"
    )
    parser.add_argument("-o", "--output", metavar="DATA.h5", default="data.h5")
    parser.add_argument("--jobs", type=int, metavar="N", help="worker processes (default: all cores)")
    parser.add_argument("--force", action="store_true", help="replace the output if it exists")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from faultflux.generate import generate

    done = generate(arguments.study, arguments.output, arguments.jobs, arguments.force)
    print("current loop margins: {:.1f} dB, {:.0f} degrees".format(*done.margins[:2]))
    print("speed loop margins: {:.1f} dB, {:.0f} degrees".format(*done.margins[2:4]))
    print(f"{done.path}: {done.runs} runs")
    if done.failed:
        print(f"faultflux: left out {len(done.failed)} runs, recorded under /failed:", file=sys.stderr)
        for name, reason in list(done.failed.items())[:MOST_LISTED]:
            print(f"  {name}: {reason}", file=sys.stderr)
    return 1 if done.failed else 0
