"""Starts servers on loopback, and stops exactly those again."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path

HOST = "127.0.0.1"
START_SECONDS = 1800
_taken: set[int] = set()


def cache() -> Path:
    return Path(os.environ["SAMELAKE_REAL_CACHE"])


def free_port() -> int:
    """A port below the range that outgoing connections use, so that it stays free until its server starts."""
    for port in range(20000 + os.getpid() % 100 * 100, 32000):
        if port not in _taken:
            with socket.socket() as probe, suppress(OSError):
                probe.bind((HOST, port))
                _taken.add(port)
                return port
    raise RuntimeError("no port is free")


class Process:
    def __init__(
        self,
        stack: ExitStack,
        folder: Path,
        command: Sequence[str | Path],
        user: str | None = None,
        variables: Mapping[str, str] | None = None,
        stop_signal: signal.Signals = signal.SIGKILL,
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.log = folder / "log"
        with self.log.open("ab") as log:
            self._process = subprocess.Popen(
                command,
                cwd=folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                user=user,
                env={**os.environ, **(variables or {})},
            )
        stack.callback(self._process.wait)
        stack.callback(self._process.send_signal, stop_signal)

    def wait_until(self, is_ready: Callable[[], object]) -> None:
        """Calls `is_ready` until it raises nothing and does not return False."""
        deadline, last_error = time.monotonic() + START_SECONDS, None
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                if is_ready() is not False:
                    return
            except Exception as error:  # noqa: BLE001 - each client has errors of its own for "not yet".
                last_error = error
            time.sleep(0.25)
        raise RuntimeError(f"{self.log.parent.name} did not start:\n{self.log.read_text()[-3000:]}") from last_error

    def wait_for_port(self, port: int) -> None:
        self.wait_until(lambda: socket.create_connection((HOST, port), timeout=1).close())
