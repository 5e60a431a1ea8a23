//! A git history, built as a pack in memory. Ten thousand of these take seconds, where git would take minutes.

use std::collections::{BTreeMap, HashSet};
use std::io::Write;
use std::path::PathBuf;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use gix::ObjectId;
use gix::objs::Kind;
use gix::odb::pack::data::entry::Header;

use crate::support::git::Repo;
use crate::support::http::{Request, Response};

const HASH: gix::hash::Kind = gix::hash::Kind::Sha1;
const MAIN: &str = "refs/heads/main";

/// Paths, with their new content.
pub type Edits = Vec<(String, String)>;

#[derive(Default)]
pub struct History {
    /// The commits of `main`, oldest first.
    pub commits: Vec<ObjectId>,
    refs: BTreeMap<String, ObjectId>,
    files: BTreeMap<String, ObjectId>,
    objects: HashSet<ObjectId>,
    packed: Vec<u8>,
}

impl History {
    pub fn commit(&mut self, subject: &str, edits: Edits) {
        let commit;
        (commit, self.files) = self.child_of_main(MAIN, subject, edits);
        self.commits.push(commit);
    }

    /// Points a ref at one commit on top of `main`.
    pub fn propose(&mut self, name: &str, subject: &str, edits: Edits) -> ObjectId {
        self.child_of_main(name, subject, edits).0
    }

    /// A repository with nothing checked out.
    pub fn write_to(&self, path: PathBuf) -> Repo {
        let repo = Repo(path);
        let refs: String = self.refs.iter().map(|(name, commit)| format!("{commit} {name}\n")).collect();
        repo.write(".git/HEAD", format!("ref: {MAIN}\n")).write(".git/packed-refs", refs);
        for folder in [".git/refs", ".git/objects"] {
            std::fs::create_dir(repo.0.join(folder)).unwrap();
        }
        repo.git_with_input(&["index-pack", "--stdin"], &self.pack());
        repo
    }

    /// Answers a client that has nothing yet, as `git upload-pack` would.
    pub fn answer(&self, request: &Request) -> Response {
        let (kind, mut body);
        if request.method == "GET" {
            let tip = self.refs[MAIN];
            let head = packet(format!("{tip} HEAD\0multi_ack_detailed side-band-64k\n"));
            let service = packet("# service=git-upload-pack\n");
            (kind, body) = ("advertisement", vec![service, b"0000".into(), head, packet(format!("{tip} {MAIN}\n"))]);
        } else {
            (kind, body) = ("result", vec![packet("NAK\n"), packet("\x02Counting objects\n")]);
            body.extend(self.pack().chunks(65_000).map(|chunk| packet([&[1], chunk].concat())));
        }
        body.push(b"0000".into());
        Response::new(200, body.concat()).header("Content-Type", format!("application/x-git-upload-pack-{kind}"))
    }

    fn child_of_main(&mut self, name: &str, subject: &str, edits: Edits) -> (ObjectId, BTreeMap<String, ObjectId>) {
        let mut files = self.files.clone();
        files.extend(edits.into_iter().map(|(path, content)| (path, self.add(Kind::Blob, content.as_bytes()))));
        let tree = self.tree(&files.iter().map(|(path, blob)| (path.as_str(), *blob)).collect::<Vec<_>>());
        let parent = self.commits.last().map(|parent| format!("parent {parent}\n")).unwrap_or_default();
        let who = format!("Contributor <contributor@forge.example> {} +0000", 1_700_000_000 + 60 * self.commits.len());
        let text = format!("tree {tree}\n{parent}author {who}\ncommitter {who}\n\n{subject}\n");
        let commit = self.add(Kind::Commit, text.as_bytes());
        self.refs.insert(name.to_owned(), commit);
        (commit, files)
    }

    /// `files` is in the order of whole paths, which is also git's order within each folder.
    fn tree(&mut self, files: &[(&str, ObjectId)]) -> ObjectId {
        let first_part = |path: &str| path.find('/').unwrap_or(path.len());
        let mut tree = Vec::new();
        for group in files.chunk_by(|(a, _), (b, _)| a[..first_part(a)] == b[..first_part(b)]) {
            let (path, blob) = group[0];
            let (mode, name, id) = match path.split_once('/') {
                None => ("100644", path, blob),
                Some((name, _)) => {
                    let inside: Vec<_> = group.iter().map(|(path, blob)| (&path[name.len() + 1..], *blob)).collect();
                    ("40000", name, self.tree(&inside))
                }
            };
            tree.extend([format!("{mode} {name}\0").as_bytes(), id.as_bytes()].concat());
        }
        self.add(Kind::Tree, &tree)
    }

    fn add(&mut self, kind: Kind, content: &[u8]) -> ObjectId {
        let id = gix::objs::compute_hash(HASH, kind, content).unwrap();
        if self.objects.insert(id) {
            let header = match kind {
                Kind::Blob => Header::Blob,
                Kind::Tree => Header::Tree,
                Kind::Commit => Header::Commit,
                Kind::Tag => Header::Tag,
            };
            header.write_to(content.len() as u64, &mut self.packed).unwrap();
            let mut zlib = ZlibEncoder::new(&mut self.packed, Compression::new(2));
            zlib.write_all(content).and_then(|()| zlib.try_finish()).unwrap();
        }
        id
    }

    fn pack(&self) -> Vec<u8> {
        let count = u32::try_from(self.objects.len()).unwrap();
        let mut pack = [b"PACK\0\0\0\x02", &count.to_be_bytes()[..], &self.packed].concat();
        let mut checksum = gix::hash::hasher(HASH);
        checksum.update(&pack);
        pack.extend(checksum.try_finalize().unwrap().as_bytes());
        pack
    }
}

/// One line of git's wire protocol.
pub fn packet(content: impl AsRef<[u8]>) -> Vec<u8> {
    [format!("{:04x}", content.as_ref().len() + 4).as_bytes(), content.as_ref()].concat()
}
