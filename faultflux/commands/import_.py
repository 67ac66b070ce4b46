"""`faultflux import`."""

import argparse
import sys
from collections import Counter


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "import",
        help="turn measured recordings into a dataset",
        description="Make one run of each CSV, text, xlsx, MAT, TDMS, UFF 58, LVM, WAV, NumPy or HDF5 file.",
    )
    parser.add_argument("files", nargs="+", metavar="FILE", help="a recording, a folder or a pattern")
    parser.add_argument("-o", "--output", required=True, metavar="DATA.h5")
    parser.add_argument("--labels", metavar="FILE.csv", help="a table with the columns file and label")
    parser.add_argument(
        "--label", metavar="NAME", help="the label of all files (default: each folder's name)"
    )
    parser.add_argument("--signal", choices=("vibration", "current"), default="vibration")
    parser.add_argument(
        "--channels",
        nargs="+",
        metavar="NAME",
        help="names, patterns or positions from 1 (default: all signals)",
    )
    parser.add_argument("--sample-rate", type=float, metavar="HZ", help="for files that state none")
    parser.add_argument(
        "--ignore-clock",
        action="store_true",
        help="take the given rate whatever a file's times and header say",
    )
    parser.add_argument("--skip-bad", action="store_true", help="leave out bad files, and exit with status 1")
    parser.add_argument("--force", action="store_true", help="replace DATA.h5 if it exists")
    parser.set_defaults(run=run)


def run(arguments: argparse.Namespace) -> int:
    from faultflux.importing import import_recordings

    results = import_recordings(
        arguments.files,
        arguments.output,
        labels=arguments.labels,
        label=arguments.label,
        signal=arguments.signal,
        channels=arguments.channels,
        sample_rate=arguments.sample_rate,
        ignore_clock=arguments.ignore_clock,
        skip_bad=arguments.skip_bad,
        force=arguments.force,
    )
    runs = [result for result in results if not result.reason]
    seconds = sum(run.samples / run.sample_rate for run in runs)
    print(f"{arguments.output}: {len(runs)} run{'s' * (len(runs) != 1)}, {seconds:g} s of {arguments.signal}")
    print(
        "classes  " + ", ".join(f"{label} ({n})" for label, n in Counter(run.label for run in runs).items())
    )
    _tally("rate", [f"{run.sample_rate:.10g} Hz, {run.rate_origin}" for run in runs])
    _tally("channels", [f"{', '.join(run.channels)} in {run.units or 'no stated unit'}" for run in runs])
    for result in results:
        if result.reason:
            print(f"faultflux: left out {result.reason}", file=sys.stderr)
    return int(len(runs) < len(results))


def _tally(title: str, entries: list[str], most: int = 10) -> None:
    counts = Counter(entries)
    for entry, count in counts.most_common(most):
        print(f"{title:9}{entry}" + (f" ({count})" if len(counts) > 1 else ""))
    if len(counts) > most:
        print(f"{title:9}and {len(counts) - most} others")
