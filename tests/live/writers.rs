//! Stand-ins for the REST APIs of Kafka Connect and Flink.

use serde_json::{Value, json};

use crate::common::{Run, Scratch};
use crate::lake::*;
use crate::stand_in::{Reply, Server};

/// Runs against a cluster whose connector has the repository's settings and then `changes`.
fn connect(state: &str, tasks: Value, changes: &str) -> Run {
    let side = format!("{} token=hunter22", rest(&rest_server("a", 1)));
    let connector = |name: &str, config: Value, state: &str| {
        let status = json!({"name": name, "connector": {"state": state}, "tasks": tasks, "type": "sink"});
        json!({"status": status, "info": {"name": name, "config": config}})
    };
    let connectors = json!({
        "orders-sink": connector("orders-sink", sink_config(&format!("{side} {changes}"), "sales.orders"), state),
        "another-teams": connector("another-teams", sink_config(&side, "hr.people"), "FAILED"),
    });
    let cluster = Server::start(move |_| Reply::ok(connectors.clone()));
    live(&repository(&side, &side), &format!("--connect-url {}", cluster.url()))
}

fn running() -> Value {
    json!([{"id": 0, "state": "RUNNING"}])
}

#[test]
fn a_running_sink_with_the_repositorys_settings_passes() {
    expect(&connect("RUNNING", running(), "token=another iceberg.control.topic=other"), 0, &[], &[]);
    expect(&connect("RUNNING", running(), "uri=${file:/run/lake.properties:uri}"), 0, &[], &[]);
}

#[test]
fn a_paused_connector_and_a_failed_task_are_stalled() {
    expect(
        &connect("PAUSED", running(), ""),
        1,
        &["error live-stalled-writer"],
        &["`orders-sink` is in the state PAUSED"],
    );
    let trace = "ConnectException: Exiting\n\tat a.B\nCaused by: NotAuthorized: hunter22 has expired\n\tat c.D";
    let run =
        connect("RUNNING", json!([{"id": 0, "state": "RUNNING"}, {"id": 1, "state": "FAILED", "trace": trace}]), "");
    expect(&run, 1, &["error live-stalled-writer"], &["task 1", "`NotAuthorized: *** has expired`"]);
}

#[test]
fn other_catalog_settings_are_drift() {
    let run = connect("RUNNING", running(), "warehouse=old");
    expect(&run, 1, &["error live-config-drift"], &["its warehouse is `old`, and here it is not set"]);
}

#[test]
fn a_sink_is_absent_only_when_the_cluster_has_answered() {
    let side = rest(&rest_server("a", 1));
    let asking = |status| {
        let cluster = Server::start(move |_| Reply::json(status, json!({})));
        live(&repository(&side, &side), &format!("--connect-url {}", cluster.url()))
    };
    expect(&asking(200), 0, &["warning live-stalled-writer"], &["runs no connector"]);
    expect(&asking(401), 2, &["error live-unreachable"], &["Kafka Connect could not be asked"]);
}

/// Runs against a cluster on which the job is 100 s old, and failed once before.
fn flink(state: &'static str, interval: Option<i64>, latest: Value) -> Run {
    let cluster = Server::start(move |request| match request.path() {
        "/jobs/overview" => Reply::ok(json!({"jobs": [
            {"jid": "new", "name": "insert-into_lake.sales.orders", "state": state, "start-time": 1000},
            {"jid": "old", "name": "insert-into_lake.sales.orders", "state": "FAILED", "start-time": 0},
            {"jid": "other", "name": "insert-into_lake.sales.orders_v2", "state": "FAILED", "start-time": 0},
        ]})),
        "/jobs/new/checkpoints/config" if interval.is_none() => Reply::json(404, json!({"errors": ["not enabled"]})),
        "/jobs/new/checkpoints/config" => Reply::ok(json!({"interval": interval, "timeout": 10_000})),
        "/jobs/new/checkpoints" => Reply::ok(json!({"latest": latest})),
        _ => Reply::ok(json!({"job-type": "STREAMING", "now": 101_000, "vertices": [{"name": "IcebergStreamWriter"}]})),
    });
    let job = format!(
        "CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'rest', 'uri' = '{}');
         INSERT INTO lake.sales.orders VALUES (1);",
        rest_server("a", 1).url()
    );
    live(&Scratch::new(&[("job.sql", &job)]), &format!("--flink-url {}", cluster.url()))
}

#[test]
fn a_flink_job_must_run_and_complete_checkpoints() {
    let stalled = ["error live-stalled-writer"];
    let after = |failed: i64, at: i64| json!({"completed": {"id": 5, "latest_ack_timestamp": at}, "failed": {"id": failed, "failure_message": "expired"}});
    expect(&flink("RUNNING", Some(1000), after(6, 100_000)), 0, &[], &[]);
    expect(&flink("RUNNING", Some(1000), after(8, 100_000)), 1, &stalled, &["completes no checkpoints", "`expired`"]);
    expect(&flink("RUNNING", Some(1000), after(2, 50_000)), 1, &stalled, &["for 51 s"]);
    expect(&flink("RUNNING", Some(60_000), json!({"completed": null, "failed": null})), 0, &[], &[]);
    expect(&flink("RUNNING", None, json!({})), 1, &stalled, &["takes no checkpoints"]);
    expect(&flink("RESTARTING", None, json!({})), 1, &stalled, &["RESTARTING"]);
}
