"""A job that is stopped in any way goes on, and gives the file of an unbroken one."""

import errno
import os
import random
import signal
import subprocess
import sys
import time

import h5py
import psutil
import pytest
from rig import contents

from faultflux import InputError
from faultflux.cli import main
from faultflux.generate import dry_run, generate
from faultflux.jobs import journal, output
from faultflux.store.dataset import runs_as_image
from faultflux.studies.runs import run_batch

posix = pytest.mark.skipif(os.name == "nt", reason="sends signals or sets limits that Windows lacks")
SLOWED = """
import signal, time
from faultflux.jobs.output import Output
signal.signal(signal.SIGINT, signal.default_int_handler)
Output.add = lambda *given, add=Output.add: add(*given) or time.sleep(0.3)
"""


def start(study, path, jobs, before=""):
    code = f"{before}\nfrom faultflux.generate import generate\ngenerate({study!r}, {str(path)!r}, {jobs})"
    return subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.PIPE, start_new_session=True)


def parts(path):
    return [part for part in path.parent.glob("*.unfinished/*.part") if not part.name.startswith(".")]


def await_parts(job, path, count):
    while len(parts(path)) < count:
        assert job.poll() is None, job.stderr.read()
        time.sleep(0.001)


def interrupted(study, path, monkeypatch, after):
    def keep(self, batch, image, real=journal.Journal.keep):
        if len(parts(path)) == after:
            raise KeyboardInterrupt
        real(self, batch, image)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(journal.Journal, "keep", keep)
        generate(study, path, jobs=1)


@posix
def test_kills_at_random_moments_change_no_byte(fleet, unbroken, tmp_path):
    path, moments = tmp_path / "data.h5", random.Random(1)
    for jobs, kill in (2, signal.SIGKILL), (1, signal.SIGINT), (1, signal.SIGKILL):
        job = start(fleet, path, jobs, SLOWED)
        await_parts(job, path, len(parts(path)) + 1)
        time.sleep(moments.uniform(0, 0.3))
        while job.poll() is None:  # Python drops an interrupt that arrives in a finaliser
            job.send_signal(kill)
            time.sleep(0.1)
        job.communicate(timeout=30)  # which returns only when the workers have gone too
        assert not path.exists()
    assert generate(fleet, path, jobs=1).reused >= 3
    assert path.read_bytes() == unbroken
    assert [each.name for each in tmp_path.iterdir()] == ["data.h5"]


def test_a_dead_worker_is_replaced(fleet, unbroken, tmp_path):
    job = start(fleet, tmp_path / "data.h5", 2)
    await_parts(job, tmp_path / "data.h5", 1)
    next(child for child in psutil.Process(job.pid).children() if "Loky" in str(child.cmdline())).kill()
    assert job.wait() == 0, job.communicate()
    assert (tmp_path / "data.h5").read_bytes() == unbroken


@posix
def test_a_full_disk_loses_no_run(fleet, unbroken, tmp_path):
    limit = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({len(unbroken) // 2},) * 2)"
    job = start(fleet, tmp_path / "data.h5", 1, limit)
    last_line = job.communicate()[1].decode().splitlines()[-1]
    assert last_line.startswith("OSError") and f"be written ({os.strerror(errno.EFBIG)})" in last_line
    assert job.returncode == 1
    assert not (tmp_path / "data.h5").exists()
    assert generate(fleet, tmp_path / "data.h5", jobs=1).reused >= 10
    assert (tmp_path / "data.h5").read_bytes() == unbroken


def test_a_job_that_cannot_fit_is_refused_at_once(fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(output.shutil, "disk_usage", lambda _: type("Usage", (), {"free": 1000}))
    with pytest.raises(InputError, match=r"the job needs .* GB"):
        generate(fleet, tmp_path / "data.h5")
    assert not list(tmp_path.iterdir())


def test_a_part_that_was_bad_when_written_is_run_again(fleet, unbroken, tmp_path, monkeypatch):
    def with_a_bad_checksum(runs):
        image = bytearray(runs_as_image(runs))
        image[44] ^= 1  # of HDF5's superblock
        return bytes(image)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"could not be written \(.*checksum"):
        patch.setattr("faultflux.generate.runs_as_image", with_a_bad_checksum)
        generate(fleet, tmp_path / "data.h5", jobs=1)
    assert parts(tmp_path / "data.h5")
    assert generate(fleet, tmp_path / "data.h5", jobs=1).path.read_bytes() == unbroken


def test_a_damaged_part_is_run_again(fleet, unbroken, tmp_path, monkeypatch):
    interrupted(fleet, path := tmp_path / "data.h5", monkeypatch, after=5)
    cut, flipped, empty = parts(path)[:3]
    cut.write_bytes(cut.read_bytes()[:-9])
    content = bytearray(flipped.read_bytes())
    content[9000] ^= 1
    flipped.write_bytes(content)
    empty.write_bytes(b"")
    assert dry_run(fleet, path).new_runs == 22
    assert generate(fleet, path, jobs=1).reused == 2
    assert path.read_bytes() == unbroken


def test_another_study_neither_uses_nor_removes_unfinished_runs(fleet, unbroken, tmp_path, monkeypatch):
    interrupted(fleet, path := tmp_path / "data.h5", monkeypatch, after=5)
    assert generate(fleet, path, jobs=1, seed=2, motors=1).reused == 0
    assert generate(fleet, path, jobs=1, force=True).reused == 5
    assert path.read_bytes() == unbroken


def test_a_second_job_on_one_output_is_refused(fleet, unbroken, tmp_path, monkeypatch):
    def runs(study, batch):
        with pytest.raises(InputError, match="another job is writing it"):
            generate(fleet, tmp_path / "data.h5", force=True)
        return run_batch(study, batch)

    monkeypatch.setattr("faultflux.generate.run_batch", runs)
    assert generate(fleet, tmp_path / "data.h5", jobs=1).path.read_bytes() == unbroken


def test_a_file_that_appears_meanwhile_is_kept(fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "faultflux.generate.run_batch", lambda *_: (tmp_path / "data.h5").write_text("mine") and []
    )
    with pytest.raises(InputError, match="another program"):
        generate(fleet, tmp_path / "data.h5", jobs=1)
    assert (tmp_path / "data.h5").read_text() == "mine"


def test_more_motors_and_classes_add_only_their_runs(fleet, unbroken, tmp_path, monkeypatch):
    path = generate(
        fleet, tmp_path / "data.h5", jobs=1, motors=5, classes={"Se": fleet["classes"]["Se"]}
    ).path
    with h5py.File(path, "a") as file:
        file.attrs["note"] = "mine"
    simulated = []
    monkeypatch.setattr(
        "faultflux.generate.run_batch", lambda *given: simulated.append(given) or run_batch(*given)
    )
    assert (generate(fleet, path, jobs=1).reused, len(simulated)) == (5, 19)
    (tmp_path / "unbroken.h5").write_bytes(unbroken)
    assert contents(path) == contents(tmp_path / "unbroken.h5")
    with h5py.File(path) as file:
        assert file.attrs["note"] == "mine"
    before = path.stat().st_mtime_ns
    assert (generate(fleet, path, jobs=1).reused, len(simulated), path.stat().st_mtime_ns) == (24, 19, before)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seed": 2}, "differs in 'seed'"),
        ({"record": "vibration"}, "differs in 'record'"),
        ({"motors": 3}, "has 12 motors"),
        ({"classes": {"He": [], "Se": [{"static_eccentricity": 0.03}]}}, "changes its class 'Se'"),
    ],
)
def test_another_studys_file_is_kept(fleet, unbroken, tmp_path, changes, cause):
    (tmp_path / "data.h5").write_bytes(unbroken)
    with pytest.raises(InputError, match=f"exists already, and .*{cause}.*--force"):
        generate(fleet, tmp_path / "data.h5", **changes)
    assert [each.read_bytes() for each in tmp_path.iterdir()] == [unbroken]


def test_a_dry_run_writes_nothing_and_comes_near(fleet, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("FAULTFLUX_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    assert main(["generate", "current-images", "--dry-run"]) == 0
    assert "1,250" in capsys.readouterr().out
    fresh = fleet | {"solver": fleet["solver"] | {"current_step": 4.9}, "duration": 0.5, "motors": 2}
    expected = dry_run(fresh)
    assert not list(tmp_path.iterdir())
    done = generate(fresh, jobs=1)
    assert expected.runs == done.runs
    assert expected.size == pytest.approx(done.path.stat().st_size, rel=0.05)
    assert done.solves <= expected.solves <= 2 * done.solves
    assert dry_run(fresh, "other.h5").solves == 0
