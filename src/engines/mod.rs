//! One module for each engine: its keys, its defaults and how it resolves a name. None knows a file format.

mod clients;
mod connect;
mod draft;
mod flink;
mod hadoop;
mod iceberg;
mod java;
mod launch;
mod paimon;
mod placeholders;
mod pyiceberg;
mod registry;
mod replay;
mod run;
mod spark;
mod sql;
mod surroundings;
mod trino;

pub use iceberg::backend_of;
pub use launch::{Input, Launch, launches};
pub use registry::{advice, confs, engine_named_in, is_server, only_writes, unspellable};
pub use replay::replay;
pub use run::{Fact, Outcome};
pub use surroundings::{ConfKind, Export, Shared, SharedKey, Surroundings};
