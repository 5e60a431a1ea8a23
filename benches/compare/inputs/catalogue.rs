//! Catalogues of invented plugins.

use gix::ObjectId;

use super::Plugin;
use super::history::History;
use crate::lab::Lab;
use crate::support::git::Repo;

pub fn entry_file(plugin: &Plugin, revision: ObjectId) -> (String, String) {
    let (id, origin) = (&plugin.id, plugin.origin());
    let text =
        format!("schema = 1\n\n[plugin]\nid       = \"{id}\"\norigin   = \"{origin}\"\nrevision = \"{revision}\"\n");
    (format!("plugins/{id}.toml"), text)
}

/// A catalogue's history. The first `behind` of its plugins have made a release since they were registered.
pub fn register<'a>(plugins: impl IntoIterator<Item = &'a Plugin>, behind: usize) -> History {
    let entries = plugins.into_iter().enumerate();
    let entries =
        entries.map(|(at, plugin)| entry_file(plugin, if at < behind { plugin.previous } else { plugin.head }));
    let mut history = History::default();
    history.commit("feat: start", vec![("targets.toml".into(), "lemonfiber = \"0.16.0\"\n".into())]);
    history.commit("feat: register", entries.collect());
    history
}

/// A checkout of [`register`].
pub fn catalogue<'a>(lab: &Lab, plugins: impl IntoIterator<Item = &'a Plugin>, behind: usize) -> Repo {
    checkout_of(lab, &register(plugins, behind))
}

pub fn checkout_of(lab: &Lab, history: &History) -> Repo {
    let checkout = history.write_to(lab.scratch().keep());
    checkout.git(&["reset", "-q", "--hard"]);
    checkout
}

/// Commits a plugin's last release to a branch, and returns the branch's name.
pub fn bump_branch(catalogue: &Repo, plugin: &Plugin) -> String {
    let (name, (path, text)) = (format!("bump-{}", plugin.id), entry_file(plugin, plugin.head));
    catalogue.branch(&name, |branch| _ = branch.write(&path, text));
    name
}
