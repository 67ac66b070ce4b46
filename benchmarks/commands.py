"""Every command and its Python call, cold and warm, on a small input and on ten times that, with peak memory.

    python benchmarks/commands.py [--only WORD...] [--folder KEEP]

`cold` is a command with an empty map cache, and `warm` the same again. `call` is the Python call in a new
process, imports included, and `again` a second call there. Memory is the sum over the command's processes.
The kernels are compiled beforehand. The machine is one that nothing was tuned on.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil

MACHINE = str(Path(__file__).with_name("wheel-72s12p.toml"))
STUDY = """
machine = {machine}
duration = 1.0
motors = {motors}
[operation]
speed = [500, 700, 900, {{ ramp = [700, 750] }}]
load = 80
[classes]
Healthy = []
Mixed = [{{ static_eccentricity = 0.1 }}, {{ dynamic_eccentricity = 0.1 }}]
Both = [
    {{ static_eccentricity = 0.1 }},
    {{ dynamic_eccentricity = 0.1 }},
    {{ turn_short = 0.05, resistance = 0.1 }},
]
"""
TIMED_TWICE = """
import time
for _ in range(2):
    started = time.perf_counter()
    from faultflux.{module} import {function}
    {function}({arguments})
    print("\\n", time.perf_counter() - started, end="", file=open("times.txt", "a"))
"""


def cases():
    """The command's arguments, then the module, the function and its arguments."""
    forced = ", force=True"
    yield "generate study.toml -o data.h5 --force", "generate", "generate", "'study.toml', 'data.h5'" + forced
    yield "generate study.toml -o new.h5 --dry-run", "generate", "dry_run", "'study.toml', 'new.h5'"
    yield "solve machine.toml --points points.csv", "solve", "solve", "'machine.toml', 'points.csv'"
    yield "show servo-750w", "config", "builtin_text", "'servo-750w'"
    yield "info data.h5", "datasets", "info", "'data.h5'"
    yield (
        "import bench --label x -o bench.h5 --force",
        "datasets",
        "import_recordings",
        "['bench'], 'bench.h5', label='x'" + forced,
    )
    yield "train data.h5 -o fusion --force", "train", "train", "'data.h5', 'fusion'" + forced
    for model, more, keywords in ("resnet9", " --epochs 1", ", epochs=1"), ("mgadf-forest", "", ""):
        command = f"train data.h5 -o {model} --model {model}{more} --force"
        yield command, "train", "train", f"'data.h5', '{model}', model='{model}'{keywords}" + forced
    yield "diagnose fusion data.h5", "diagnose", "diagnose", "'fusion', ['data.h5']"
    yield "diagnose fusion bench", "diagnose", "diagnose", "'fusion', ['bench']"
    for source in "data.h5", "fusion":
        yield f"report {source} -o page.html --force", "report", "report", f"'{source}', 'page.html'" + forced
    for output in "data.mat", "data.parquet", "data.csv":
        yield f"export data.h5 -o {output} --force", "export", "export", f"'data.h5', '{output}'" + forced
    yield (
        "export data.h5 -o images --size 64 --hop 5000 --force",
        "export",
        "export",
        "'data.h5', 'images', size=64, hop=5000" + forced,
    )


def prepare(folder, scale):
    (folder / "bench").mkdir(parents=True, exist_ok=True)
    (folder / "machine.toml").write_bytes(Path(MACHINE).read_bytes())
    (folder / "study.toml").write_text(STUDY.format(machine=json.dumps(MACHINE), motors=5 * scale))
    angles = np.arange(20 * scale) * 0.5
    currents = -50 * np.sin(np.radians(6 * angles[:, None] - [0, 120, 240]))
    save(folder / "points.csv", "angle,ia,ib,ic", angles, currents)
    seconds, noise = np.arange(20_000) / 10_000, np.random.default_rng(0)
    for number in range(5 * scale):
        currents = 50 * np.sin(2 * np.pi * (70 * seconds[:, None] - np.arange(3) / 3))
        save(folder / f"bench/{number}.csv", "time,ia,ib,ic", seconds, noise.normal(currents, 0.15))


def save(path, header, *columns):
    np.savetxt(path, np.column_stack(columns), "%.7g", ",", header=header, comments="")


def measure(arguments, folder, cache):
    """Seconds, and MB."""
    environment, peak = os.environ | {"FAULTFLUX_CACHE": str(cache)}, 0
    with (folder / "log.txt").open("wb") as log:
        started = time.perf_counter()
        job = psutil.Popen([sys.executable, *arguments], cwd=folder, env=environment, stdout=log, stderr=log)
        while True:
            try:
                peak = max(peak, sum(each.memory_info().rss for each in [job, *job.children()]))
                pause = min(0.05 + (time.perf_counter() - started) / 20, 1)  # looking takes time from the job
                status = subprocess.Popen.wait(job, pause)
                break
            except subprocess.TimeoutExpired, psutil.NoSuchProcess:
                continue
    assert status == 0, (folder / "log.txt").read_text(errors="replace")
    return time.perf_counter() - started, peak / 1e6


def row(case, folder):
    command, module, function, arguments = case
    with tempfile.TemporaryDirectory() as empty:
        cache = folder / "cache" if command.startswith("generate") and "dry" not in command else Path(empty)
        (cold, first), (warm, second) = (
            measure(["-m", "faultflux", *command.split()], folder, cache) for _ in range(2)
        )
        measure(
            ["-c", TIMED_TWICE.format(module=module, function=function, arguments=arguments)], folder, cache
        )
    call, again = map(float, (folder / "times.txt").read_text().split()[-2:])
    return [f"{seconds:.3g}" for seconds in np.round([cold, warm, call, again], 2)] + [
        f"{max(first, second):.0f}"
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", default=[""], help="commands that hold one of these words")
    parser.add_argument("--folder", type=Path, help="keep the files and the map cache here, for --only")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        root = (options.folder or Path(scratch)).resolve()
        for scale in 1, 10:
            prepare(root / str(scale), scale)
        (root / "1/tiny.toml").write_text(
            "motors = 1\nsolver.mesh_size = 3\nsolver.current_step = 5\nclasses.x = []"
        )
        measure(["-m", "faultflux", "generate", "1/tiny.toml", "--force"], root, root / "tiny")
        print(
            "| seconds; small, then ten times | cold | warm | call | again | MB |\n|---|---|---|---|---|---|"
        )
        for case in cases():
            if any(word in case[0] for word in options.only):
                cells = map(", ".join, zip(*(row(case, root / str(scale)) for scale in (1, 10))))
                print(f"| `{case[0].removesuffix(' --force')}` |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
