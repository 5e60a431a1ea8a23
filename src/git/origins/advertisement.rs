//! What an origin says of itself before anything is asked for.

use gix::protocol::LsRefsCommand;
use gix::protocol::handshake::{Ref, refs};
use gix::protocol::transport::client::Capabilities;
use gix::protocol::transport::client::blocking_io::Transport;
use gix::protocol::transport::{Protocol, Service};

use super::failure::Failure;

pub(super) struct RefAdvertisement {
    pub version: Protocol,
    pub capabilities: Capabilities,
    pub refs: Vec<Ref>,
}

impl RefAdvertisement {
    pub fn of(transport: &mut impl Transport) -> Result<Self, Failure> {
        let (version, capabilities, listed) = {
            let answer = transport.handshake(Service::UploadPack, &[]).map_err(|error| {
                let error = gix::Error::from_error(error);
                match error.is_unsupported() {
                    true => Failure::Broken("it does not answer as a git server".into()),
                    false => Failure::from_gix(&error),
                }
            })?;
            let listed = answer.refs.map(|mut lines| {
                refs::from_v1_refs_received_as_part_of_handshake_and_capabilities(
                    &mut lines,
                    answer.capabilities.iter(),
                )
            });
            (answer.actual_protocol, answer.capabilities, listed)
        };
        if capabilities.capability("object-format").is_some_and(|format| format.supports("sha1") == Some(false)) {
            return Err(Failure::NotSha1);
        }
        let refs = match listed.transpose().map_err(|error| Failure::from_gix(&error))? {
            Some((_, boundary)) if !boundary.is_empty() => return Err(Failure::Shallow),
            Some((refs, _)) => refs,
            // A server that speaks only the second version lists its refs when asked.
            None if version == Protocol::V2 => {
                LsRefsCommand::new(None, &capabilities, ("agent", Some("lfreview".into())))
                    .invoke_blocking(transport, &mut gix::progress::Discard, false)
                    .map_err(|error| Failure::from_gix(&error))?
            }
            None => Vec::new(),
        };
        Ok(Self { version, capabilities, refs })
    }
}
