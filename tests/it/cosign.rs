//! Signing and verifying, with throwaway keys and against real cosign.

use std::fs;
use std::process::{Command, Output};
use std::sync::{Arc, Mutex};

use lfreview::actions::signing::{PublicKey, SigningKey};
use lfreview::catalogue::index::Index;
use serde_json::{Value, json};
use sigstore::crypto::signing_key::ecdsa::EllipticCurve;
use tempfile::TempDir;

use crate::support::http::{Response, Server};
use crate::support::keys::KeyPair;
use crate::support::world::World;

const PASSWORD: &str = "a throwaway password";

/// An index, and the same with one byte changed.
fn indexes() -> (String, String) {
    (Index::new(7, []).render(), Index::new(8, []).render())
}

fn sign(private: &str, password: &str, content: &str) -> String {
    SigningKey::decrypt(private.as_bytes(), password.as_bytes()).unwrap().sign(content.as_bytes()).unwrap()
}

fn verify(public: &str, content: &str, signature: &str) -> Result<(), String> {
    let verified =
        PublicKey::parse(public.as_bytes()).and_then(|key| key.verify(content.as_bytes(), signature.as_bytes()));
    verified.map_err(|error| error.message)
}

#[test]
fn a_signature_holds_for_its_own_bytes_and_key_only() {
    let (keys, (index, changed)) = (KeyPair::generate(PASSWORD), indexes());
    let signature = sign(&keys.private, PASSWORD, &index);
    assert!(signature.ends_with('\n') && signature.lines().count() == 1);
    assert_eq!(verify(&keys.public, &index, &signature), Ok(()));
    assert_eq!(verify(&keys.public, &index, &format!(" {}\r\n", signature.trim())), Ok(()));

    let refused = Err("the signature does not verify".to_owned());
    assert_eq!(verify(&keys.public, &changed, &signature), refused);
    assert_eq!(verify(&KeyPair::generate("").public, &index, &signature), refused);
    assert_eq!(verify(&keys.public, &index, "AAAA"), refused);
    for malformed in ["", r#"{"messageSignature": {}}"#] {
        assert!(verify(&keys.public, &index, malformed).unwrap_err().contains("base64"));
    }
    for unusable in ["", &keys.private, &KeyPair::on_curve(EllipticCurve::P384, "").public] {
        assert!(verify(unusable, &index, &signature).unwrap_err().contains("P-256"));
    }
}

#[test]
fn a_key_that_cannot_be_used_says_why_and_shows_nothing_of_itself() {
    let keys = KeyPair::generate(PASSWORD);
    let pem = pem::parse(&keys.private).unwrap();
    let envelope: Value = serde_json::from_slice(pem.contents()).unwrap();
    let secret = envelope["ciphertext"].as_str().unwrap();
    let altered = |place: &str, value: Value| {
        let mut envelope = envelope.clone();
        *envelope.pointer_mut(place).unwrap() = value;
        pem::encode(&pem::Pem::new(pem.tag(), envelope.to_string()))
    };

    for (key, password, cause) in [
        (keys.private.clone(), "a wrong password", "password does not open"),
        (keys.private.clone(), "", "password does not open"),
        (altered("/ciphertext", json!("")), PASSWORD, "or the key is damaged"),
        ("\n".to_owned(), PASSWORD, "is missing"),
        (keys.private[..200].to_owned(), PASSWORD, "is not PEM"),
        (keys.public.clone(), PASSWORD, "is not an encrypted cosign private key"),
        (altered("/cipher/nonce", json!("AAAA")), PASSWORD, "nonce"),
        (altered("/cipher/name", json!(secret)), PASSWORD, "cipher"),
        (altered("/kdf/params/N", json!(1u32 << 31)), PASSWORD, "scrypt costs"),
        (altered("/kdf/params/r", json!(1 << 20)), PASSWORD, "scrypt costs"),
        (altered("/kdf/params/p", json!(1 << 20)), PASSWORD, "scrypt costs"),
        (altered("/kdf/params/N", json!(secret)), PASSWORD, "is damaged"),
        (KeyPair::on_curve(EllipticCurve::P384, PASSWORD).private, PASSWORD, "P-256"),
    ] {
        let error = SigningKey::decrypt(key.as_bytes(), password.as_bytes()).err().expect(cause);
        assert!(error.message.contains(cause) && error.hint.is_some(), "{cause}: {error:?}");
        let shown = format!("{error:?}");
        let mut private = keys.private.lines().skip(1).take(4).chain([&secret[..16], PASSWORD, "a wrong password"]);
        assert!(!private.any(|text| shown.contains(text)), "{shown}");
    }
}

/// Real cosign in a folder of its own, with a key that it generated.
struct Cosign {
    folder: TempDir,
    password: &'static str,
    /// Stands in for every address that cosign could ask, and refuses.
    proxy: Server,
    asked: Arc<Mutex<Vec<String>>>,
}

impl Cosign {
    fn with_new_key(password: &'static str) -> Self {
        let asked = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&asked);
        let proxy = Server::start(move |request| {
            log.lock().unwrap().push(request.path.clone());
            Response::new(403, "")
        });
        let cosign = Self { folder: TempDir::new().unwrap(), password, proxy, asked };
        cosign.succeed("generate-key-pair");
        cosign
    }

    fn run(&self, arguments: &str) -> Output {
        let output = Command::new("cosign")
            .args(arguments.split(' '))
            .current_dir(&self.folder)
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap())
            .env("HOME", self.folder.path())
            .env("COSIGN_PASSWORD", self.password)
            .envs(["HTTPS_PROXY", "HTTP_PROXY", "TUF_MIRROR"].map(|name| (name, self.proxy.url())))
            .output()
            .expect("cosign is on PATH");
        assert_eq!(*self.asked.lock().unwrap(), [""; 0], "cosign {arguments} wanted the network");
        output
    }

    fn succeed(&self, arguments: &str) {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.folder.path().join(name), text).unwrap();
    }

    fn sign(&self, index: &str) -> String {
        self.write("index.json", index);
        self.succeed(
            "sign-blob --yes --key cosign.key --use-signing-config=false --tlog-upload=false --bundle bundle.json index.json",
        );
        let bundle: Value = serde_json::from_str(&self.read("bundle.json")).unwrap();
        format!("{}\n", bundle["messageSignature"]["signature"].as_str().unwrap())
    }

    fn verifies(&self, index: &str, signature: &str) -> bool {
        self.write("index.json", index);
        self.write("index.json.sig", signature);
        self.run("verify-blob --key cosign.pub --signature index.json.sig --insecure-ignore-tlog index.json")
            .status
            .success()
    }
}

#[test]
#[ignore = "needs cosign"]
fn each_verifies_what_the_other_signs_and_one_changed_byte_fails_both() {
    let (index, changed) = indexes();
    for password in [PASSWORD, ""] {
        let cosign = Cosign::with_new_key(password);
        let public = cosign.read("cosign.pub");
        for signature in [sign(&cosign.read("cosign.key"), password, &index), cosign.sign(&index)] {
            assert!(cosign.verifies(&index, &signature));
            assert_eq!(verify(&public, &index, &signature), Ok(()));
            assert!(!cosign.verifies(&changed, &signature));
            assert!(verify(&public, &changed, &signature).is_err());
        }
    }
}

#[test]
#[ignore = "needs cosign"]
fn cosign_verifies_a_release_and_the_verify_command_accepts_cosigns_signature() {
    let (cosign, mut world) = (Cosign::with_new_key(PASSWORD), World::new());
    world.catalogue.write("catalogue.pub", cosign.read("cosign.pub"));
    world.registered("pear");
    world.set_env([("CATALOGUE_SIGNING_KEY", cosign.read("cosign.key").as_str()), ("COSIGN_PASSWORD", PASSWORD)]);
    world.run(&["release", "--judge", "built-in", "--out", "out"]).exits(0);
    let [index, ours] = ["out/index.json", "out/index.json.sig"].map(|path| world.catalogue.read(path));
    let changed = index.replace("\"serial\": 2", "\"serial\": 3");
    for signature in [ours, cosign.sign(&index)] {
        for (content, code) in [(&index, 0), (&changed, 1)] {
            assert_eq!(cosign.verifies(content, &signature), code == 0);
            world.catalogue.write("out/index.json", content).write("out/index.json.sig", &signature);
            world.run(&["verify", "out/index.json", "--key", "catalogue.pub"]).exits(code);
        }
    }
}
