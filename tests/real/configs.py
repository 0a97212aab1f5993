"""The files that a user of each engine would write for one side. The engines and samelake get the very same ones."""

import hashlib
from pathlib import Path
from typing import Literal

import yaml
from servers import KEY, PASSWORD, USER, Servers
from sides import SQL_BACKENDS, Side

Task = Literal["create", "write", "read"]
ROW = 42


def write_files(side: Side, task: Task, servers: Servers, folder: Path) -> Path:
    files = {"spark": _spark, "pyiceberg": _pyiceberg, "trino": _trino, "pypaimon": _pypaimon}[side.engine]
    for name, text in files(side, task, servers).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def _sql(*statements: str) -> str:
    return "".join(f"{statement};\n" for statement in statements)


def _spark(side: Side, task: Task, servers: Servers) -> dict[str, str]:
    prefix, table = f"spark.sql.catalog.{side.name}", f"{side.name}.{side.identifier}"
    if side.is_by_path:
        load = f'spark.read.format("iceberg").load("{side.directory(servers)}")'
        session = "from pyspark.sql import SparkSession\n\nspark = SparkSession.builder.getOrCreate()\n"
        return {"job.py": f"{session}print([row.id for row in {load}.collect()])\n"}
    settings = [f"{prefix} org.apache.iceberg.spark.SparkCatalog"]
    settings += [f"{prefix}.{key} {value}" for key, value in side.properties(servers).items()]
    target = f"{table}.branch_{side.branch}" if side.branch else table
    creation = [
        f"CREATE NAMESPACE IF NOT EXISTS {side.name}.{side.namespace}",
        f"CREATE TABLE IF NOT EXISTS {table} (id BIGINT) USING iceberg",
        *([f"ALTER TABLE {table} CREATE BRANCH IF NOT EXISTS {side.branch}"] if side.branch else []),
    ]
    job = {"create": creation, "write": [f"INSERT INTO {target} VALUES ({ROW})"], "read": [f"SELECT id FROM {target}"]}
    return {"spark-defaults.conf": "\n".join(settings) + "\n", "job.sql": _sql(*job[task])}


def _pyiceberg(side: Side, task: Task, servers: Servers) -> dict[str, str]:
    if side.is_by_path:
        load = f'table = StaticTable.from_metadata("{side.directory(servers)}")'
        rows = 'print(table.scan().to_arrow()["id"].to_pylist())'
        return {"job.py": f"from pyiceberg.table import StaticTable\n\n{load}\n{rows}\n"}
    properties = side.properties(servers)
    properties.pop("io-impl", None)
    if side.backend in SQL_BACKENDS:
        address = properties["uri"].removeprefix(f"jdbc:{side.backend}:").replace("connectTimeout", "connect_timeout")
        address = address.replace("currentSchema=", "options=-csearch_path%3D")
        dialect = {"postgresql": "postgresql+psycopg2", "mariadb": "mysql+pymysql"}.get(side.backend)
        uri = f"{dialect}://{USER}:{PASSWORD}@{address.removeprefix('//')}" if dialect else f"sqlite:///{address}"
        properties = {"type": "sql", "uri": uri, "warehouse": properties["warehouse"]}
    name, load = f'"{side.identifier}"', f'table = catalog.load_table("{side.identifier}")'
    branch = f', branch="{side.branch}"' if side.branch else ""
    scan = f'table.scan().use_ref("{side.branch}")' if side.branch else "table.scan()"
    branching = [
        'table.append(pa.table({"id": [0]}))',
        f'table.manage_snapshots().create_branch(table.current_snapshot().snapshot_id, "{side.branch}").commit()',
    ]
    job = {
        "create": [
            f'catalog.create_namespace_if_not_exists("{side.namespace}")',
            f'table = catalog.create_table_if_not_exists({name}, pa.schema([("id", pa.int64())]))',
            *(branching if side.branch else []),
        ],
        "write": [load, f'table.append(pa.table({{"id": [{ROW}]}}){branch})'],
        "read": [load, f'print({scan}.to_arrow()["id"].to_pylist())'],
    }
    start = [
        "import pyarrow as pa",
        "from pyiceberg.catalog import load_catalog",
        "",
        f'catalog = load_catalog("{side.name}")',
    ]
    settings = yaml.safe_dump({"catalog": {side.name.lower(): properties}})
    return {".pyiceberg.yaml": settings, "job.py": "\n".join([*start, *job[task], ""])}


def _trino(side: Side, task: Task, servers: Servers) -> dict[str, str]:
    given = side.properties(servers)
    settings = {"connector.name": "iceberg", "iceberg.catalog.type": given["type"].replace("hive", "hive_metastore")}
    match given["type"]:
        case "jdbc":
            settings |= {
                "iceberg.jdbc-catalog.driver-class": "org.postgresql.Driver",
                "iceberg.jdbc-catalog.connection-url": given["uri"],
                "iceberg.jdbc-catalog.connection-user": USER,
                "iceberg.jdbc-catalog.connection-password": PASSWORD,
                "iceberg.jdbc-catalog.catalog-name": side.name,
                "iceberg.jdbc-catalog.default-warehouse-dir": given["warehouse"],
            }
        case "hive":
            settings["hive.metastore.uri"] = given["uri"]
        case "rest":
            settings["iceberg.rest-catalog.uri"] = given["uri"]
            settings |= {"iceberg.rest-catalog.warehouse": given["warehouse"]} if "warehouse" in given else {}
        case _:
            settings |= {
                "hive.metastore.glue.region": side.region,
                "hive.metastore.glue.endpoint-url": given["glue.endpoint"],
                "hive.metastore.glue.default-warehouse-dir": given["warehouse"],
                "hive.metastore.glue.aws-access-key": KEY,
                "hive.metastore.glue.aws-secret-key": KEY,
            }
    if "s3.endpoint" in given:
        settings |= {
            "hive.s3.endpoint": given["s3.endpoint"],
            "hive.s3.path-style-access": "true",
            "hive.s3.aws-access-key": KEY,
            "hive.s3.aws-secret-key": KEY,
        }
    text = "".join(f"{key}={value}\n" for key, value in settings.items())
    # One Trino serves every pair, so a catalog is named after its settings.
    catalog = f"lake_{hashlib.sha256(text.encode()).hexdigest()[:8]}"
    table = f"{catalog}.{side.identifier}"
    job = {
        "create": [
            f"CREATE SCHEMA IF NOT EXISTS {catalog}.{side.namespace}",
            f"CREATE TABLE IF NOT EXISTS {table} (id BIGINT)",
        ],
        "write": [f"INSERT INTO {table} VALUES ({ROW})"],
        "read": [f"SELECT id FROM {table}" + (f" FOR VERSION AS OF '{side.branch}'" if side.branch else "")],
    }
    return {f"etc/catalog/{catalog}.properties": text, "job.sql": _sql(*job[task])}


def _pypaimon(side: Side, task: Task, servers: Servers) -> dict[str, str]:
    load = f'table = catalog.get_table("{side.identifier}")'
    job = {
        "create": [
            f'catalog.create_database("{side.namespace}", True)',
            f'catalog.create_table("{side.identifier}", Schema.from_pyarrow_schema(pa.schema([("id", pa.int64())])), True)',
        ],
        "write": [
            load,
            "builder = table.new_batch_write_builder()",
            "writer = builder.new_write()",
            f'writer.write_arrow(pa.table({{"id": [{ROW}]}}))',
            "builder.new_commit().commit(writer.prepare_commit())",
        ],
        "read": [
            load,
            "builder = table.new_read_builder()",
            'print(builder.new_read().to_arrow(builder.new_scan().plan().splits())["id"].to_pylist())',
        ],
    }
    catalog = f'catalog = CatalogFactory.create({{"warehouse": "{side.properties(servers)["warehouse"]}"}})'
    start = ["import pyarrow as pa", "from pypaimon import CatalogFactory, Schema", "", catalog]
    return {"job.py": "\n".join([*start, *job[task], ""])}
