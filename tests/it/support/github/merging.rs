//! The stand-in's rules for `main`, and its merges, which real git makes.

use lfreview::catalogue::Commit;
use serde_json::{Value, json};

use super::pull::Kind;
use super::{Response, State, answer, error, invalid};
use crate::support::git::Repo;

#[derive(Clone, Debug, Default)]
pub struct Rules {
    pub up_to_date: bool,
    pub signatures: bool,
    pub checks: Vec<&'static str>,
    pub approvals: usize,
    /// Branch protection, which REST hides from all but administrators, and not a ruleset.
    pub classic: bool,
}

impl Rules {
    pub(super) fn ruleset(&self) -> Vec<Value> {
        let mut rules = Vec::new();
        if self.classic {
            return rules;
        }
        if self.signatures {
            rules.push(json!({"type": "required_signatures"}));
        }
        if self.up_to_date || !self.checks.is_empty() {
            let checks: Vec<Value> = self.checks.iter().map(|name| json!({"context": name})).collect();
            let parameters =
                json!({"required_status_checks": checks, "strict_required_status_checks_policy": self.up_to_date});
            rules.push(json!({"type": "required_status_checks", "parameters": parameters}));
        }
        if self.approvals > 0 {
            rules.push(json!({"type": "pull_request", "parameters": {
                "required_approving_review_count": self.approvals, "dismiss_stale_reviews_on_push": false,
                "require_code_owner_review": false, "require_last_push_approval": false,
                "required_review_thread_resolution": false,
            }}));
        }
        rules
    }
}

impl State {
    fn git(&self) -> Option<Repo> {
        self.git_dir.clone().map(Repo)
    }

    pub(super) fn lacks_approvals(&self, number: u64) -> bool {
        let opinions = self.pulls[&number].opinions();
        opinions.iter().filter(|(_, entry)| matches!(entry.kind, Kind::Review("APPROVED", _))).count()
            < self.rules.approvals
    }

    pub(super) fn merge_state(&self, number: u64) -> &'static str {
        let pull = &self.pulls[&number];
        let head = pull.head.to_string();
        let passed = |name: &&str| {
            let mut runs = self.check_runs.iter();
            runs.any(|run| run["head_sha"] == head && run["name"] == *name && run["conclusion"] == "success")
        };
        let is_behind = |git: Repo| git.git(&["merge-base", "main", &head]) != git.rev("main");
        if pull.conflicts {
            "dirty"
        } else if self.rules.up_to_date && self.git().is_some_and(is_behind) {
            "behind"
        } else if self.lacks_approvals(number)
            || !self.rules.checks.iter().all(passed)
            || (self.rules.signatures && pull.commits.iter().any(|(_, _, verified)| !verified))
        {
            "blocked"
        } else {
            "clean"
        }
    }

    pub(super) fn merge(&mut self, number: u64, merge: Value) -> Response {
        let pull = &self.pulls[&number];
        if merge.get("sha").is_some_and(|sha| *sha != json!(pull.head)) {
            return error(409, "Head branch was modified. Review and try the merge again.");
        }
        if pull.draft || !pull.open || self.merge_state(number) != "clean" {
            return error(405, "Pull Request is not mergeable");
        }
        let mut merged = pull.head;
        if let Some(git) = self.git() {
            merged = commit_merged(&git, pull.head, &["-p", "main", "-m", merge["commit_title"].as_str().unwrap()]);
            git.git(&["update-ref", "refs/heads/main", &merged.to_string()]);
        }
        let pull = self.pull(number);
        (pull.open, pull.merge) = (false, Some(merge));
        answer(200, &json!({"merged": true, "sha": merged, "message": "Pull Request successfully merged"}))
    }

    pub(super) fn update_branch(&mut self, number: u64, request: &Value) -> Response {
        let (git, head) = (self.git().unwrap(), self.pulls[&number].head);
        if request.get("expected_head_sha").is_some_and(|sha| *sha != json!(head)) {
            return invalid(&json!({"code": "custom", "message": "expected head sha didn't match current head ref."}));
        }
        let updated = commit_merged(&git, head, &["-p", &head.to_string(), "-p", "main", "-m", "Merge branch 'main'"]);
        git.git(&["update-ref", &format!("refs/pull/{number}/head"), &updated.to_string()]);
        self.pull(number).push(updated);
        answer(202, &json!({"message": "Updating pull request branch.", "url": "https://forge.example/pull"}))
    }
}

/// A commit of what merging `head` and `main` gives.
fn commit_merged(git: &Repo, head: Commit, options: &[&str]) -> Commit {
    let tree = git.git(&["merge-tree", "--write-tree", "main", &head.to_string()]);
    git.git(&[&["commit-tree", &tree], options].concat()).parse().unwrap()
}
