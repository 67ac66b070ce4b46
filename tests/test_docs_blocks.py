"""The Python blocks of each page run as written, in order and in one namespace."""

import ast
import functools
import re
import runpy
import shutil
import sys
import types
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
from rig import COARSE

from faultflux.datasets import import_recordings
from faultflux.generate import generate

ROOT = Path(__file__).parents[1]
TUTORIAL = ROOT / "docs" / "tutorial.md"
BLOCK = re.compile(r"^```python\n(.*?)^```", re.S | re.M)
PAGES = [
    page
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    if page != TUTORIAL and BLOCK.search(page.read_text("utf-8"))
]


def write_bench():
    """bench.h5: three recordings of three accelerometers in each of two classes."""
    random, time = np.random.default_rng(0), np.arange(1024) / 5000
    for label, frequency in {"healthy": 50, "worn": 400}.items():
        Path("bench", label).mkdir(parents=True)
        for number in range(3):
            signal = np.sin(2 * np.pi * frequency * time)[:, None] + random.normal(0, 0.1, (len(time), 3))
            np.save(f"bench/{label}/run{number}.npy", signal)
    import_recordings("bench", "bench.h5", sample_rate=5000)


def write_sweep():
    solver = "".join(f"{key} = {value}\n" for key, value in COARSE.items())
    study = f"motors = 1\nduration = 0.05\n[operation]\nspeed = 1000\nload = 5\n[solver]\n{solver}"
    Path("sweep.toml").write_text(study)


USER_FILES = {"cluster.md": write_sweep, "mgadf.md": write_bench}  # what a reader has besides data.h5


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """The default study, shortened."""
    changes = {"motors": 5, "duration": 0.4, "operation": {"speed": 3000, "load": 5}, "solver": COARSE}
    return generate("default", tmp_path_factory.mktemp("docs") / "data.h5", jobs=1, **changes).path


@pytest.fixture
def local_clusters(monkeypatch):
    """Dask's clusters open no dashboard, and one of this machine stands in for SLURM's."""
    import distributed

    local = functools.partial(distributed.LocalCluster, host="127.0.0.1", dashboard_address=None)

    def slurm(**_):
        cluster = local(n_workers=1, threads_per_worker=1)
        return types.SimpleNamespace(
            scheduler_address=cluster.scheduler_address, scale=lambda jobs: None, close=cluster.close
        )

    monkeypatch.setattr(distributed, "LocalCluster", local)
    monkeypatch.setitem(sys.modules, "dask_jobqueue", types.SimpleNamespace(SLURMCluster=slurm))


@pytest.mark.usefixtures("local_clusters")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_blocks_of_a_page_run(page, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(data, "data.h5")
    if page.name in USER_FILES:
        USER_FILES[page.name]()
    text, namespace = page.read_text("utf-8"), {"__name__": "__main__"}
    for block in BLOCK.finditer(text):
        if "torch" in block[1] and not find_spec("torch"):
            pytest.skip("the rest of the page needs torch")
        code = ast.increment_lineno(ast.parse(block[1]), text.count("\n", 0, block.start(1)))
        exec(compile(code, page, "exec"), namespace)  # a traceback then shows the page's own lines


def test_the_tutorial_ends_in_the_right_diagnosis(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow = runpy.run_path(str(ROOT / "docs" / "follow_tutorial.py"))["follow"]
    followed = follow(re.sub(r"motor\.csv: .*", "", TUTORIAL.read_text("utf-8")))
    assert re.search(r"^motor\.csv: Weak .*severity 0\.25", followed, re.M)
