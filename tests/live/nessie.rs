//! A stand-in for Nessie's API, version 2.

use serde_json::json;

use crate::lake::*;
use crate::stand_in::{Reply, Server};

/// `sales.orders` is on `etl` only.
fn nessie() -> Server {
    Server::start(|request| match request.target.strip_prefix("/api/v2/trees").unwrap() {
        _ if request.header("authorization") != "Bearer let-me-in" => Reply::new(401, ""),
        "" => Reply::ok(json!({"references": [{"name": "main"}], "hasMore": true, "token": "next"})),
        "?page-token=next" => Reply::ok(json!({"references": [{"name": "etl"}], "hasMore": false, "token": null})),
        "/etl/contents/sales.orders" => {
            Reply::ok(json!({"content": {"type": "ICEBERG_TABLE", "metadataLocation": file("a", 1)}}))
        }
        "/-/contents/sales.orders" | "/main/contents/sales.orders" => {
            Reply::json(404, json!({"errorCode": "CONTENT_NOT_FOUND"}))
        }
        _ => Reply::json(404, json!({"errorCode": "REFERENCE_NOT_FOUND"})),
    })
}

#[test]
fn a_table_on_another_ref_is_found() {
    let server = nessie();
    let side = |rest: &str| {
        let login = "authentication.type=BEARER authentication.token=let-me-in";
        format!("type=nessie warehouse=s3://lake {login} uri={}/api/{rest}", server.url())
    };
    let reading = |rest| live(&repository(&side("v2 ref=etl"), &side(rest)), "");
    expect_same(&reading("v1 ref=etl"));
    expect(&reading("v2"), 1, &["error live-table-missing"], &["no such table. It does exist there on the ref `etl`"]);
    expect(&reading("v2 ref=dev"), 1, &["error live-table-missing"], &["no ref `dev`"]);
}
