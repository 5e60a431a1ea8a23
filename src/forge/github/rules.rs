//! GitHub's rules for merging. `blocked` covers every cause, a missing approval too, so the rules are read to tell which.

use std::thread;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::error::Result;
use crate::forge::Forge;
use crate::forge::ci::CiState;
use crate::forge::merging::{Candidate, Obstacle, READ_RULES};

/// GitHub works out whether it can merge in the background, starting when it is first asked.
const MOST_TRIES: usize = 8;
const INTERVAL: Duration = Duration::from_millis(750);

/// Of classic branch protection, REST tells only administrators.
const PROTECTION: &str = "
query Protection($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewDecision
      baseRef { refUpdateRule { requiresSignatures requiredApprovingReviewCount requiredStatusCheckContexts } }
    }
  }
}";

/// What rulesets and classic protection ask for between them.
#[derive(Default)]
struct Rules {
    up_to_date: bool,
    signatures: bool,
    checks: Vec<String>,
    approvals: usize,
    /// Whether the reviewer's approval could be what the forge is waiting for.
    awaits_review: bool,
}

pub fn obstacle(forge: &Forge, candidate: &Candidate<'_>) -> Result<Option<Obstacle>> {
    let number = candidate.pull.number;
    let state = merge_state(forge, number)?;
    match state.as_str() {
        "clean" | "unstable" | "has_hooks" => return Ok(None),
        "dirty" => return Err(candidate.refusal("it has conflicts").hint("Ask its author to rebase it.")),
        _ => {}
    }
    let mut rules = rulesets(forge, &candidate.pull.base_branch)?;
    if state == "blocked" {
        rules.add_protection(forge, number)?;
    }

    if rules.signatures
        && let Some(unsigned) = forge.commits(number)?.iter().find(|commit| !commit.verified)
    {
        return Err(candidate
            .refusal(format_args!("commits must have verified signatures, and {} has none", unsigned.id.short()))
            .hint("Ask its author to sign the commits and push them again."));
    }
    candidate.require_approvals(rules.approvals)?;
    if state == "behind" || (rules.up_to_date && candidate.is_behind) {
        return Ok(Some(Obstacle::Behind));
    }
    candidate.require_no_failure(|name| rules.checks.iter().any(|required| required == name))?;
    for finished in candidate.ci.checks.iter().filter(|check| check.state != CiState::Pending) {
        rules.checks.retain(|name| *name != finished.name);
    }
    if !rules.checks.is_empty() {
        return Ok(Some(Obstacle::ChecksRunning(rules.checks)));
    }
    if state == "blocked" && !rules.awaits_review {
        return Err(candidate
            .refusal("a rule of the branch blocks it, such as one about unresolved conversations")
            .hint(format!("{} says which.", candidate.pull.url)));
    }
    Ok(None)
}

fn merge_state(forge: &Forge, number: u64) -> Result<String> {
    for _ in 0..MOST_TRIES {
        match forge.wire_pull(number)?.mergeable_state {
            Some(state) if state == "unknown" => thread::sleep(INTERVAL),
            state => return Ok(state.unwrap_or_default()),
        }
    }
    Ok(String::new())
}

#[derive(Deserialize)]
struct Rule {
    r#type: String,
    #[serde(default)]
    parameters: Parameters,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parameters {
    strict_required_status_checks_policy: bool,
    required_status_checks: Vec<RequiredCheck>,
    required_approving_review_count: usize,
    require_code_owner_review: bool,
    require_last_push_approval: bool,
}

#[derive(Deserialize)]
struct RequiredCheck {
    context: String,
}

fn rulesets(forge: &Forge, branch: &str) -> Result<Rules> {
    let url = forge.address().url(&format!("rules/branches/{branch}"), &[forge.dialect.full_page]);
    let answer = forge.api.get(url, None)?;
    let mut rules = Rules::default();
    // A private repository on the free plan has no rulesets to ask about.
    if matches!(answer.status.as_u16(), 403 | 404) {
        return Ok(rules);
    }
    for Rule { r#type, parameters } in answer.json::<Vec<Rule>>(READ_RULES)? {
        rules.signatures |= r#type == "required_signatures";
        rules.up_to_date |= parameters.strict_required_status_checks_policy;
        rules.checks.extend(parameters.required_status_checks.into_iter().map(|check| check.context));
        rules.approvals = rules.approvals.max(parameters.required_approving_review_count);
        rules.awaits_review |=
            rules.approvals > 0 || parameters.require_code_owner_review || parameters.require_last_push_approval;
    }
    Ok(rules)
}

impl Rules {
    fn add_protection(&mut self, forge: &Forge, number: u64) -> Result<()> {
        let variables = json!({"owner": forge.address().owner(), "name": forge.address().name(), "number": number});
        let data: Value = forge.api.graphql(PROTECTION, variables, READ_RULES)?;
        let pull = &data["repository"]["pullRequest"];
        if let Some(decision) = pull["reviewDecision"].as_str() {
            self.awaits_review = decision != "APPROVED";
        }
        let rule = &pull["baseRef"]["refUpdateRule"];
        self.signatures |= rule["requiresSignatures"] == true;
        self.approvals = self.approvals.max(rule["requiredApprovingReviewCount"].as_u64().unwrap_or(0) as usize);
        let checks = rule["requiredStatusCheckContexts"].as_array().into_iter().flatten();
        self.checks.extend(checks.filter_map(Value::as_str).map(str::to_owned));
        Ok(())
    }
}
