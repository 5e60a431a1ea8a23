//! What an origin says of itself before anything is asked for.

use gix::protocol::LsRefsCommand;
use gix::protocol::handshake::Ref;
use gix::protocol::handshake::refs::from_v1_refs_received_as_part_of_handshake_and_capabilities as v1_refs;
use gix::protocol::transport::client::Capabilities;
use gix::protocol::transport::client::blocking_io::Transport;
use gix::protocol::transport::{Protocol, Service};

use super::failure::Failure;

/// The refs of an origin that has whole, SHA-1 histories, and how it can be asked for them.
pub(super) struct RefAdvertisement {
    pub version: Protocol,
    pub capabilities: Capabilities,
    pub refs: Vec<Ref>,
}

impl RefAdvertisement {
    pub fn of(transport: &mut impl Transport) -> Result<Self, Failure> {
        let (version, capabilities, listed) = match transport.handshake(Service::UploadPack, &[]) {
            Ok(answer) => {
                let listed = answer.refs.map(|mut lines| v1_refs(&mut lines, answer.capabilities.iter()));
                (answer.actual_protocol, answer.capabilities, listed)
            }
            Err(error) => {
                let error = gix::Error::from_error(error);
                let no_git = Failure::Broken("it does not answer as a git server".into());
                return Err(if error.is_unsupported() { no_git } else { error.into() });
            }
        };
        if capabilities.capability("object-format").is_some_and(|format| format.supports("sha1") == Some(false)) {
            return Err(Failure::NotSha1);
        }
        let refs = match listed.transpose()? {
            Some((_, boundary)) if !boundary.is_empty() => return Err(Failure::Shallow),
            Some((refs, _)) => refs,
            // A server that speaks only the second version lists its refs when asked.
            None if version == Protocol::V2 => {
                let command = LsRefsCommand::new(None, &capabilities, ("agent", Some("lfreview".into())));
                command.invoke_blocking(transport, &mut gix::progress::Discard, false)?
            }
            None => Vec::new(),
        };
        Ok(Self { version, capabilities, refs })
    }
}
