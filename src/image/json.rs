//! Reads an image's JSON so that it cannot mean one thing here and another to a container runtime.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

/// The members that decide what runs. Runtimes match them in any letter case, and take the last.
const DECISIVE: [&str; 18] = [
    "mediaType",
    "manifests",
    "layers",
    "digest",
    "platform",
    "os",
    "architecture",
    "variant",
    "config",
    "rootfs",
    "diff_ids",
    "User",
    "Entrypoint",
    "Cmd",
    "Env",
    "ExposedPorts",
    "Volumes",
    "WorkingDir",
];
/// Objects whose keys are the publisher's own.
const FREE_FORM: [&str; 4] = ["annotations", "Labels", "ExposedPorts", "Volumes"];

/// The error completes "it cannot be read: …".
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    let document: Value = serde_json::from_slice(bytes).map_err(|error| error.to_string())?;
    check_spelling(&document)?;
    // From the bytes again, because a `Value` has already dropped a member that is given twice.
    serde_json::from_slice(bytes).map_err(|error| error.to_string())
}

fn check_spelling(value: &Value) -> Result<(), String> {
    for item in value.as_array().into_iter().flatten() {
        check_spelling(item)?;
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        // Both ways, so that the long s and the Kelvin sign fold too.
        let folded = key.to_uppercase().to_lowercase();
        if let Some(name) = DECISIVE.iter().find(|name| name.eq_ignore_ascii_case(&folded) && *name != key) {
            return Err(format!("it spells `{name}` as `{key}`"));
        }
        if !FREE_FORM.contains(&key.as_str()) {
            check_spelling(member)?;
        }
    }
    Ok(())
}

/// Go writes an empty list or map as `null`.
pub(super) fn or_empty<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(json: D) -> Result<T, D::Error> {
    Ok(Option::deserialize(json)?.unwrap_or_default())
}
