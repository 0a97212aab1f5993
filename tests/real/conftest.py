import os
import signal
import socket
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from processes import HOST
from servers import KEY, Servers
from sides import REGION

from engines import Engines


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--results", type=Path, help="write the oracle's table of results to this Markdown file")
    parser.addoption("--keep-pairs", type=Path, help="write each pair's files below this folder, and keep them")


@pytest.fixture(scope="session")
def servers() -> Iterator[Servers]:
    # None of the user's own AWS or PostgreSQL settings may reach a client, and no proxy may stand before loopback.
    for name in [name for name in os.environ if name.startswith(("AWS_", "PG", "PYICEBERG_"))]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ACCESS_KEY_ID=KEY,
        AWS_SECRET_ACCESS_KEY=KEY,
        AWS_REGION=REGION,
        AWS_DEFAULT_REGION=REGION,
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        SPARK_LOCAL_IP=HOST,
        PYSPARK_PYTHON=sys.executable,
        no_proxy=f"{HOST},localhost",
    )
    with ExitStack() as stack:

        def cancel(number: int, _frame: object) -> None:
            """Stops the servers here, since an engine's client may swallow an exception."""
            try:
                stack.close()
            finally:
                os._exit(128 + number)

        signal.signal(signal.SIGTERM, cancel)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="samelake-real-")))
        # PostgreSQL may run as another user.
        folder.chmod(0o755)
        yield Servers(stack, folder)


@pytest.fixture(scope="session")
def engines(servers: Servers) -> Engines:
    return Engines(servers)


@pytest.fixture
def unused_port() -> Iterator[int]:
    """Held without listening, so that it refuses connections and nothing else can take it."""
    with socket.socket() as holder:
        holder.bind((HOST, 0))
        yield holder.getsockname()[1]
