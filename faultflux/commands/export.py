"""`faultflux export`."""

import argparse

from faultflux.commands.arguments import parse_hold_out


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "export",
        help="write a dataset, a network or a machine's flux map for other tools",
        argument_default=argparse.SUPPRESS,
    )
    add = parser.add_argument
    add("source", metavar="DATA.h5|MODEL|MACHINE")
    add(
        "-o",
        "--output",
        required=True,
        metavar="FILE|FOLDER",
        help=".mat, .parquet, .csv, .onnx, or a folder of images",
    )
    add("--signal", nargs="+", metavar="NAME", help="default: all, or for images the encoder's")
    add("--force", action="store_true", help="replace an existing export")

    add = parser.add_argument_group("images", "as for `faultflux train`").add_argument
    add("--encoder", metavar="NAME", help="default: autocorrelation")
    add("--channels", nargs="+", metavar="NAME", help="names, or positions from 1 (default: all)")
    add("--window", type=int, metavar="SAMPLES", help="default: the encoder's")
    add("--hop", type=int, metavar="SAMPLES", help="default: one window")
    add("--split", metavar="motor|run|window", help="what is kept whole; window leaks")
    add("--hold-out", action="append", metavar="KEY=VALUE", help="test only here, such as speed=3000")
    add("--seed", type=int, metavar="N")
    add("--size", type=int, metavar="PIXELS", help="scale each image to this square")
    add("--jobs", type=int, metavar="N", help="default: all cores")

    add = parser.add_argument_group("flux map").add_argument
    add("--fault", action="append", metavar="F", help="such as 'demagnetization=0.25, poles=[1,2]'")
    add("--mesh-size", type=float, metavar="X", help="0.5 halves every element (default: 1)")
    add("--angle-step", type=float, metavar="X", help="0.5 halves the step (default: 1)")
    add("--current-step", type=float, metavar="X", help="1 is a fifth of the rated current (default: 2.5)")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.export import export

    options = {key: value for key, value in vars(arguments).items() if key != "run"}
    if "hold_out" in options:
        options["hold_out"] = parse_hold_out(options["hold_out"])
    exported = export(**options, progress=True)
    print(f"{', '.join(map(str, exported.paths))}: {exported.summary}")
