//! The one HTTP client, for origins, registries, the forge and the judge's download.
//!
//! ```text
//! let request = Request::get(url).header("accept", "application/json").bearer(token);
//! let whole = client.fetch(&request, 4 * MIB)?;    // Response<Vec<u8>>
//! let stream = client.open(&request, size)?;       // Response<Body>, whose body is `Read`
//! ```
//!
//! Every status is an answer; an [`HttpError`] means that there was none. A URL is taken to be a
//! stranger's choice unless [`Request::trusted`] says otherwise: it is rewritten as git would rewrite
//! it, and what no rewrite covers must be `https` at a public address. So must each redirect.

mod address;
mod client;
mod connections;
mod error;
mod folder;
mod hosts;
mod request;
mod response;
mod routes;

pub use reqwest::{Method, StatusCode, header};

pub use self::address::{Resolver, is_loopback};
pub use self::client::{Client, ClientOptions, GitLogin};
pub use self::error::HttpError;
pub use self::request::Request;
pub use self::response::{Body, Response};
pub use self::routes::{Endpoint, Route, Routes};
