//! The stand-in's side of the release train: refs and commits, which real git makes, and auto-merge.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use lfreview::catalogue::Commit;
use serde_json::{Value, json};

use super::{REPOSITORY, State};
use crate::support::git::Repo;

const NO_COMMIT: &str = "0000000000000000000000000000000000000000";

#[derive(Default)]
pub struct Train {
    /// The commits that GitHub made and signed, each with the account that asked.
    pub signed: BTreeMap<String, String>,
    /// The head and the method with which each pull request was armed.
    pub armed: BTreeMap<u64, (String, String)>,
    pub labelled: Vec<u64>,
    pub forbids_auto_merge: bool,
    /// How many more times a pull request's head is read as older than its branch.
    pub lag: usize,
    /// What a rival does just before a run first moves this branch.
    pub rival: Option<(&'static str, Rival)>,
}

type Rival = Box<dyn FnOnce(&Repo) + Send>;
type Answered = Result<Value, String>;

impl State {
    /// `None` for an operation that is not the train's.
    pub(super) fn train_operation(&mut self, name: &str, login: &str, variables: &Value) -> Option<Answered> {
        let input = &variables["input"];
        let done = |mutation: &str| json!({mutation: {"clientMutationId": null}});
        Some(match name {
            "RollingBranch" => Ok(self.rolling_branch(login, &text(&variables["branch"]))),
            "CommitMaker" => {
                let maker = self.train.signed.get(&text(&variables["oid"]));
                let commit = json!({
                    "__typename": "Commit",
                    "author": {"user": maker.map(|login| json!({"login": login}))},
                    "signature": maker.map(|_| signature()),
                });
                Ok(json!({"viewer": {"login": login}, "repository": {"object": commit}}))
            }
            "PullHead" => {
                let number = variables["number"].as_u64().unwrap();
                let head = if self.train.lag > 0 { Commit([1; 20]) } else { self.pulls[&number].head };
                self.train.lag = self.train.lag.saturating_sub(1);
                Ok(json!({"repository": {"pullRequest": {"id": format!("PR_{number}"), "headRefOid": head}}}))
            }
            "SetBranch" => self.update_ref(&input["refUpdates"][0]).map(|()| done("updateRefs")),
            "CreateCommit" => self.create_commit(login, input),
            "DescribePull" => {
                let pull = self.pull(number_in(&input["pullRequestId"]));
                (pull.title, pull.body) = (text(&input["title"]), text(&input["body"]));
                Ok(done("updatePullRequest"))
            }
            "LabelPull" => {
                assert_eq!(input["labelIds"], json!(["LA_dependencies"]));
                self.train.labelled.push(number_in(&input["labelableId"]));
                Ok(done("addLabelsToLabelable"))
            }
            "ArmPull" => self.arm(input).map(|()| done("enablePullRequestAutoMerge")),
            _ => return None,
        })
    }

    /// What GitHub does once an armed pull request's checks pass. It leaves the branch behind.
    pub fn auto_merge(&mut self, number: u64) {
        let (head, method) = self.train.armed.remove(&number).expect("it is not armed");
        assert_eq!(method, "SQUASH");
        let title = self.pulls[&number].title.clone();
        assert_eq!(self.merge(number, json!({"sha": head, "commit_title": title})).status, 200);
    }

    fn repository(&self) -> Repo {
        Repo(self.git_dir.clone().unwrap())
    }

    fn target_of(&self, name: &str) -> Option<String> {
        Some(self.repository().git(&["for-each-ref", "--format=%(objectname)", name])).filter(|tip| !tip.is_empty())
    }

    fn rolling_branch(&self, login: &str, name: &str) -> Value {
        let open = self
            .pulls
            .iter()
            .filter(|(_, pull)| pull.open && !pull.fork && name == format!("refs/heads/{}", pull.branch));
        let nodes: Vec<Value> = open
            .map(|(number, pull)| {
                json!({"number": number, "isCrossRepository": false, "viewerDidAuthor": pull.author == login})
            })
            .collect();
        let branch =
            self.target_of(name).map(|tip| json!({"target": {"oid": tip}, "associatedPullRequests": {"nodes": nodes}}));
        json!({"repository": {"id": "R_1", "label": {"id": "LA_dependencies"}, "ref": branch}})
    }

    fn update_ref(&mut self, update: &Value) -> Result<(), String> {
        let (git, name, after) = (self.repository(), text(&update["name"]), text(&update["afterOid"]));
        let branch = name.strip_prefix("refs/heads/").ok_or("A ref's name must be fully qualified")?;
        if let Some((_, rival)) = self.train.rival.take_if(|(contested, _)| *contested == branch) {
            rival(&git);
        }
        let before = self.target_of(&name);
        if update["beforeOid"].as_str().is_some_and(|expected| expected != before.as_deref().unwrap_or(NO_COMMIT)) {
            return Err("Something went wrong while executing your query".to_owned());
        }
        let is_deleted = after == NO_COMMIT;
        if is_deleted {
            git.git(&["update-ref", "-d", &name]);
        } else if update["force"] != true
            && before.is_some_and(|before| git.git(&["merge-base", &before, &after]) != before)
        {
            return Err("The update is not a fast-forward".to_owned());
        } else {
            git.git(&["update-ref", &name, &after]);
        }
        for (number, pull) in self.pulls.iter_mut().filter(|(_, pull)| pull.open && !pull.fork && pull.branch == branch)
        {
            // A pull request with no commits of its own is closed.
            pull.open = !is_deleted && git.git(&["merge-base", "main", &after]) != after;
            if pull.open {
                pull.push(after.parse().unwrap());
                git.git(&["update-ref", &format!("refs/pull/{number}/head"), &after]);
            }
        }
        Ok(())
    }

    fn create_commit(&mut self, login: &str, input: &Value) -> Answered {
        assert_eq!(input["branch"]["repositoryNameWithOwner"], REPOSITORY);
        let (git, name) = (self.repository(), format!("refs/heads/{}", text(&input["branch"]["branchName"])));
        let parent = self.target_of(&name).ok_or("Could not resolve to a Ref")?;
        if input["expectedHeadOid"] != parent {
            return Err("Expected branch to point to another commit".to_owned());
        }
        git.git(&["read-tree", &parent]);
        let mut index = String::new();
        for deletion in input["fileChanges"]["deletions"].as_array().unwrap() {
            let path = text(&deletion["path"]);
            if git.git(&["ls-tree", &parent, &path]).is_empty() {
                return Err(format!("A path was requested for deletion which does not exist: {path}"));
            }
            index += &format!("0 {NO_COMMIT}\t{path}\n");
        }
        for addition in input["fileChanges"]["additions"].as_array().unwrap() {
            let content = BASE64_STANDARD.decode(text(&addition["contents"])).map_err(|error| error.to_string())?;
            let blob = git.git_with_input(&["hash-object", "-w", "--stdin"], &content);
            index += &format!("100644 {blob}\t{}\n", text(&addition["path"]));
        }
        git.git_with_input(&["update-index", "--index-info"], index.as_bytes());
        let message = format!("{}\n\n{}", text(&input["message"]["headline"]), text(&input["message"]["body"]));
        let commit = git.git(&["commit-tree", &git.git(&["write-tree"]), "-p", &parent, "-m", &message]);
        self.update_ref(&json!({"name": name, "afterOid": commit}))?;
        self.train.signed.insert(commit.clone(), login.to_owned());
        Ok(json!({"createCommitOnBranch": {"commit": {"oid": commit, "signature": signature()}}}))
    }

    fn arm(&mut self, input: &Value) -> Result<(), String> {
        let number = number_in(&input["pullRequestId"]);
        if self.train.forbids_auto_merge {
            return Err("Pull request Auto merge is not allowed for this repository".to_owned());
        }
        if input["expectedHeadOid"] != json!(self.pulls[&number].head) {
            return Err("Expected head oid does not match".to_owned());
        }
        self.train.armed.insert(number, (text(&input["expectedHeadOid"]), text(&input["mergeMethod"])));
        Ok(())
    }
}

fn signature() -> Value {
    json!({"isValid": true, "wasSignedByGitHub": true})
}

fn number_in(id: &Value) -> u64 {
    text(id).strip_prefix("PR_").unwrap().parse().unwrap()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}
