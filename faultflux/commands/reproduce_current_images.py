"""`faultflux reproduce current-images`."""

import argparse
import json
import sys


def add_parser(experiments: argparse._SubParsersAction) -> None:
    parser = experiments.add_parser("current-images", help="ResNets on autocorrelation images of the current")
    add = parser.add_argument
    add("-o", "--output", metavar="FOLDER", help="default: current-images, or current-images-full")
    add(
        "--full",
        action="store_true",
        help="epochs of 35,000 images, every encoder and five folds; needs a GPU or days",
    )
    add(
        "--machines",
        nargs="+",
        metavar="NAME",
        help="built-in names or TOML files (default: ipm-9s8p and prius-2004)",
    )
    add("--seed", type=int, default=0, metavar="N")
    add("--jobs", type=int, metavar="N", help="processes (default: one a core, or one training on a GPU)")
    add("--device", metavar="NAME", help="cpu, cuda, cuda:1 or mps (default: the GPU when there is one)")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.reproduce.current_images import DEFAULT, FULL, MACHINES, reproduce
    from faultflux.reproduce.current_images_write_up import tables

    size, folder = (FULL, "current-images-full") if arguments.full else (DEFAULT, "current-images")
    output, machines = arguments.output or folder, arguments.machines or MACHINES
    results = reproduce(
        output, size, machines, arguments.seed, arguments.jobs, arguments.device, progress=True
    )
    print(json.dumps(results) if arguments.json else tables(size.name, results))
    print(f"wrote the tables and figures to {output}; start at its README.md", file=sys.stderr)
