//! The release train's rolling branch: commits that GitHub makes and signs, and one pull request that merges itself.

use std::collections::BTreeMap;
use std::thread;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::graphql::{Nodes, Oid};
use super::{Forge, Pull};
use crate::catalogue::Commit;
use crate::error::{Error, Result};

/// As a branch's old tip it says that there is no such branch, and as its new tip it deletes it.
const NO_COMMIT: Commit = Commit([0; 20]);
const LABEL: &str = "dependencies";
/// A pull request's head follows its branch a moment later. These are the waits for it, in milliseconds.
const WAITS_FOR_THE_HEAD: [u64; 6] = [250, 500, 1000, 2000, 4000, 8000];

/// A branch as the forge had it at one moment. It is only ever moved from that tip, so no other run's move is lost.
#[derive(Clone, Debug)]
pub struct RollingBranch {
    pub name: String,
    /// `None` where there is no such branch.
    pub tip: Option<Commit>,
    repository_id: String,
    label_id: Option<String>,
}

/// A commit for the forge to make.
pub struct NewCommit<'a> {
    pub parent: Commit,
    pub subject: &'a str,
    pub body: &'a str,
    /// Each path's new content, or `None` to delete it.
    pub edits: &'a BTreeMap<String, Option<Bytes>>,
}

impl Forge {
    /// Gitea has none of this file's calls.
    pub fn can_run_the_train(&self) -> bool {
        self.dialect.can_run_the_train
    }

    /// Refused if somebody else has a pull request open from it, which arming would merge under their name.
    pub fn rolling_branch(&self, name: &str) -> Result<RollingBranch> {
        const QUERY: &str = "query RollingBranch($owner: String!, $name: String!, $branch: String!, $label: String!) {
            repository(owner: $owner, name: $name) {
                id
                label(name: $label) { id }
                ref(qualifiedName: $branch) {
                    target { oid }
                    associatedPullRequests(states: OPEN, first: 100) { nodes { number isCrossRepository viewerDidAuthor } }
                }
            }
        }";
        let variables = json!({"branch": format!("refs/heads/{name}"), "label": LABEL});
        let Queried { repository } = self.ask_repository(QUERY, variables, &format!("read {name}"))?;
        let mut pulls = repository.r#ref.iter().flat_map(|branch| &branch.associated_pull_requests.nodes);
        if let Some(pull) = pulls.find(|pull| !pull.is_cross_repository && !pull.viewer_did_author) {
            return Err(Error::refused(format!("#{} is open from {name}, and the train did not open it", pull.number))
                .hint("Close it, and dispatch the train again."));
        }
        Ok(RollingBranch {
            name: name.to_owned(),
            tip: repository.r#ref.map(|branch| branch.target.oid),
            repository_id: repository.id,
            label_id: repository.label.map(|label| label.id),
        })
    }

    /// Whether GitHub made this commit for the token's own account. Anyone can write any author's name, but cannot have
    /// GitHub sign it.
    pub fn made_for_us(&self, commit: Commit) -> Result<bool> {
        const QUERY: &str = "query CommitMaker($owner: String!, $name: String!, $oid: GitObjectID!) {
            viewer { login }
            repository(owner: $owner, name: $name) {
                object(oid: $oid) {
                    __typename
                    ... on Commit { author { user { login } } signature { isValid wasSignedByGitHub } }
                }
            }
        }";
        let action = format!("see who made {}", commit.short());
        let answer: Value = self.ask_repository(QUERY, json!({"oid": commit}), &action)?;
        let object = &answer["repository"]["object"];
        let is_ours = answer["viewer"]["login"].as_str().is_some_and(|us| object["author"]["user"]["login"] == us);
        Ok(is_ours && is_signed_by_github(object))
    }

    /// GitHub commits only onto a branch. It cannot be the rolling one: put at the parent, that would have no commits of its
    /// own, and GitHub would close its pull request. So the commit is made on `staging`, which is then deleted.
    pub fn create_commit(&self, rolling: &RollingBranch, staging: &str, commit: &NewCommit) -> Result<Commit> {
        const MUTATION: &str = "mutation CreateCommit($input: CreateCommitOnBranchInput!) {
            createCommitOnBranch(input: $input) { commit { oid signature { isValid wasSignedByGitHub } } }
        }";
        let (mut additions, mut deletions) = (Vec::new(), Vec::new());
        for (path, content) in commit.edits {
            match content {
                Some(content) => additions.push(json!({"path": path, "contents": BASE64_STANDARD.encode(content)})),
                None => deletions.push(json!({"path": path})),
            }
        }
        let input = json!({
            "branch": {"repositoryNameWithOwner": self.address().to_string(), "branchName": staging},
            "expectedHeadOid": commit.parent,
            "message": {"headline": commit.subject, "body": commit.body},
            "fileChanges": {"additions": additions, "deletions": deletions},
        });
        self.set_branch(rolling, staging, None, commit.parent)?;
        let answer = self.api.graphql::<Value>(MUTATION, json!({"input": input}), "create the commit");
        // One that is left behind does no harm, since the next run overwrites it.
        let _ = self.set_branch(rolling, staging, None, NO_COMMIT);

        let created = &answer?["createCommitOnBranch"]["commit"];
        if !is_signed_by_github(created) {
            return Err(Error::undecided("the forge made the commit, but did not sign it")
                .hint("Turn on its web commit signing, or push a branch of your own with --branch."));
        }
        Error::parsing("the new commit", created["oid"].as_str().unwrap_or_default())
    }

    /// Fails if the branch has moved since it was read.
    pub fn move_rolling_branch(&self, rolling: &RollingBranch, to: Commit) -> Result<()> {
        self.set_branch(rolling, &rolling.name, Some(rolling.tip.unwrap_or(NO_COMMIT)), to)
    }

    /// Gives the rolling pull request these words, and has it merge `head` once its checks pass.
    pub fn arm(&self, rolling: &RollingBranch, number: u64, head: Commit, title: &str, body: &str) -> Result<Pull> {
        const DESCRIBE: &str = "mutation DescribePull($input: UpdatePullRequestInput!) {
            updatePullRequest(input: $input) { clientMutationId }
        }";
        const ADD_LABEL: &str = "mutation LabelPull($input: AddLabelsToLabelableInput!) {
            addLabelsToLabelable(input: $input) { clientMutationId }
        }";
        const ARM: &str = "mutation ArmPull($input: EnablePullRequestAutoMergeInput!) {
            enablePullRequestAutoMerge(input: $input) { clientMutationId }
        }";
        let id = self.pull_id_at(number, head)?;
        let input = json!({"pullRequestId": id, "title": title, "body": body});
        self.mutate(DESCRIBE, &input, &format!("describe #{number}"))?;
        if let Some(label) = &rolling.label_id {
            self.mutate(ADD_LABEL, &json!({"labelableId": id, "labelIds": [label]}), &format!("label #{number}"))?;
        }
        let input = json!({"pullRequestId": id, "mergeMethod": "SQUASH", "expectedHeadOid": head});
        self.mutate(ARM, &input, &format!("turn on auto-merge for #{number}")).map_err(|error| {
            error.hint("Allow auto-merge in the repository's settings, and require a check on its default branch.")
        })?;
        self.pull(number)
    }

    /// A pull request's id in GraphQL, once its head is `head`.
    fn pull_id_at(&self, number: u64, head: Commit) -> Result<String> {
        const QUERY: &str = "query PullHead($owner: String!, $name: String!, $number: Int!) {
            repository(owner: $owner, name: $name) { pullRequest(number: $number) { id headRefOid } }
        }";
        for wait in [0].into_iter().chain(WAITS_FOR_THE_HEAD) {
            thread::sleep(Duration::from_millis(wait));
            let answer: Value = self.ask_repository(QUERY, json!({"number": number}), &format!("read #{number}"))?;
            let pull = &answer["repository"]["pullRequest"];
            if let Some(id) = pull["id"].as_str()
                && pull["headRefOid"] == head.to_string()
            {
                return Ok(id.to_owned());
            }
        }
        Err(Error::undecided(format!("#{number} has not followed its branch to {}", head.short()))
            .hint("Dispatch the train again."))
    }

    /// Unlike the REST call, this can both replace a branch and require its old tip.
    fn set_branch(&self, rolling: &RollingBranch, name: &str, from: Option<Commit>, to: Commit) -> Result<()> {
        const MUTATION: &str = "mutation SetBranch($input: UpdateRefsInput!) {
            updateRefs(input: $input) { clientMutationId }
        }";
        let mut update = json!({"name": format!("refs/heads/{name}"), "afterOid": to, "force": true});
        if let Some(from) = from {
            update["beforeOid"] = json!(from);
        }
        let input = json!({"repositoryId": rolling.repository_id, "refUpdates": [update]});
        self.mutate(MUTATION, &input, &format!("move {name}"))
    }

    fn mutate(&self, mutation: &str, input: &Value, action: &str) -> Result<()> {
        self.api.graphql::<IgnoredAny>(mutation, json!({"input": input}), action).map(drop)
    }

    fn ask_repository<T: DeserializeOwned>(&self, query: &str, mut variables: Value, action: &str) -> Result<T> {
        variables["owner"] = json!(self.address().owner());
        variables["name"] = json!(self.address().name());
        self.api.graphql(query, variables, action)
    }
}

fn is_signed_by_github(commit: &Value) -> bool {
    commit["signature"]["isValid"] == true && commit["signature"]["wasSignedByGitHub"] == true
}

#[derive(Deserialize)]
struct Queried {
    repository: WireRepository,
}

#[derive(Deserialize)]
struct WireRepository {
    id: String,
    label: Option<WireLabel>,
    r#ref: Option<WireBranch>,
}

#[derive(Deserialize)]
struct WireLabel {
    id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireBranch {
    target: Oid,
    associated_pull_requests: Nodes<WirePull>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WirePull {
    number: u64,
    is_cross_repository: bool,
    viewer_did_author: bool,
}
