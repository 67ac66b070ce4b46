"""Workers on a Dask cluster, which need no disk in common with the client or each other.

A worker that misses an entry in its own cache asks the client, through the scheduler, and keeps the answer.
If the client lacks it too, the first to ask makes it and hands it in. So an entry is made once in the
cluster, sent to each cache once, and outlives the job in the client's.
"""

import os
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, Queue, get_client, get_worker
from filelock import Timeout
from threadpoolctl import threadpool_limits

from faultflux import cache
from faultflux.argument_types import checked_value
from faultflux.errors import InputError
from faultflux.jobs.workers import TASKS_PER_WORKER, Workers, in_flight
from faultflux.studies.study import simulation_digest

CONNECT_TIME = 10  # s
POLL_TIME = 0.1  # s between two requests for an entry that another worker is making
MAKE, WAIT = "make", "wait"

_one_task = threading.Lock()  # the threads of a process would share one field solver


class Cluster(Workers):
    def __init__(self, client: Client) -> None:
        self._client, self._executor = client, client.get_executor(pure=False)
        self._requests = Queue(f"faultflux-{uuid.uuid4().hex}", client)
        self._makers: dict[str, str] = {}  # the worker that is at each entry
        self._workers: tuple[float, dict[str, int]] = 0.0, {}
        self._failure: Exception | None = None

    def spread(self, task: Callable, arguments: Iterable[tuple]) -> Iterator[tuple[int, Any]]:
        submit = partial(self._executor.submit, _on_worker, self._requests.name, simulation_digest(), task)
        try:
            yield from in_flight(submit, enumerate(arguments), self._room)
        except KilledWorker:
            raise ChildProcessError("workers keep dying on one task, perhaps for lack of memory") from None
        except CancelledError:
            raise ConnectionError(
                "the scheduler is gone; the same command goes on from the finished runs"
            ) from None

    def _room(self) -> int:
        if self._failure:
            raise self._failure
        return TASKS_PER_WORKER * max(4, sum(self._threads().values()))

    def _threads(self) -> dict[str, int]:
        """Of each worker, at most a second ago. Workers may come and go."""
        if time.monotonic() > self._workers[0]:
            self._workers = time.monotonic() + 1, self._client.nthreads()
        return self._workers[1]

    def serve(self) -> None:
        """Answer the workers until `stop`."""
        try:
            while request := self._requests.get():
                name, worker, reply_to, made = request
                if reply_to:
                    Queue(reply_to, self._client).put(self._answer(name, worker))
                    continue
                self._makers.pop(name, None)
                if made and cache.load(name) is None:  # the worker may share this cache
                    cache.store(name, made)
        except Exception as error:  # such as a full disk; the job's own thread raises it
            self._failure = error

    def _answer(self, name: str, worker: str) -> bytes | str:
        if (arrays := cache.load(name)) is not None:
            return cache.pack(arrays)
        maker = self._makers.get(name, worker)
        if maker != worker and (maker in self._threads() or maker in self._client.nthreads()):
            return WAIT
        self._makers[name] = worker
        return MAKE

    def stop(self) -> None:
        self._requests.put(None)


@contextmanager
def connect(scheduler: str | Client) -> Iterator[Cluster]:
    """To an address, a scheduler file, or a client's cluster."""
    scheduler = checked_value("scheduler", scheduler, str | Path | Client)
    address = scheduler.scheduler.address if isinstance(scheduler, Client) else os.fspath(scheduler)
    where = {"scheduler_file" if Path(address).is_file() else "address": address}
    security = scheduler.security if isinstance(scheduler, Client) else None
    try:
        client = Client(**where, timeout=CONNECT_TIME, set_as_default=False, security=security)
    except (OSError, ValueError, KeyError) as error:
        raise InputError(f"scheduler: no Dask scheduler answers at '{address}' ({error})") from None
    with client:
        cluster = Cluster(client)
        server = threading.Thread(target=cluster.serve, daemon=True)
        server.start()
        yield cluster
        cluster.stop()
        server.join()


def _on_worker(requests: str, simulation: str, task: Callable, *arguments: Any) -> Any:
    if simulation != simulation_digest():
        raise InputError(f"scheduler: the worker {get_worker().address} has another version of faultflux")
    with _one_task, threadpool_limits(1), cache.obtaining_by(partial(_obtain, requests)):
        return task(*arguments)


def _obtain(requests: str, name: str, make: Callable[[], cache.Arrays], wait: bool) -> bytes:
    """On a worker: an entry from the client, or else made here and handed in."""
    worker, client = get_worker(), get_client()
    to_client, reply = Queue(requests, client), Queue(f"{requests}-{worker.id}", client)
    while True:
        to_client.put((name, worker.address, reply.name, None))
        if (answer := _await(reply)) == MAKE:
            break
        if answer != WAIT:
            return answer
        if not wait:
            raise Timeout(name)
        time.sleep(POLL_TIME)
    made = b""
    try:
        return (made := cache.pack(make()))
    finally:
        to_client.put((name, worker.address, None, made))


def _await(reply: Queue) -> Any:
    """A killed client never answers, but then the scheduler cancels its tasks."""
    worker = get_worker()
    while worker.state.tasks[worker.get_current_task()].state == "executing":
        try:
            return reply.get(timeout=2)
        except TimeoutError:
            continue
    raise ConnectionError("the job's client is gone")
