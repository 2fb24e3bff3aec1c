"""The demo's child processes, none of which may outlive it."""

import ctypes
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

GRACE = 15.0
"""How long a node may take to stop before it is killed."""
_PR_SET_PDEATHSIG = 1


class Processes:
    """Nodes by name, each with a log file. Leaving the `with` block stops them all."""

    def __init__(self, logs: Path) -> None:
        self._logs = logs
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        logs.mkdir(parents=True)

    def __enter__(self) -> "Processes":
        return self

    def __exit__(self, *_: object) -> None:
        self.ask_to_stop()
        deadline = time.monotonic() + GRACE
        for child in self._children.values():
            try:
                child.wait(max(deadline - time.monotonic(), 0.0))
            except subprocess.TimeoutExpired:
                child.kill()
                child.wait()

    def start(self, name: str, ros_arguments: Sequence[str]) -> None:
        """Start a node. Call it before this process has threads, which do not survive a fork."""
        command = [sys.executable, "-m", "mobile_dynamics.nodes", name, "--ros-args"]
        with self.log(name).open("xb") as log:
            self._children[name] = subprocess.Popen(
                [*command, *ros_arguments, "--disable-external-lib-logs"],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches only us, and we stop them in order.
                preexec_fn=_tie_to(os.getpid()),
            )

    def ask_to_stop(self) -> None:
        for child in self._children.values():
            child.terminate()

    def ended(self) -> dict[str, int]:
        """The exit code of each process that has one."""
        codes = {name: child.poll() for name, child in self._children.items()}
        return {name: code for name, code in codes.items() if code is not None}

    def all_ended(self) -> bool:
        return len(self.ended()) == len(self._children)

    def obituary(self, name: str) -> str:
        code = self._children[name].returncode
        cause = f"signal {-code}" if code < 0 else f"exit code {code}"
        return f"the {name} node ended with {cause}; see {self.log(name)}"

    def exceptions(self) -> list[str]:
        """A line for each node that has logged an exception, which a node survives."""
        return [
            f"the {name} node logged an exception; see {self.log(name)}"
            for name in self._children
            if b"Traceback" in self.log(name).read_bytes()
        ]

    def log(self, name: str) -> Path:
        return self._logs / f"{name}.log"


def _tie_to(parent: int) -> Callable[[], None] | None:
    """Has Linux stop a child when its parent dies, even by SIGKILL."""
    if sys.platform != "linux":
        return None
    prctl = ctypes.CDLL(None).prctl

    def tie() -> None:
        prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGTERM))
        if os.getppid() != parent:
            os._exit(1)

    return tie


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """A list that gains each request to stop, so that none cuts the shutdown short."""
    received: list[int] = []
    before = {
        number: signal.signal(number, lambda caught, _: received.append(caught))
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN  # nohup
    }
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
