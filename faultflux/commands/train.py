"""`faultflux train`."""

import argparse
import json
import sys
import tomllib
from pathlib import Path
from typing import Any

from faultflux.commands.arguments import DEVICE_HELP, key_and_value, parse_hold_out
from faultflux.errors import InputError


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser("train", help="train a diagnosis model and score it on unseen motors")
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA.h5", help="one or several datasets, simulated or measured")
    add("-o", "--output", metavar="MODEL", help="the folder to write (default: DATA-NAME, in this folder)")
    add(
        "--model",
        metavar="NAME",
        help="fusion, resnet9, pyramid-resnet9, resnet15, cnn4, mgadf-forest, mgadf-untuned-forest, "
        "mgadf-svm, mgadf-bp or mgadf-rbf (default: fusion, or resnet9 with --encoder)",
    )
    add("--from", dest="base", metavar="MODEL", help="fine-tune this model on the dataset")
    add(
        "--encoder",
        metavar="NAME",
        help="dq-ripple (the networks' default for three currents), autocorrelation (for other signals), "
        "autocorrelation-fixed, array, swt, swt-raw, mgadf (the others' default), gadf, gasf, mtf or "
        "recurrence",
    )
    add(
        "--signal",
        nargs="+",
        metavar="NAME",
        help="measurable arrays, such as current, voltage or vibration (default for fusion: all)",
    )
    add("--channels", nargs="+", metavar="NAME", help="names, or positions from 1 (default: all)")
    add("--window", type=int, metavar="SAMPLES", help="default: the encoder's, or 0.2 s for fusion")
    add("--hop", type=int, metavar="SAMPLES", help="default: half a window, or less for a small dataset")
    add(
        "--split",
        metavar="motor|run|window",
        help="what is kept whole, or any attribute of the runs (default: motor, or run for recordings that "
        "name no motors); window is the papers' split, and leaks, as time does",
    )
    add(
        "--hold-out",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="test at a value of an attribute that is never trained on: speed=3000, dataset=rig",
    )
    add("--folds", type=int, nargs="?", const=5, metavar="N", help="cross-validate (5 folds unless given)")
    add(
        "--epochs",
        type=int,
        metavar="N",
        help="passes over the training windows (default for a network: until it has converged)",
    )
    add("--option", action="append", default=[], metavar="KEY=VALUE", help="another option of the model")
    add("--seed", type=int, default=0, metavar="N")
    add("--device", metavar="NAME", help=DEVICE_HELP)
    add("--force", action="store_true", help="replace an existing model")
    add("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.train import train
    from faultflux.train.defaults import model_name
    from faultflux.train.summary import describe

    hold_out = parse_hold_out(arguments.hold_out)
    pairs = (key_and_value("--option", text) for text in arguments.option)
    options = {key: _typed(value) for key, value in pairs}
    if arguments.epochs is not None:
        options["epochs"] = arguments.epochs
    kind = model_name(arguments.model, arguments.encoder)
    output = arguments.output or f"{Path(arguments.data[0]).stem}-{'fine-tuned' if arguments.base else kind}"
    names = ("model", "encoder", "signal", "channels", "window", "hop", "split", "folds", "seed", "device")
    chosen = {name: getattr(arguments, name) for name in (*names, "base", "force")}
    chosen |= {"data": arguments.data, "output": output, "hold_out": hold_out, "progress": True}
    if taken := sorted(options.keys() & chosen.keys()):
        raise InputError(f"--option {taken[0]}: is not an option of a model; see faultflux train --help")
    results = train(**chosen, **options).results
    print(json.dumps(results) if arguments.json else describe(results))
    print(f"saved the model in {output}", file=sys.stderr)


def _typed(value: str) -> Any:
    """A TOML value, or else the text itself."""
    try:
        return tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return value
