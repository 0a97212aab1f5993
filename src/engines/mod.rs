//! One module for each engine: its keys, its defaults and how it resolves a name. None knows a file format.

mod athena;
mod clients;
mod connect;
pub mod dbt;
mod debezium;
mod draft;
mod duckdb;
mod flink;
mod flink_cdc;
mod hadoop;
mod hive;
mod iceberg;
mod java;
mod keys;
mod launch;
mod mpp;
mod paimon;
mod paimon_api;
mod patterns;
mod placeholders;
mod properties_file;
mod publication;
mod pyiceberg;
mod registry;
mod replay;
mod run;
mod servers;
mod snowflake;
mod spark;
mod sql;
mod surroundings;
mod trino;

pub use iceberg::{backend_of, frozen_by, name_in_path, read_only_by, rejection};
pub use launch::{Input, Launch, launches};
pub use publication::publications;
pub use registry::{
    addresses_buckets_by_host, advice, confs, engine_named_in, folds_case, is_conf_path, is_server, only_writes,
    unspellable,
};
pub use replay::replay;
pub use run::{Fact, Outcome};
pub use servers::server_faults;
pub use spark::is_unread_defaults;
pub use surroundings::{ConfKind, Export, Shared, SharedKey, Surroundings};
