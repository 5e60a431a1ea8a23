//! Signs and verifies an index with cosign's keys: ECDSA on P-256 with SHA-256, and no network.
//!
//! No error here quotes a key or a library's error about one, since either could reach a public log.

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD as BASE64;
use serde::Deserialize;
use sigstore::crypto::signing_key::ecdsa::ECDSAKeys;
use sigstore::crypto::{CosignVerificationKey, SigStoreSigner, Signature};
use sigstore::errors::SigstoreError;

use crate::error::{Error, Result};

pub const KEY_VARIABLE: &str = "CATALOGUE_SIGNING_KEY";
pub const PASSWORD_VARIABLE: &str = "COSIGN_PASSWORD";

const KEY_LABELS: [&str; 2] = ["ENCRYPTED SIGSTORE PRIVATE KEY", "ENCRYPTED COSIGN PRIVATE KEY"];
const NONCE_BYTES: usize = 24;

/// A decrypted private key. It has no `Debug`, so that it cannot be printed by accident.
pub struct SigningKey(SigStoreSigner);

#[derive(Clone, Debug)]
pub struct PublicKey(CosignVerificationKey);

impl SigningKey {
    /// The key in `CATALOGUE_SIGNING_KEY`, opened with `COSIGN_PASSWORD` or else the empty password.
    pub fn from_env() -> Result<Self> {
        let variable = |name| std::env::var_os(name).unwrap_or_default().into_encoded_bytes();
        Self::decrypt(&variable(KEY_VARIABLE), &variable(PASSWORD_VARIABLE))
    }

    /// Opens the text of a `cosign.key` file.
    pub fn decrypt(pem: &[u8], password: &[u8]) -> Result<Self> {
        check_envelope(pem).map_err(unusable)?;
        let keys = ECDSAKeys::from_encrypted_pem(pem, password).map_err(|error| match error {
            // This is how the library reports a box that does not open.
            SigstoreError::PrivateKeyEncryptError(_) => {
                Error::refused("the password does not open the signing key, or the key is damaged")
                    .hint(format!("Set {PASSWORD_VARIABLE} to the password that the key was generated with."))
            }
            // The library allows only cosign's own scrypt costs, and checks them before any work.
            SigstoreError::PrivateKeyDecryptError(_) => {
                unusable("has a cipher or scrypt costs that cosign does not use")
            }
            SigstoreError::SerdeJsonError(_) => unusable("is damaged"),
            _ => unusable("is not an ECDSA P-256 key"),
        })?;
        let signer = matches!(keys, ECDSAKeys::P256(_)).then(|| keys.to_sigstore_signer().ok()).flatten();
        signer.map(Self).ok_or_else(|| unusable("is not an ECDSA P-256 key"))
    }

    /// The text of the `.sig` file, already verified against this key's own public half.
    pub fn sign(&self, content: &[u8]) -> Result<String> {
        let failed = |_| Error::undecided("could not sign with the signing key");
        let signature = format!("{}\n", BASE64.encode(self.0.sign(content).map_err(failed)?));
        PublicKey(self.0.to_verification_key().map_err(failed)?).verify(content, signature.as_bytes())?;
        Ok(signature)
    }
}

impl PublicKey {
    /// Reads the text of a `cosign.pub` file.
    pub fn parse(pem: &[u8]) -> Result<Self> {
        match CosignVerificationKey::try_from_pem(pem) {
            Ok(key @ CosignVerificationKey::ECDSA_P256_SHA256_ASN1(_)) => Ok(Self(key)),
            _ => Err(Error::refused("the public key is not an ECDSA P-256 key in PEM form")
                .hint("Use the cosign.pub that `cosign generate-key-pair` wrote; it starts with BEGIN PUBLIC KEY.")),
        }
    }

    /// Checks the text of a `.sig` file as a client does.
    pub fn verify(&self, content: &[u8], signature: &[u8]) -> Result<()> {
        let signature = BASE64.decode(signature.trim_ascii()).ok().filter(|der| !der.is_empty()).ok_or_else(|| {
            Error::refused("the signature is not one line of base64")
                .hint("Use the release's index.json.sig: a bare signature, not a cosign bundle.")
        })?;
        self.0.verify_signature(Signature::Raw(&signature), content).map_err(|_| {
            Error::refused("the signature does not verify")
                .hint("Either the index changed after it was signed, or another key signed it.")
        })
    }
}

fn unusable(why: &str) -> Error {
    Error::refused(format!("the signing key {why}"))
        .hint(format!("Set {KEY_VARIABLE} to the whole text of the cosign.key that `cosign generate-key-pair` wrote."))
}

/// Looks at what surrounds the encrypted key. The library panics on a nonce of the wrong length.
fn check_envelope(pem: &[u8]) -> Result<(), &'static str> {
    #[derive(Deserialize)]
    struct Envelope {
        cipher: Cipher,
    }
    #[derive(Deserialize)]
    struct Cipher {
        nonce: String,
    }

    if pem.trim_ascii().is_empty() {
        return Err("is missing");
    }
    let pem = pem::parse(pem).map_err(|_| "is not PEM text")?;
    if !KEY_LABELS.contains(&pem.tag()) {
        return Err("is not an encrypted cosign private key");
    }
    let envelope: Envelope = serde_json::from_slice(pem.contents()).map_err(|_| "is damaged")?;
    let whole = BASE64.decode(envelope.cipher.nonce).is_ok_and(|nonce| nonce.len() == NONCE_BYTES);
    whole.then_some(()).ok_or("is damaged: its nonce is not 24 bytes")
}
