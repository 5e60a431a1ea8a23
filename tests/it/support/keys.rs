//! Throwaway signing keys, in the form that `cosign generate-key-pair` writes.

use sigstore::crypto::signing_key::ecdsa::{ECDSAKeys, EllipticCurve};

/// Both halves as PEM text.
pub struct KeyPair {
    /// Encrypted with the password.
    pub private: String,
    pub public: String,
}

impl KeyPair {
    pub fn generate(password: &str) -> Self {
        Self::on_curve(EllipticCurve::P256, password)
    }

    pub fn on_curve(curve: EllipticCurve, password: &str) -> Self {
        let keys = ECDSAKeys::new(curve).unwrap();
        let private = keys.as_inner().private_key_to_encrypted_pem(password.as_bytes()).unwrap().to_string();
        Self { private, public: keys.as_inner().public_key_to_pem().unwrap() }
    }
}
