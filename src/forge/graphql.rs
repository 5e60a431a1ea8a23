//! GitHub's GraphQL endpoint, which needs a token even to read.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::api::Api;
use crate::catalogue::Commit;
use crate::error::{Context as _, Error, Result};
use crate::http::Method;
use crate::text::{clip, listed};

/// GraphQL reports a failure with status 200, in `errors`, and may send part of `data` beside it.
#[derive(Deserialize)]
struct Reply {
    #[serde(default)]
    data: Value,
    #[serde(default)]
    errors: Vec<Complaint>,
}

#[derive(Deserialize)]
struct Complaint {
    message: String,
}

impl Api {
    /// The answer's `data`. `action` completes "could not".
    pub fn graphql<T: DeserializeOwned>(&self, query: &str, variables: Value, action: &str) -> Result<T> {
        let reply = self.ask_graphql(query, variables, action)?;
        if !reply.errors.is_empty() {
            return Err(reply.failure(action));
        }
        reply.parse(action)
    }

    /// Like [`Self::graphql`], but a part that the token may not read is left out where `T` can do without it.
    pub fn graphql_partial<T: DeserializeOwned>(&self, query: &str, variables: Value, action: &str) -> Result<T> {
        let reply = self.ask_graphql(query, variables, action)?;
        reply.parse(action).map_err(|error| if reply.errors.is_empty() { error } else { reply.failure(action) })
    }

    fn ask_graphql(&self, query: &str, variables: Value, action: &str) -> Result<Reply> {
        // An enterprise server has REST under `/api/v3`, and GraphQL beside it.
        let mut url = self.address.api().clone();
        let path = format!("{}/graphql", url.path().trim_end_matches('/').trim_end_matches("/v3"));
        url.set_path(&path);
        self.write_to(&Method::POST, url, &json!({"query": query, "variables": variables}))?.json(action)
    }
}

impl Reply {
    fn parse<T: DeserializeOwned>(&self, action: &str) -> Result<T> {
        T::deserialize(&self.data).could_not(format_args!("{action}: the forge's answer is not understood"))
    }

    fn failure(&self, action: &str) -> Error {
        let reasons = listed(self.errors.iter().map(|error| clip(&error.message, 300)), 3);
        Error::undecided(format!("could not {action}: {reasons}"))
    }
}

/// One page of a connection.
#[derive(Deserialize)]
pub struct Nodes<T> {
    pub nodes: Vec<T>,
}

/// A git object.
#[derive(Deserialize)]
pub struct Oid {
    pub oid: Commit,
}
