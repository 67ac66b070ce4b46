"""A real Dask cluster on this machine, whose workers each have a cache of their own."""

import collections
import os
import threading
import time

import psutil
import pytest
from distributed import Client, LocalCluster

from faultflux import InputError
from faultflux.generate import generate
from faultflux.jobs import cluster as hub
from faultflux.simulation import Simulator


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workers")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None, "host": "127.0.0.1"}
    with LocalCluster(**options) as cluster, Client(cluster, set_as_default=False) as client:
        client.register_worker_callbacks(
            lambda: os.environ.update(FAULTFLUX_CACHE=str(folder / str(os.getpid())))
        )
        yield client


def test_a_cluster_with_a_dying_worker_gives_the_local_file(client, fleet, unbroken, tmp_path, monkeypatch):
    monkeypatch.setenv("FAULTFLUX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(Simulator, "run", lambda *_: pytest.fail("a run was simulated in the client"))
    answers, answer = collections.Counter(), hub.Cluster._answer

    def counted(self, name, worker):
        found = answer(self, name, worker)
        if (worker, found) != (doomed, hub.MAKE):  # what it was making is made again
            answers[found if isinstance(found, str) else worker, name] += 1
        return found

    def kill_a_worker(pid):
        while not list(tmp_path.glob("*.unfinished/*.part")):
            time.sleep(0.002)
        psutil.Process(pid).kill()

    monkeypatch.setattr(hub.Cluster, "_answer", counted)
    doomed, pid = next(iter(client.run(os.getpid).items()))
    threading.Thread(target=kill_a_worker, args=[pid], daemon=True).start()
    done = generate(fleet, tmp_path / "data.h5", scheduler=client.scheduler.address)
    assert done.path.read_bytes() == unbroken
    assert pid not in client.run(os.getpid).values()
    assert {count for (to, _), count in answers.items() if to != hub.WAIT} == {1}  # made once, sent once
    assert any(to.startswith("tcp") for to, _ in answers)
    assert (
        generate(fleet, tmp_path / "data.h5", scheduler=client, motors=13).solves == 0
    )  # the client kept them


def test_a_worker_of_another_version_is_refused(client, fleet, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "simulation_digest", lambda: "older")
    with pytest.raises(InputError, match="another version of faultflux"):
        generate(fleet, tmp_path / "data.h5", scheduler=client)


def test_a_bad_address_is_named(fleet, tmp_path):
    with pytest.raises(InputError, match="no Dask scheduler answers at 'nonsense://x'"):
        generate(fleet, tmp_path / "data.h5", scheduler="nonsense://x")
    assert not list(tmp_path.iterdir())
