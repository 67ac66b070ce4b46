"""Systems unlike a developer's: a code page, a log for a terminal, no home, a read-only installation."""

import io
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import faultflux
from faultflux import progress
from faultflux.cli import main
from faultflux.progress import ProgressBar
from faultflux.store.dataset import Run, Signal, create_dataset, write_run


def test_redirected_output_is_utf8_whatever_the_code_page(tmp_path, monkeypatch):
    with create_dataset(tmp_path / "data.h5") as file:
        attrs = {"label": "0.5 Ω", "motor": "", "sample_rate": 1.0}
        write_run(file, Run("a", attrs, {"vibration": Signal(np.zeros(4), "m/s²", ("x",))}))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(redirected := io.BytesIO(), "cp1251"))
    assert main(["info", str(tmp_path / "data.h5")]) == 0
    assert "0.5 Ω" in redirected.getvalue().decode() and "m/s²" in redirected.getvalue().decode()


@pytest.mark.parametrize(("interval", "counts"), [(0, [250, 500, 750, 1000]), (1000, [1000])])
def test_a_log_gets_a_few_plain_lines(capsys, monkeypatch, interval, counts):
    monkeypatch.setattr(progress, "LOG_INTERVAL", interval)
    for _ in (bar := ProgressBar("runs", "run", True, range(1000), mininterval=0, miniters=1)):
        bar.set_postfix_str("a remark")
    lines = capsys.readouterr().err.split("\n")
    assert [line.partition(" in ")[0] for line in lines] == [*(f"runs: {n} of 1000" for n in counts), ""]
    assert all(line.isprintable() for line in lines)


@pytest.mark.parametrize("shown", [True, False])
def test_a_terminal_gets_a_bar_if_it_is_wanted(capsys, monkeypatch, shown):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(ProgressBar("runs", "run", shown, range(3))) == [0, 1, 2]
    assert ("\rruns: 100%" in capsys.readouterr().err) == shown


IMPORT_EVERY_KERNEL = """
import numpy, faultflux.generate, faultflux.train.mgadf
from faultflux.cache import cached
assert faultflux.train.mgadf.GrayImage().transform(numpy.zeros((1, 1, 8, 8))).size
assert cached("entry", lambda: {"one": numpy.ones(1)})["one"] == 1
"""


@pytest.mark.skipif(os.name == "nt", reason="Windows takes its folders from elsewhere")
@pytest.mark.parametrize("chosen", [True, False], ids=["FAULTFLUX_CACHE", "no cache"])
def test_a_read_only_installation_needs_no_home(tmp_path, chosen):
    """A file in a folder's place stops root too, as permissions would not."""
    package = tmp_path / "faultflux"
    shutil.copytree(Path(faultflux.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for module in list(package.rglob("__init__.py")):
        module.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    settings = {"HOME": str(tmp_path / "home"), "TMPDIR": str(tmp_path), "PATH": os.environ["PATH"]}
    settings |= {"FAULTFLUX_CACHE": "cache"} if chosen else {}
    subprocess.run([sys.executable, "-c", IMPORT_EVERY_KERNEL], cwd=tmp_path, env=settings, check=True)
    assert bool(list(tmp_path.rglob("*.nbc"))) == bool(list(tmp_path.rglob("entry.npz"))) == chosen
