"""`faultflux diagnose`."""

import argparse
import dataclasses
import json
import sys

from faultflux.commands.arguments import DEVICE_HELP


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "diagnose",
        help="name the fault in recordings with a trained model",
        description="Give the class, its probability and its severity for each recording, or say that the "
        "recording is unlike the training data.",
    )
    add = parser.add_argument
    add("model", metavar="MODEL", help="a folder that `faultflux train` wrote")
    add("files", nargs="+", metavar="FILE", help="a recording, a dataset, a folder or a pattern")
    add("--signal", metavar="NAME", help="what the files hold (default: found from their names and units)")
    add(
        "--channels",
        nargs="+",
        metavar="NAME",
        help="names, patterns or positions from 1, in the model's order",
    )
    add("--sample-rate", type=float, metavar="HZ", help="for files that state none")
    add(
        "--ignore-clock",
        action="store_true",
        help="take the given rate whatever a file's times and header say",
    )
    add("--device", metavar="NAME", help=DEVICE_HELP)
    add("--json", action="store_true", help="print a list of objects")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.diagnose import diagnose

    names = "signal", "channels", "sample_rate", "ignore_clock", "device"
    options = {name: getattr(arguments, name) for name in names}
    diagnoses = diagnose(arguments.model, arguments.files, **options)
    if any(not one.calibrated and not one.reason for one in diagnoses):
        print(
            "faultflux: the probabilities are not calibrated; the model was not scored on unseen recordings "
            "of this kind",
            file=sys.stderr,
        )
    if arguments.json:
        print(json.dumps([dataclasses.asdict(one) for one in diagnoses]))
        return
    for one in diagnoses:
        name = one.file if one.run is None else f"{one.file}/{one.run}"
        if one.reason:
            print(f"{name}: {one.label}; {one.reason}")
            continue
        first, second = sorted(one.probabilities.items(), key=lambda item: -item[1])[:2]
        severity = "" if one.severity is None else f", severity {one.severity:.3g}"
        print(f"{name}: {first[0]} {first[1]:.1%}{severity}; then {second[0]} {second[1]:.1%}")
