//! The signatures that cosign 2 keeps under a `.sig` tag. Each is rewritten as a bundle, and verified as one.

use serde::Deserialize;
use serde_json::{Value, json};
use sigstore_verify::crypto::parse_certificate_info;
use sigstore_verify::types::{Bundle, DerCertificate, LogKeyId, MediaType, Sha256Hash};

use super::{Signature, Signer, verify};
use crate::image::Annotations;
use crate::plugin::Digest;

pub const COSIGN_SIGNATURE: &str = "dev.cosignproject.cosign/signature";
const CERTIFICATE: &str = "dev.sigstore.cosign/certificate";
const LOG_ENTRY: &str = "dev.sigstore.cosign/bundle";

/// The log's promise to include an entry.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Promise {
    signed_entry_timestamp: String,
    payload: LogEntry,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct LogEntry {
    body: String,
    integrated_time: u64,
    log_index: u64,
    #[serde(rename = "logID")]
    log_id: String,
}

impl Signature {
    /// Checks one layer of the `sha256-<hex>.sig` tag: its blob, and its annotations.
    pub fn of_cosign_layer(payload: &[u8], annotations: &Annotations, image: &Digest) -> Self {
        let certificate = annotations.get(CERTIFICATE).and_then(|pem| DerCertificate::from_pem(pem).ok());
        let Some(bundle) = as_bundle(annotations, certificate.as_ref()) else {
            let claimed =
                certificate.and_then(|der| parse_certificate_info(&der).ok()).and_then(Signer::of_certificate);
            return Self::Unverified { claimed, why: "it has no entry in Sigstore's public log".into() };
        };
        match verify(&bundle, &Digest::of(payload)) {
            Self::Verified { signer, .. } if named_image(payload) != Some(*image) => {
                Self::Unverified { claimed: Some(signer), why: "what it signs does not name this image".into() }
            }
            signature => signature,
        }
    }
}

fn named_image(payload: &[u8]) -> Option<Digest> {
    let payload: Value = serde_json::from_slice(payload).ok()?;
    payload.pointer("/critical/image/docker-manifest-digest")?.as_str()?.parse().ok()
}

fn as_bundle(annotations: &Annotations, certificate: Option<&DerCertificate>) -> Option<Bundle> {
    let promise: Promise = serde_json::from_str(annotations.get(LOG_ENTRY)?).ok()?;
    let log = LogKeyId::from_bytes(Sha256Hash::from_hex(&promise.payload.log_id).ok()?.as_slice());
    let mut material = match certificate {
        Some(certificate) => json!({ "x509CertificateChain": { "certificates": [{ "rawBytes": certificate }] } }),
        None => json!({ "publicKey": {} }),
    };
    material["tlogEntries"] = json!([{
        "logIndex": promise.payload.log_index.to_string(),
        "logId": { "keyId": log },
        "kindVersion": { "kind": "hashedrekord", "version": "0.0.1" },
        "integratedTime": promise.payload.integrated_time.to_string(),
        "inclusionPromise": { "signedEntryTimestamp": promise.signed_entry_timestamp },
        "canonicalizedBody": promise.payload.body,
    }]);
    let bundle = json!({
        "mediaType": MediaType::Bundle0_1,
        "verificationMaterial": material,
        "messageSignature": { "signature": annotations.get(COSIGN_SIGNATURE)? },
    });
    Bundle::from_json(&bundle.to_string()).ok()
}
