//! Finds Iceberg and Paimon writers and readers that resolve a table through different catalogs.

#![allow(dead_code, unused_imports)]

mod analysis;
mod config;
mod deploy;
mod eval;
mod model;
mod source;
mod syntax;
