"""`faultflux reproduce mgadf`."""

import argparse
import json
import sys
from pathlib import Path


def add_parser(experiments: argparse._SubParsersAction) -> None:
    parser = experiments.add_parser("mgadf", help="a tuned forest on the textures of three fused sensors")
    add = parser.add_argument
    add("--data", metavar="DATA.h5", help="a dataset (default: simulate the built-in study mgadf)")
    add(
        "-o",
        "--output",
        metavar="FOLDER",
        help="default: DATA-mgadf-studies, or mgadf-studies, in this folder",
    )
    add("--signal", metavar="NAME", help="default: vibration, or else current")
    add("--channels", nargs=3, metavar="NAME", help="red, green and blue: names, or positions from 1")
    add("--windows", type=int, default=3600, metavar="N", help="about how many (default: the paper's 3600)")
    add("--seeds", type=int, default=3, metavar="N", help="how often each split is drawn (default: 3)")
    add("--epochs", type=int, default=8, metavar="N", help="of the CNN (default: 8); 0 leaves it out")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.reproduce.mgadf import reproduce
    from faultflux.reproduce.mgadf_tables import tables

    prefix = f"{Path(arguments.data).stem}-" if arguments.data else ""
    output = arguments.output or f"{prefix}mgadf-studies"
    options = {
        name: getattr(arguments, name) for name in ("signal", "channels", "windows", "seeds", "epochs")
    }
    results = reproduce(arguments.data, output, progress=True, **options)
    print(json.dumps(results) if arguments.json else tables(results))
    print(f"wrote {Path(output) / 'README.md'}, with figures", file=sys.stderr)
