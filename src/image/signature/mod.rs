//! Who signed an image, verified offline against the Sigstore trust root that is built in.

mod cosign;
mod signer;

use std::sync::LazyLock;

use serde::Serialize;
use serde_json::Value;
use sigstore_trust_root::{SIGSTORE_PRODUCTION_TRUSTED_ROOT, TrustedRoot};
use sigstore_verify::crypto::parse_certificate_info;
use sigstore_verify::types::{Bundle, DerPublicKey, PemContent, Sha256Hash, SignatureContent, Statement};
use sigstore_verify::{PublicKeyVerificationPolicy, VerificationPolicy, Verifier};

pub use self::cosign::COSIGN_SIGNATURE;
pub use self::signer::Signer;
use crate::plugin::Digest;

/// The predicate of a statement that says nothing but "I sign this".
const PLAIN_SIGNATURE: &str = "https://sigstore.dev/cosign/sign/v1";

static VERIFIER: LazyLock<Verifier> = LazyLock::new(|| {
    let root = TrustedRoot::from_json(SIGSTORE_PRODUCTION_TRUSTED_ROOT).expect("the built-in trust root parses");
    Verifier::new(&root).expect("the built-in trust root is valid")
});

/// One signature or signed attestation that a registry holds for an image.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
pub enum Signature {
    /// `signer` signed this very digest, and Sigstore's public log recorded it.
    Verified {
        signer: Signer,
        /// The in-toto predicate type of an attestation. A plain signature has none.
        predicate: Option<String>,
    },
    /// Only the publisher's word. Anyone who can push to the repository could have written `claimed`.
    Unverified {
        claimed: Option<Signer>,
        /// Completes "not verified, because …".
        why: String,
    },
}

impl Signature {
    /// Checks a Sigstore bundle, as cosign 3 and GitHub's attestations push them, against an image's digest.
    pub fn of_bundle(bundle: &[u8], image: &Digest) -> Self {
        match serde_json::from_slice(bundle) {
            Ok(bundle) => verify(&bundle, image),
            Err(error) => Self::unreadable(format!("it is not a Sigstore bundle: {error}")),
        }
    }

    /// Who signed, if that is verified.
    pub fn signer(&self) -> Option<&Signer> {
        match self {
            Self::Verified { signer, .. } => Some(signer),
            Self::Unverified { .. } => None,
        }
    }

    /// One that does not even say who made it.
    pub fn unreadable(why: impl Into<String>) -> Self {
        Self::Unverified { claimed: None, why: why.into() }
    }
}

/// `signed` is the digest of the bytes that the bundle must cover.
fn verify(bundle: &Bundle, signed: &Digest) -> Signature {
    let signed = Sha256Hash::from_hex(&signed.hex()).expect("a digest is 64 hex digits");
    let (signer, outcome) = if let Some(certificate) = bundle.signing_certificate() {
        let signer = parse_certificate_info(certificate).ok().and_then(Signer::of_certificate);
        (signer, VERIFIER.verify(signed, bundle, &VerificationPolicy::any_identity()))
    } else if let Some(key) = logged_key(bundle) {
        let signer = Signer::of_key(&key);
        (Some(signer), VERIFIER.verify(signed, bundle, &PublicKeyVerificationPolicy::new(key)))
    } else {
        return Signature::unreadable("it was made with a key that it does not name");
    };
    match (signer, outcome) {
        (Some(signer), Ok(_)) => Signature::Verified { signer, predicate: predicate(bundle) },
        (None, Ok(_)) => Signature::unreadable("its certificate names nobody"),
        (claimed, Err(sigstore_verify::Error::ArtifactMismatch { .. })) => {
            Signature::Unverified { claimed, why: "it signs another digest".into() }
        }
        (claimed, Err(error)) => Signature::Unverified { claimed, why: error.to_string() },
    }
}

/// A bundle that was signed with a long-lived key leaves the key out, but its log entry holds it.
fn logged_key(bundle: &Bundle) -> Option<DerPublicKey> {
    let entry = bundle.verification_material.tlog_entries.first()?;
    let body: Value = serde_json::from_slice(entry.canonicalized_body.as_bytes()).ok()?;
    if let Some(der) = body.pointer("/spec/hashedRekordV002/signature/verifier/publicKey/rawBytes") {
        return DerPublicKey::from_base64(der.as_str()?).ok();
    }
    let pem = body.pointer("/spec/signature/publicKey/content").or(body.pointer("/spec/signatures/0/verifier"))?;
    let pem = PemContent::from_base64(pem.as_str()?).ok()?;
    DerPublicKey::from_pem(str::from_utf8(pem.as_bytes()).ok()?).ok()
}

fn predicate(bundle: &Bundle) -> Option<String> {
    let SignatureContent::DsseEnvelope(envelope) = &bundle.content else { return None };
    let statement: Statement = serde_json::from_slice(envelope.payload.as_bytes()).ok()?;
    Some(statement.predicate_type).filter(|predicate| predicate != PLAIN_SIGNATURE)
}
