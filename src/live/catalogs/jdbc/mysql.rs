//! MySQL and MariaDB, in a read-only transaction.

use std::net::SocketAddr;

use mysql::prelude::Queryable;
use mysql::{Conn, DriverError, OptsBuilder, SslOpts};

use super::url::Server;
use super::{Row, Statement};
use crate::live::failure::{Answer, Cause, Failure};
use crate::live::net::{Network, Peer};

const NO_SUCH_TABLE: u16 = 1146;
/// Access denied to the database, the server or the table.
const ACCESS_DENIED: [u16; 4] = [1044, 1045, 1142, 1698];

pub fn select(
    server: &Server,
    statement: &Statement,
    network: &Network,
    peer: &Peer,
    socket: SocketAddr,
) -> Answer<Vec<Row>> {
    let roots = (server.wants_tls == Some(true)).then(|| network.roots.as_file()).transpose();
    let roots = roots.map_err(|error| Failure::tls(peer, error))?;
    let run = || {
        // The driver checks the certificate against the name that it connects to.
        let host = if roots.is_some() { peer.actual.name() } else { socket.ip().to_string() };
        let options = OptsBuilder::new()
            .ip_or_hostname(Some(host))
            .tcp_port(socket.port())
            .prefer_socket(false)
            .user(server.user.as_ref())
            .pass(server.password.as_ref())
            .db_name(Some(&server.database))
            .ssl_opts(roots.as_ref().map(|file| SslOpts::default().with_root_cert_path(Some(file.path().to_owned()))));
        let mut connection = Conn::new(options)?;
        connection.query_drop("START TRANSACTION READ ONLY")?;
        connection.exec::<mysql::Row, _, _>(&statement.sql, statement.parameters.clone())
    };
    match run() {
        Ok(rows) => Ok(rows.iter().map(texts).collect()),
        Err(mysql::Error::MySqlError(said)) if said.code == NO_SUCH_TABLE => Ok(Vec::new()),
        Err(error) => Err(failure(&error, network, peer)),
    }
}

fn texts(row: &mysql::Row) -> Row {
    let columns = row.columns_ref().iter().enumerate();
    columns.filter_map(|(at, column)| Some((column.name_str().to_lowercase(), row.get_opt(at)?.ok()?))).collect()
}

fn failure(error: &mysql::Error, network: &Network, peer: &Peer) -> Failure {
    match error {
        mysql::Error::MySqlError(said) => {
            let cause = if ACCESS_DENIED.contains(&said.code) { Cause::Denied } else { Cause::Rejected };
            Failure::new(cause, format!("{peer} answered: {}", network.quote(&said.message)))
        }
        mysql::Error::DriverError(DriverError::CouldNotConnect(Some((_, _, kind)))) => {
            Failure::of_socket(peer, &(*kind).into())
        }
        mysql::Error::TlsError(_) | mysql::Error::DriverError(DriverError::TlsNotSupported) => {
            Failure::tls(peer, error)
        }
        mysql::Error::IoError(error) => Failure::of_socket(peer, error),
        _ => match network.quote(&error.to_string()) {
            // The driver keeps a failed handshake in an error type that it does not export.
            said if said.contains("certificate") => Failure::tls(peer, said),
            said => Failure::new(Cause::Broken, format!("the connection to {peer} failed ({said})")),
        },
    }
}
