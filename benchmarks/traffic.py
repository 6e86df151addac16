"""Counts what a piece of work asks of a Dask scheduler and of its client."""

import contextlib
import socket
import threading
import time
from dataclasses import dataclass
from operator import sub
from unittest import mock

LOOPBACK = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}


@dataclass
class Traffic:
    """`tasks` leaves out those that make the user's own Dask collections. A round is some
    tasks that are submitted together."""

    tasks: int = 0
    rounds: int = 0
    sent: int = 0
    received: int = 0
    client_seconds: float = 0.0
    scheduler_seconds: float = 0.0

    @property
    def bytes(self):
        return self.sent + self.received


@contextlib.contextmanager
def watched(cluster):
    """A new client of a `LocalCluster`, and its `Traffic`, which is complete after the block.

    Bytes are counted at the client's sockets. Seconds are CPU time.
    """
    from distributed import Client, SchedulerPlugin

    traffic = Traffic()

    class Tasks(SchedulerPlugin):
        name = "counting"

        def update_graph(self, scheduler, *, tasks, **_):
            new = set(tasks) - seen
            seen.update(new)
            own = sum("clustergauge" in str(key) for key in new)
            traffic.tasks += own
            traffic.rounds += own > 1

    def counting(method, field):
        def call(*arguments):
            length = method(*arguments)
            if threading.get_ident() == talker:
                setattr(traffic, field, getattr(traffic, field) + length)
            return length

        return mock.patch.object(socket.socket, method.__name__, call)

    def seconds():
        own, scheduler = (time.clock_gettime(time.pthread_getcpuclockid(one)) for one in threads)
        return time.thread_time() + own, scheduler

    async def own_thread():
        return threading.get_ident()

    # Given an address, a client talks from a thread that it does not share with the scheduler.
    with Client(cluster.scheduler_address, direct_to_workers=False) as client:
        talker, seen = client.sync(own_thread), set()
        threads = talker, cluster.sync(own_thread)
        cluster.scheduler.add_plugin(Tasks())
        with counting(socket.socket.send, "sent"), counting(socket.socket.recv_into, "received"):
            before = seconds()
            try:
                yield client, traffic
            finally:
                traffic.client_seconds, traffic.scheduler_seconds = map(sub, seconds(), before)
                cluster.scheduler.remove_plugin(Tasks.name)
