//! The token, for downloads by git from the forge's own host.

use std::sync::{Arc, OnceLock};

use base64::prelude::{BASE64_STANDARD, Engine as _};

use super::address::{GITHUB_API, api, login_host};
use super::token::Credentials;
use super::variable;
use crate::http::GitLogin;

/// For the forge that the environment names. The token is looked for only when it is first needed.
pub fn git_login() -> GitLogin {
    let token = OnceLock::new();
    Arc::new(move |url| {
        let api = api(variable("GITHUB_API_URL").as_deref().unwrap_or(GITHUB_API)).ok()?;
        let host = login_host(&api);
        if url.scheme() != api.scheme() || url.authority() != host {
            return None;
        }
        let token = token.get_or_init(|| Credentials::from_env().token_for(host)).as_ref()?;
        Some(format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{}", token.expose()))))
    })
}
