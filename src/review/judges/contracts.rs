//! Loads the core's `contract/` folder for the built-in judge: once a target, and only what a plugin needs.

use std::path::PathBuf;
use std::sync::Arc;

use crate::catalogue::Target;
use crate::checks::Judgement;
use crate::checks::contract::{Capability, Contract, ContractName, Format};
use crate::error::{Error, Result};
use crate::finding::{Severity, Stage};
use crate::http::Client;
use crate::memo::Memo;
use crate::plugin::{Plugin, Role};
use crate::tools::ContractFolder;

/// More than lemonfiber has in all. Each costs requests, and a stranger's manifest names them.
const MOST_SPOKEN: usize = 32;

/// The folders that have been needed so far.
pub struct Contracts {
    /// Given with `--contract`, in place of every target's.
    local: Option<PathBuf>,
    cache: PathBuf,
    /// `None` offline.
    http: Option<Client>,
    formats: Memo<Option<Target>, Result<Arc<Format>>>,
    capabilities: Memo<(Option<Target>, ContractName), Result<Arc<Capability>>>,
}

impl Contracts {
    /// An error where `local` is no copy of the folder.
    pub fn new(local: Option<PathBuf>, cache: PathBuf, http: Option<Client>) -> Result<Self> {
        let contracts = Self { local, cache, http, formats: Memo::default(), capabilities: Memo::default() };
        if let Some(folder) = &contracts.local {
            contracts.format(None).map_err(|error| {
                error
                    .about(folder.display())
                    .hint("Give --contract a copy of the contract/ folder of lemonfiber's repository.")
            })?;
        }
        Ok(contracts)
    }

    pub(super) fn is_local(&self) -> bool {
        self.local.is_some()
    }

    pub(super) fn for_plugin(&self, plugin: &Plugin, target: Option<&Target>) -> Result<Contract> {
        let target = if self.is_local() { None } else { target };
        let mut contract = Contract { format: self.format(target)?, spoken: Default::default(), is_damaged: false };
        let services = plugin.manifest().into_iter().flat_map(|manifest| &manifest.services);
        for name in services.flat_map(|service| &service.speaks).filter_map(|name| ContractName::parse(name)) {
            if contract.format.lacks(&name) || contract.spoken.len() == MOST_SPOKEN {
                continue;
            }
            let capability = self.capabilities.get_or_make((target.cloned(), name.clone()), || {
                let folder = self.folder(target)?;
                Capability::read(&name, &|path| folder.read(path)).map(Arc::new).map_err(|error| match &self.local {
                    Some(local) => error.about(local.display()),
                    None => error,
                })
            });
            let is_in_the_copy = self.local.as_ref().is_some_and(|local| local.join(name.file("")).is_dir());
            contract.is_damaged |= is_in_the_copy && capability.is_err();
            contract.spoken.insert(name, capability);
        }
        Ok(contract)
    }

    /// What could not be fetched is tried again when it is next needed.
    pub(super) fn forget(&self) {
        self.formats.clear();
        self.capabilities.clear();
    }

    fn format(&self, target: Option<&Target>) -> Result<Arc<Format>> {
        self.formats.get_or_make(target.cloned(), || {
            let folder = self.folder(target)?;
            Format::read(&|path| folder.read(path)).map(Arc::new)
        })
    }

    fn folder(&self, target: Option<&Target>) -> Result<ContractFolder> {
        match (&self.local, target) {
            (Some(folder), _) => Ok(ContractFolder::Local(folder.clone())),
            (None, Some(target)) => Ok(ContractFolder::published(target, &self.cache, self.http.clone())),
            (None, None) => Err(Error::undecided("no valid targets.toml names a lemonfiber")),
        }
    }
}

/// Whether the built-in model, which gave `judgement`, leaves something that only the target's own files can settle.
pub(super) fn is_needed(plugin: &Plugin, judgement: &Judgement) -> bool {
    if plugin.parsed.is_none() {
        return false;
    }
    plugin.manifest().is_some_and(|manifest| manifest.services.iter().any(|service| !service.speaks.is_empty()))
        || plugin.files.values().any(|file| file.role == Role::Conformance)
        || judgement.findings.iter().any(|finding| finding.stage == Stage::Schema && finding.severity != Severity::Note)
}
