//! The secrets that starting files ask for.

use std::collections::HashMap;

use super::references::UNDECLARED_SECRET;
use crate::checks::case::{Case, Findings, quoted};
use crate::finding::{Finding, Severity};
use crate::plugin::Role;
use crate::plugin::placeholders::{HASHES, Placeholder, placeholders};
use crate::text::counted;

/// In one file. Past this many, the rest are counted.
const MOST_REPORTED: usize = 100;

crate::rules! {
    INVALID_PLACEHOLDER = Error in Schema, "invalid-placeholder",
        why: "lemonfiber fills a starting file only with secrets of the plugin's own services, and refuses any other placeholder.",
        fix: "Write `{{secret:<id>}}`, `{{secret:<id>|pbkdf2}}` or `{{secret:<id>|bcrypt}}`.";
}

pub fn check(case: &Case, found: &mut Findings) {
    let owners = case.manifest.secrets.iter().map(|secret| (secret.id.as_str(), secret.of.as_str())).collect();
    for (path, file) in case.plugin.files.iter().filter(|(_, file)| file.role == Role::Starting) {
        let text = String::from_utf8_lossy(&file.bytes);
        let mut faults = Vec::new();
        for placeholder in placeholders(&text) {
            if let Some(fault) = fault(case, &owners, placeholder) {
                let severity = if placeholder.is_spaced { Severity::Warning } else { Severity::Error };
                faults.push(fault.at(path, placeholder.line).weighing(severity));
            }
        }
        if faults.len() > MOST_REPORTED {
            let rest = faults.split_off(MOST_REPORTED);
            let worst = rest.iter().map(|fault| fault.severity).min().unwrap_or(Severity::Error);
            let message = format!("the file has {}", counted(rest.len(), "more bad placeholder"));
            found.push(INVALID_PLACEHOLDER.found(message).in_file(path).weighing(worst));
        }
        found.extend(faults);
    }
}

fn fault(case: &Case, owners: &HashMap<&str, &str>, placeholder: Placeholder<'_>) -> Option<Finding> {
    let id = quoted(placeholder.id);
    if !placeholder.is_closed {
        let fault = INVALID_PLACEHOLDER.found(format!("the placeholder for {id} is never closed"));
        return Some(fault.fix("End it with `}}`."));
    }
    if let Some(form) = placeholder.form.filter(|form| !HASHES.contains(form)) {
        let message = format!("the secret {id} is asked for as {}, which lemonfiber cannot make", quoted(form));
        return Some(INVALID_PLACEHOLDER.found(message));
    }
    match owners.get(placeholder.id) {
        None => Some(UNDECLARED_SECRET.found(format!("the secret {id} is embedded, but not declared"))),
        Some(of) if case.services.contains_key(of) => None,
        Some(of) => {
            let message = format!("the secret {id} is of {}, which is not a service of the plugin", quoted(of));
            Some(INVALID_PLACEHOLDER.found(message).fix("Pass it in `env`, as `NAME = { secret = \"<id>\" }`."))
        }
    }
}
