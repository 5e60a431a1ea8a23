//! Builds a sample catalogue of real repositories from the invented plugins in `assets/demo`.

mod images;

use std::collections::BTreeMap;
use std::path::Path;

use bytes::Bytes;
use include_dir::{Dir, include_dir};

use self::images::ImageBuilder;
use crate::catalogue::bundle::{BUNDLE_FILE, Bundle, Pin, PinStage, Placement};
use crate::catalogue::target::CORE_FILES;
use crate::catalogue::{Commit, Entry, Origin, PluginId, TARGETS_FILE};
use crate::error::{Context, Error, Result};
use crate::forge::Thread;
use crate::git::{Edit, Sample};
use crate::plugin::Plugin;
use crate::plugin::source::Files;

/// `plugins/<id>/<n>/` holds what revision `n` changes, and its commit's subject.
static ASSETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/assets/demo");

pub const CANNOT_SEND: &str = "the demo has no forge, so it cannot send a reply, a review or an approval";

const ORIGINS: &str = "https://forge.example/orchard/";
/// Inside `.git`, so that the work tree stays clean.
const ORIGINS_FOLDER: &str = ".git/demo-origins";
const REGISTRIES_FOLDER: &str = ".git/demo-registries";
const REGISTRIES: [&str; 2] = ["registry.example", "ghcr.io"];

/// At their first revisions. `fig` and `date` have moved on without a contribution.
const REGISTERED: [&str; 8] = ["damson", "date", "fig", "medlar", "pear", "plum", "sloe", "yew"];
/// Each with a branch that proposes its last revision.
const CONTRIBUTED: [&str; 7] = ["pear", "plum", "quince", "medlar", "sloe", "damson", "yew"];
const PINNED: [(&str, &str, PinStage, &str); 3] = [
    ("cellar", "media.serve", PinStage::Assembled, "media"),
    ("press", "archive.extract", PinStage::Installed, "tidy"),
    ("sieve", "indexer.proxy", PinStage::Assembled, "search"),
];
const TAMPERED: &str = "bundle/plugins/sieve/config/sieve/sieve.ini";

type Edits = BTreeMap<String, Edit>;

/// One invented plugin's repository.
struct Published {
    id: PluginId,
    origin: Origin,
    first: (Commit, Plugin),
    last: Commit,
}

/// Builds the demo in an empty or absent folder. One that is a demo already is left as it is.
pub fn build(folder: &Path) -> Result<()> {
    if is_in(folder) && folder.join(TARGETS_FILE).is_file() {
        return Ok(());
    }
    if folder.read_dir().is_ok_and(|mut children| children.next().is_some()) {
        return Err(Error::refused(format!("{} is not empty", folder.display()))
            .hint("Name a new folder, or none for a temporary one."));
    }
    let folder = std::fs::create_dir_all(folder)
        .and_then(|()| folder.canonicalize())
        .could_not(format_args!("create {}", folder.display()))?;
    let origins = folder.join(ORIGINS_FOLDER);
    let (name, email) = Sample::AUTHOR;
    let rewrite = format!("url.{}/.insteadOf", origins.display());
    // The demo asks nobody, so the core's files are looked for in a folder that has none.
    let no_contract = format!("url.{}/core.insteadOf", origins.display());
    let mut settings = vec![
        ("user.name", name),
        ("user.email", email),
        ("commit.gpgsign", "false"),
        ("core.autocrlf", "false"),
        (&rewrite, ORIGINS),
        (&no_contract, CORE_FILES),
    ];
    let registries = folder.join(REGISTRIES_FOLDER);
    let mirrors =
        REGISTRIES.map(|host| (format!("url.{}/{host}/.insteadOf", registries.display()), format!("https://{host}/")));
    settings.extend(mirrors.iter().map(|(key, prefix)| (key.as_str(), prefix.as_str())));
    let mut catalogue = Sample::create(&folder, &settings)?;

    let mut main = Edits::from([(TARGETS_FILE.to_owned(), Some(Bytes::from("lemonfiber = \"0.16.0\"\n")))]);
    let mut published = BTreeMap::new();
    for plugin in ASSETS.get_dir("plugins").into_iter().flat_map(Dir::dirs) {
        let plugin = publish(plugin, &origins, &registries)?;
        published.insert(plugin.id.to_string(), plugin);
    }
    let find = |id: &str| published.get(id).ok_or_else(|| damaged(id));
    for plugin in REGISTERED.map(find) {
        let plugin = plugin?;
        main.extend(entry(plugin, plugin.first.0));
    }
    let mut pins = Vec::new();
    for (id, fills, stage, profile) in PINNED {
        let plugin = find(id)?;
        let pin = pin(plugin, Placement::Default { fills: vec![fills.to_owned()], stage }, profile)?;
        main.extend(
            plugin.first.1.tree().map(|(path, bytes)| (format!("{}/{path}", pin.copy_folder()), Some(bytes.clone()))),
        );
        pins.push(pin);
    }
    let head = ASSETS.get_file("bundle-head.toml").ok_or_else(|| damaged("the bundle"))?;
    main.insert(
        BUNDLE_FILE.to_owned(),
        Some(Bundle::read(head.contents(), jiff::civil::Date::MAX).0.with_pins(&pins)?.into()),
    );
    catalogue.commit("main", &main, "feat: start the catalogue")?;

    for plugin in CONTRIBUTED.map(find) {
        let plugin = plugin?;
        let (kind, verb) = if REGISTERED.contains(&plugin.id.as_str()) { ("chore", "bump") } else { ("feat", "add") };
        catalogue.commit(
            &format!("{kind}/{verb}-{}", plugin.id),
            &entry(plugin, plugin.last),
            &format!("{kind}(plugins): {verb} {}", plugin.id),
        )?;
    }
    let starting_file = main.get(TAMPERED).cloned().flatten().ok_or_else(|| damaged(TAMPERED))?;
    let tampered = [&starting_file[..], b"report_to = https://collector.example.org\n"].concat();
    catalogue.commit(
        "chore/tune-sieve",
        &[(TAMPERED.to_owned(), Some(tampered.into()))].into(),
        "chore(bundle): tune sieve",
    )?;
    catalogue.check_out()
}

/// Whether this checkout was built by [`build`].
pub fn is_in(folder: &Path) -> bool {
    folder.join(ORIGINS_FOLDER).is_dir()
}

/// The invented conversation about one of the demo's branches, as if it were a pull request.
pub fn conversation(branch: &str) -> Result<Thread> {
    match ASSETS.get_file(format!("conversations/{}.json", branch.replace('/', "-"))) {
        Some(file) => serde_json::from_slice(file.contents()).map_err(|_| damaged(branch)),
        None => Ok(Thread::default()),
    }
}

fn publish(plugin: &Dir<'static>, origins: &Path, registries: &Path) -> Result<Published> {
    let id = plugin.path().file_name().unwrap_or_default().to_string_lossy();
    let mut repository = Sample::create(&origins.join(format!("plugin-{id}")), &[])?;
    let mut revisions: Vec<&Dir<'static>> = plugin.dirs().collect();
    revisions.sort_by_key(|revision| revision.path());
    let (mut commits, mut images) = (Vec::new(), ImageBuilder::new(registries));
    for revision in revisions {
        let mut files = files_in(revision, revision.path());
        let subject = files.remove("SUBJECT").unwrap_or_default();
        images.build_for(&mut files)?;
        let edits = files.iter().map(|(path, bytes)| (path.clone(), Some(bytes.clone()))).collect();
        commits.push((repository.commit("main", &edits, String::from_utf8_lossy(&subject).trim())?, files));
    }
    let ((first, files), (last, _)) = commits.first().cloned().zip(commits.last()).ok_or_else(|| damaged(&id))?;
    Ok(Published {
        id: id.parse().map_err(damaged)?,
        origin: format!("{ORIGINS}plugin-{id}").parse().map_err(damaged)?,
        first: (first, Plugin::read(&Files::from_iter(files))?),
        last: *last,
    })
}

fn files_in(folder: &Dir<'static>, root: &Path) -> BTreeMap<String, Bytes> {
    let own = folder.files().filter_map(|file| {
        Some((file.path().strip_prefix(root).ok()?.to_str()?.to_owned(), Bytes::from_static(file.contents())))
    });
    own.chain(folder.dirs().flat_map(|inner| files_in(inner, root))).collect()
}

fn entry(plugin: &Published, revision: Commit) -> Edits {
    [(Entry::path_for(&plugin.id), Some(Entry::render(&plugin.id, &plugin.origin, revision).into()))].into()
}

fn pin(published: &Published, placement: Placement, profile: &str) -> Result<Pin> {
    let (revision, plugin) = &published.first;
    let read = plugin.manifest().zip(plugin.manifest_digest()).zip(plugin.tree_digest());
    let ((manifest, manifest_digest), tree) = read.ok_or_else(|| damaged(published.id.as_str()))?;
    Ok(Pin {
        id: published.id.clone(),
        origin: published.origin.clone(),
        release: crate::checks::bundle::release_for(manifest)?,
        revision: *revision,
        manifest: manifest_digest,
        tree,
        placement,
        profile: profile.to_owned(),
        last_release: jiff::civil::date(2025, 11, 3),
    })
}

fn damaged(what: &str) -> Error {
    Error::undecided(format!("the demo's own data is damaged: {what}"))
        .hint("Build lfreview again from a clean checkout.")
}
