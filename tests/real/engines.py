"""Runs a side's files with the real engine. Each engine starts once."""

import gc
import io
import json
import os
import runpy
import shutil
import subprocess
from contextlib import redirect_stdout
from functools import cached_property
from pathlib import Path
from unittest import mock

import pyiceberg.catalog
import trino
from processes import HOST, Process, cache, free_port
from pyiceberg.utils.config import Config
from pyspark.sql import SparkSession
from servers import USER, Servers

JDBC_DRIVERS = ("/usr/share/java/postgresql.jar", "/usr/share/java/mariadb-java-client.jar")
AWS_JARS = ("*-2.29.26.jar", "eventstream-*.jar", "reactive-streams-*.jar")


class Engines:
    def __init__(self, servers: Servers) -> None:
        self._servers = servers

    def run(self, engine: str, folder: Path) -> list[int]:
        """Returns the rows that the job's last step reads."""
        runners = {"spark": self._spark, "pyiceberg": _pyiceberg, "trino": self._trino, "pypaimon": _pypaimon}
        return runners[engine](folder)

    @cached_property
    def _spark_root(self) -> SparkSession:
        jars = cache() / "jars"
        found = [*jars.rglob("iceberg-spark-runtime-3.5_2.12-*.jar")]
        found += [jar for pattern in AWS_JARS for jar in jars.rglob(pattern) if "netty" not in jar.name]
        folder = self._servers.folder / "spark"
        settings = {
            "spark.master": "local[1]",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.log.level": "OFF",
            "spark.driver.host": HOST,
            "spark.driver.bindAddress": HOST,
            "spark.driver.memory": "2g",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            "spark.driver.extraClassPath": ":".join([*map(str, found), *JDBC_DRIVERS]),
            "spark.local.dir": str(folder),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        }
        session: SparkSession = SparkSession.builder.config(map=dict(settings)).getOrCreate()
        self._servers.stack.callback(session.stop)
        return session

    def _spark(self, folder: Path) -> list[int]:
        is_program = (folder / "job.py").exists()
        # A new session has catalogs of its own, so the same name can mean something else in each.
        session = self._spark_root if is_program else self._spark_root.newSession()
        # Iceberg looks for its catalogs in the active session.
        session._jsparkSession.setActiveSession(session._jsparkSession)
        if is_program:
            return _python(folder)
        for line in (folder / "spark-defaults.conf").read_text().splitlines():
            session.conf.set(*line.split(" ", 1))
        results = [session.sql(statement).collect() for statement in _statements(folder)]
        return [row[0] for row in results[-1]]

    def start_trino(self, catalogs: list[Path]) -> None:
        """Trino reads its catalogs only when it starts."""
        home, folder = cache() / "conda/opt/trino-server", self._servers.folder / "trino"
        (folder / "catalog").mkdir(parents=True)
        for catalog in catalogs:
            shutil.copy(catalog, folder / "catalog")
        (folder / "plugin").mkdir()
        (folder / "plugin/iceberg").symlink_to(home / "plugin/iceberg")
        self._trino_port = free_port()
        settings = {
            "node.environment": "test",
            "node.bind-ip": HOST,
            "node.internal-address": HOST,
            "http-server.http.port": self._trino_port,
            "discovery.uri": f"http://{HOST}:{self._trino_port}",
            "plugin.dir": "plugin",
            "catalog.config-dir": "catalog",
        }
        (folder / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
        options = [
            "-Xmx3G",
            "-XX:TieredStopAtLevel=1",
            "-Djdk.attach.allowAttachSelf=true",
            "-Dconfig=config.properties",
        ]
        command = ["java", *options, "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        self._trino_server = Process(self._servers.stack, folder, command)

    @cached_property
    def _trino_connection(self) -> trino.dbapi.Connection:
        connection = trino.dbapi.Connection(host=HOST, port=self._trino_port, user=USER)
        self._trino_server.wait_until(lambda: "SERVER STARTED" in self._trino_server.log.read_text())
        self._trino_server.wait_until(
            lambda: connection.cursor().execute("SELECT * FROM system.runtime.nodes").fetchall()
        )
        return connection

    def _trino(self, folder: Path) -> list[int]:
        results = [self._trino_connection.cursor().execute(statement).fetchall() for statement in _statements(folder)]
        return [row[0] for row in results[-1]]


def _statements(folder: Path) -> list[str]:
    return [statement for statement in (folder / "job.sql").read_text().split(";\n") if statement]


def _rows(printed: str) -> list[int]:
    return list(json.loads(printed or "[]"))


def _python(folder: Path) -> list[int]:
    with redirect_stdout(io.StringIO()) as printed:
        runpy.run_path(str(folder / "job.py"))
    return _rows(printed.getvalue())


def _pyiceberg(folder: Path) -> list[int]:
    # PyIceberg reads .pyiceberg.yaml once, when it is imported.
    with (
        mock.patch.dict(os.environ, PYICEBERG_HOME=str(folder)),
        mock.patch.object(pyiceberg.catalog, "_ENV_CONFIG", Config()),
    ):
        try:
            return _python(folder)
        finally:
            # Closes the job's database connections.
            gc.collect()


def _pypaimon(folder: Path) -> list[int]:
    done = subprocess.run(
        [cache() / "paimon/bin/python", "job.py"], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(done.stderr.strip().splitlines()[-1])
    return _rows(done.stdout)
