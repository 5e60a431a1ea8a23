//! The identity behind a signature.

use std::fmt;

use serde::{Deserialize, Serialize};
use sigstore_verify::crypto::CertificateInfo;
use sigstore_verify::types::DerPublicKey;

use crate::plugin::Digest;

/// Who made a signature. Compare two with [`Signer::is_same_as`], since `==` tells one build from the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
pub enum Signer {
    /// A CI job, as its forge described it to Sigstore.
    Workflow {
        issuer: String,
        /// The address of the repository that was built.
        repository: String,
        /// The forge's number for it, which a new owner of the same name does not get.
        repository_id: Option<String>,
        /// The address of the workflow that signed, which may be in another repository.
        workflow: String,
        /// Such as `refs/heads/main` or `refs/tags/v1.2.0`.
        git_ref: Option<String>,
        commit: Option<String>,
    },
    /// A person or a service account.
    Account { issuer: String, name: String },
    /// Whoever holds a long-lived key.
    Key { fingerprint: String },
}

impl Signer {
    pub(super) fn of_certificate(certificate: CertificateInfo) -> Option<Self> {
        let (issuer, name) = (certificate.issuer?, certificate.identity?.to_string());
        let claims = certificate.ci_claims;
        // Certificates from before 2023 have only these, and only GitHub's jobs got them.
        let older = claims.deprecated_github;
        let older_repository = older.workflow_repository.map(|name| format!("https://github.com/{name}"));
        let Some(repository) = claims.source_repository_uri.or(older_repository) else {
            return Some(Self::Account { issuer, name });
        };
        Some(Self::Workflow {
            issuer,
            repository,
            repository_id: claims.source_repository_identifier,
            workflow: name.split_once('@').map_or(name.as_str(), |(workflow, _version)| workflow).to_owned(),
            git_ref: claims.source_repository_ref.or(older.workflow_ref),
            commit: claims.source_repository_digest.or(older.workflow_sha),
        })
    }

    pub(super) fn of_key(key: &DerPublicKey) -> Self {
        Self::Key { fingerprint: Digest::of(key.as_bytes()).to_string() }
    }

    /// Whether the same party signed. A new tag or commit is the same party. Another branch is not, because
    /// far more people can push a branch than can release.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.across_releases() == other.across_releases()
    }

    /// Without what changes from one release to the next.
    fn across_releases(&self) -> Self {
        let mut signer = self.clone();
        if let Self::Workflow { git_ref, commit, .. } = &mut signer {
            *commit = None;
            if git_ref.as_ref().is_some_and(|name| name.starts_with("refs/tags/")) {
                *git_ref = Some("refs/tags/".into());
            }
        }
        signer
    }
}

impl fmt::Display for Signer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Workflow { repository, workflow, git_ref, .. } => {
                let own_file = workflow.strip_prefix(&format!("{repository}/"));
                let file = own_file.unwrap_or(without_scheme(workflow)).trim_start_matches(".github/workflows/");
                write!(f, "the workflow {file} of {}", without_scheme(repository))?;
                let Some(name) = git_ref else { return Ok(()) };
                write!(f, " at {}", name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/"))
            }
            Self::Account { issuer, name } => write!(f, "{name}, signed in through {}", without_scheme(issuer)),
            Self::Key { fingerprint } => write!(f, "the holder of the key {fingerprint:.23}"),
        }
    }
}

fn without_scheme(address: &str) -> &str {
    address.trim_start_matches("https://")
}
