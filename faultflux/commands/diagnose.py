"""`faultflux diagnose`."""

import argparse
import dataclasses
import json
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from faultflux.commands.arguments import DEVICE_HELP

if TYPE_CHECKING:
    from faultflux.diagnose import Diagnosis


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
    add(
        "--report",
        nargs="?",
        const="diagnosis.html",
        metavar="PAGE.html",
        help="also write a page with intervals, course in time and spectrum (default: diagnosis.html)",
    )
    add("--force", action="store_true", help="replace that page if it exists")
    add("--json", action="store_true", help="print a list of objects")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> None:
    from faultflux.diagnose import diagnose
    from faultflux.report import report_diagnosis

    names = "signal", "channels", "sample_rate", "ignore_clock", "device"
    options = {name: getattr(arguments, name) for name in names}
    if arguments.report:
        diagnoses = report_diagnosis(
            arguments.model, arguments.files, arguments.report, arguments.force, **options
        )
        print(f"wrote {arguments.report}", file=sys.stderr)
    else:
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
        print(*_lines(one), sep="\n  ")
    if hidden := dict.fromkeys(name for one in diagnoses for name in one.cannot_show):
        print(f"faultflux: these signals cannot show: {', '.join(hidden)}", file=sys.stderr)


def _lines(one: Diagnosis) -> Iterator[str]:
    name = one.file if one.run is None else f"{one.file}/{one.run}"
    first, *others = (
        f"{label} {p:.1%}" for label, p in sorted(one.probabilities.items(), key=lambda item: -item[1])
    )
    severity = "" if one.severity is None else f", severity {one.severity:.3g}"
    then = f"; then {others[0]}" if others else ""
    yield f"{name}: {one.label}; {one.reason}" if one.reason else f"{name}: {first}{severity}{then}"
    for kind, fault in one.faults.items():
        interval = f"{fault.severity:.3f} ({fault.low:.3f} to {fault.high:.3f})"
        yield f"{kind} {interval}{'' if fault.present else ', as in a healthy motor'}"
    for stretch in one.stretches if one.changes else ():
        yield f"{stretch.start:.2f} to {stretch.end:.2f} s: {stretch.label}"
