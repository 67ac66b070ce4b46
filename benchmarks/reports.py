"""The cost of detectability and of a page, and how often a null fault is found.

python benchmarks/reports.py DATA.h5  # a generated dataset in which no run failed, as the default study's
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import h5py

from faultflux.datasets.detectability import detectability, inseparable_classes
from faultflux.generate import generate
from faultflux.report import report
from faultflux.store.index import run_index

NULLS = {f"null {k}": [{"static_eccentricity": 1e-6}] for k in range(4)}


def enlarged(source, path, runs):
    """The dataset with more motors, which are links to those that it has."""
    with h5py.File(shutil.copy(source, path), "r+") as file:
        group, index = file["runs"], run_index(file)
        motors = len({key.motor for key in index.values()})
        for copy in range(1, runs // len(index) + 1):
            for name, key in index.items():
                link = key._replace(motor=key.motor + copy * motors).name
                group.id.links.create_hard(link.encode(), group.id, name.encode())
    return path


def costs(path, scratch):
    for job in (
        inseparable_classes,
        detectability,
        lambda path: report(path, scratch / "page.html", force=True),
    ):
        started = time.process_time()
        job(path)
        print(f"{time.process_time() - started:6.2f} s", end="")
    print(f"{(scratch / 'page.html').stat().st_size / 1e6:6.1f} MB  {path.name}")


def false_alarms(scratch, motors, seeds=range(20, 25)):
    faults, pairs = [], []
    for seed in seeds:
        study = {
            "classes": {"He": []} | NULLS,
            "operation": {"speed": [1000, 3000], "load": 5},
            "duration": 0.4,
        }
        study |= {"motors": motors, "seed": seed}
        found = detectability(generate(study, scratch / "null.h5", 1, force=True, progress=False).path)
        faults += [each.detectable for each in found.faults]
        pairs += [pair.separable for pair in found.pairs]
    print(f"{motors} motors: {sum(faults)}/{len(faults)} detectable, {sum(pairs)}/{len(pairs)} separable")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        scratch, data = Path(folder), Path(sys.argv[1])
        print("CPU time of inseparable_classes, detectability and report; the first report has the imports")
        costs(data, scratch)
        costs(enlarged(data, scratch / "100000-runs.h5", 100_000), scratch)
        for motors in (1, 2, 4, 8):
            false_alarms(scratch, motors)
