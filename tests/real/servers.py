"""The real catalog servers. Each starts on first use and serves the whole run."""

import json
import os
import shutil
import signal
import subprocess
import sys
import urllib.request
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import boto3
import psycopg2
import pymysql
import pyspark
from processes import HOST, Process, cache, free_port
from pyiceberg.catalog.sql import SqlCatalog

USER = "lake"
PASSWORD = "not-a-real-password"
KEY = "testing"
BUCKET = "lake"
DATABASES = ("lake", "other")
SCHEMA = "second"
# SeaweedFS serves one catalog for each prefix, and the first when a client gives none.
PREFIXES = ("warehouse", "other")
SPARK_JARS = Path(pyspark.__file__).parent / "jars"
# PostgreSQL refuses to run as root.
DATABASE_USER = "postgres" if os.geteuid() == 0 else None


@dataclass(frozen=True)
class RestServer:
    port: int
    s3_port: int


@dataclass(frozen=True)
class Certificate:
    """For `localhost`, from a private authority."""

    authority: Path
    chain: Path
    key: Path


def run(*command: str | Path, user: str | None = None) -> None:
    done = subprocess.run(command, capture_output=True, text=True, user=user, cwd="/", check=False)
    if done.returncode:
        raise RuntimeError(f"{command[0]} failed:\n{done.stdout}{done.stderr}")


class Servers:
    def __init__(self, stack: ExitStack, folder: Path) -> None:
        self.stack = stack
        self.folder = folder

    @cached_property
    def certificate(self) -> Certificate:
        folder = self.folder / "tls"
        folder.mkdir()
        made = Certificate(folder / "authority.pem", folder / "server.pem", folder / "server.key")
        request = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
        run(*request, "-subj", "/CN=Test authority", "-out", made.authority, "-keyout", folder / "authority.key")
        run(
            *request,
            *("-subj", "/CN=localhost", "-out", made.chain, "-keyout", made.key),
            *("-CA", made.authority, "-CAkey", folder / "authority.key"),
            *("-addext", "subjectAltName=DNS:localhost", "-addext", "basicConstraints=CA:FALSE"),
        )
        return made

    @cached_property
    def postgres(self) -> int:
        port, folder = free_port(), self.folder / "postgres"
        programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        folder.mkdir()
        (folder / "password").write_text(PASSWORD)
        key = shutil.copy(self.certificate.key, folder)
        if DATABASE_USER:
            for path in (folder, key):
                shutil.chown(path, DATABASE_USER)
        login = ("--username", USER, "--pwfile", folder / "password", "--auth", "scram-sha-256")
        run(programs / "initdb", "--no-sync", "--locale=C", "-E", "UTF8", *login, folder / "data", user=DATABASE_USER)
        settings = {
            "listen_addresses": HOST,
            "port": port,
            "unix_socket_directories": "",
            "max_connections": 500,
            "fsync": "off",
            "ssl": "on",
            "ssl_cert_file": self.certificate.chain,
            "ssl_key_file": key,
        }
        command = [str(programs / "postgres"), "-D", "data", *(f"--{key}={value}" for key, value in settings.items())]
        server = Process(self.stack, folder, command, DATABASE_USER, stop_signal=signal.SIGQUIT)
        server.wait_until(lambda: postgres_execute(port, "postgres", "SELECT 1"))
        for database in DATABASES:
            postgres_execute(port, "postgres", f"CREATE DATABASE {database}")
        # Iceberg's Java client takes a catalog table in any schema for its own, so each must have one of one version.
        postgres_execute(port, DATABASES[0], f"CREATE SCHEMA {SCHEMA}")
        for schema in ("public", SCHEMA):
            uri = (
                f"postgresql+psycopg2://{USER}:{PASSWORD}@{HOST}:{port}/{DATABASES[0]}?options=-csearch_path%3D{schema}"
            )
            SqlCatalog("setup", uri=uri).close()
        return port

    @cached_property
    def mariadb(self) -> int:
        port, folder = free_port(), self.folder / "mariadb"
        common = ("--no-defaults", f"--datadir={folder}/data", *(["--user=root"] if os.geteuid() == 0 else []))
        folder.mkdir()
        run("mariadb-install-db", *common, "--skip-test-db", "--skip-name-resolve")
        statements = [f"CREATE USER {USER} IDENTIFIED BY '{PASSWORD}'", f"GRANT ALL ON *.* TO {USER}"]
        statements += [f"CREATE DATABASE {database}" for database in DATABASES]
        (folder / "init.sql").write_text("".join(f"{statement};\n" for statement in statements))
        options = {
            "bind-address": HOST,
            "port": port,
            "socket": folder / "socket",
            "max-connections": 500,
            "init-file": folder / "init.sql",
            "ssl-cert": self.certificate.chain,
            "ssl-key": self.certificate.key,
        }
        command = ["/usr/sbin/mariadbd", *common, *(f"--{key}={value}" for key, value in options.items())]
        server = Process(self.stack, folder, command)
        server.wait_until(lambda: pymysql.connect(host=HOST, port=port, user=USER, password=PASSWORD).close())
        # Spark's own first tables would have no column for views, and it would then fail to say "not found".
        for database in DATABASES:
            SqlCatalog("setup", uri=f"mysql+pymysql://{USER}:{PASSWORD}@{HOST}:{port}/{database}").close()
        return port

    @cached_property
    def moto(self) -> int:
        """Glue and S3."""
        port = self.start_moto("moto")
        boto3.client("s3", endpoint_url=f"http://{HOST}:{port}").create_bucket(Bucket=BUCKET)
        return port

    def start_moto(self, name: str, *options: str | Path, **variables: str) -> int:
        port = free_port()
        command = [sys.executable, "-m", "moto.server", "-H", HOST, "-p", str(port), *options]
        Process(self.stack, self.folder / name, command, variables=variables).wait_for_port(port)
        return port

    @cached_property
    def metastores(self) -> list[int]:
        started = [self._start_metastore(self.folder / f"metastore-{number}") for number in range(2)]
        for server, port in started:
            server.wait_for_port(port)
        return [port for _, port in started]

    def _start_metastore(self, folder: Path) -> tuple[Process, int]:
        settings = {
            "javax.jdo.option.ConnectionURL": "jdbc:derby:memory:metastore;create=true",
            "datanucleus.schema.autoCreateAll": "true",
            "hive.metastore.schema.verification": "false",
            "hive.async.log.enabled": "false",
            "hive.metastore.warehouse.dir": (folder / "warehouse").as_uri(),
        }
        entries = (f"<property><name>{key}</name><value>{value}</value></property>" for key, value in settings.items())
        folder.mkdir()
        (folder / "hive-site.xml").write_text(f"<configuration>{''.join(entries)}</configuration>")
        port, source = free_port(), Path(__file__).with_name("Metastore.java")
        command = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "-cp", f".:{SPARK_JARS}/*", str(source), str(port)]
        return Process(self.stack, folder, command), port

    @cached_property
    def rest(self) -> list[RestServer]:
        return [self._start_seaweed(self.folder / f"seaweed-{number}") for number in range(2)]

    def _start_seaweed(self, folder: Path) -> RestServer:
        served = RestServer(free_port(), free_port())
        keys = [{"accessKey": KEY, "secretKey": KEY}]
        identities = [
            {"name": USER, "credentials": keys, "actions": ["Admin"]},
            {"name": "anonymous", "actions": ["Admin"]},
        ]
        folder.mkdir()
        (folder / "s3.json").write_text(json.dumps({"identities": identities}))
        inner = [f"{part}.port{kind}" for part in ("master", "volume", "filer") for kind in ("", ".grpc")]
        options = {
            "dir": folder,
            "ip": HOST,
            "ip.bind": HOST,
            "master.telemetry": "false",
            "master.volumeSizeLimitMB": 64,
            "volume.max": 100,
            "s3": "true",
            "s3.config": "s3.json",
            "s3.port": served.s3_port,
            "s3.port.iceberg": served.port,
            **{name: free_port() for name in [*inner, "s3.port.grpc"]},
        }
        command = [str(cache() / "conda/bin/weed"), "server", *(f"-{key}={value}" for key, value in options.items())]
        server = Process(self.stack, folder, command)
        for prefix in PREFIXES:
            body = json.dumps({"name": prefix}).encode()
            request = urllib.request.Request(f"http://{HOST}:{served.s3_port}/buckets", body, method="PUT")
            server.wait_until(lambda request=request: urllib.request.urlopen(request, timeout=30).close())  # type: ignore[misc]
        server.wait_for_port(served.port)
        return served


def postgres_execute(port: int, database: str, statement: str) -> None:
    with closing(psycopg2.connect(host=HOST, port=port, user=USER, password=PASSWORD, dbname=database)) as connection:
        connection.autocommit = True
        connection.cursor().execute(statement)
