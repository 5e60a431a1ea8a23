//! The stand-in's GraphQL endpoint. It knows each operation by name, and `.ci/github-api` holds both sides to the schema.

use serde_json::{Value, json};

use super::pull::{Entry, Kind, Pull, time};
use super::shapes::with;
use super::{Response, State, answer};

impl State {
    pub(super) fn graphql(&mut self, login: &str, request: &Value) -> Response {
        let operation =
            request["query"].as_str().unwrap().split([' ', '(', '\n']).filter(|word| !word.is_empty()).nth(1);
        let variables = &request["variables"];
        let data = match operation {
            Some("Survey") => self.survey(login, variables),
            Some("Protection") => self.protection(variables["number"].as_u64().unwrap()),
            other => match self.train_operation(other.unwrap_or_default(), login, variables) {
                Some(Ok(data)) => data,
                Some(Err(message)) => return graphql_error(&message),
                None => return graphql_error("The stand-in does not know this operation"),
            },
        };
        answer(200, &json!({"data": data}))
    }

    fn survey(&self, login: &str, variables: &Value) -> Value {
        let mut open: Vec<(&u64, &Pull)> = self.pulls.iter().filter(|(_, pull)| pull.open).collect();
        open.sort_by_key(|(number, pull)| std::cmp::Reverse((pull.timeline.len(), **number)));
        let start: usize = variables["after"].as_str().map_or(0, |cursor| cursor.parse().unwrap());
        let nodes: Vec<Value> =
            open.iter().skip(start).take(100).map(|(number, pull)| self.node(**number, pull)).collect();
        let end = start + nodes.len();
        let page_info = json!({"hasNextPage": end < open.len(), "endCursor": end.to_string()});
        json!({"viewer": {"login": login}, "repository": {"pullRequests": {"pageInfo": page_info, "nodes": nodes}}})
    }

    fn node(&self, number: u64, pull: &Pull) -> Value {
        let opinions = pull.opinions().into_iter();
        let opinions = opinions.filter_map(|(id, entry)| Some(with(review(id, entry)?, &json!({"body": entry.body}))));
        let remarks =
            pull.entries().filter_map(|(id, entry)| review(id, entry)).filter(|it| it["state"] == "COMMENTED");
        let comments = pull.entries().filter(|(_, entry)| entry.kind == Kind::Comment);
        let comments = comments.map(|(id, entry)| json!({"author": actor(&entry.login), "createdAt": time(id)}));
        let commit = json!({"committedDate": time(0), "statusCheckRollup": self.rollup(pull)});
        json!({
            "number": number, "headRefOid": pull.head,
            "latestOpinionatedReviews": {"nodes": opinions.take(20).collect::<Vec<_>>()},
            "reviews": last_ten(remarks.collect()), "comments": last_ten(comments.collect()),
            "commits": {"nodes": [{"commit": commit}]},
        })
    }

    fn rollup(&self, pull: &Pull) -> Value {
        let runs = self.check_runs.iter().filter(|run| run["head_sha"] == json!(pull.head));
        let statuses = self.statuses.iter().filter(|(commit, _)| *commit == pull.head).map(|(_, state)| *state);
        let states: Vec<&str> =
            runs.map(|run| run["conclusion"].as_str().unwrap_or("pending")).chain(statuses).collect();
        let worst = ["failure", "error", "pending", "success"].into_iter().find(|state| states.contains(state));
        worst.map_or(Value::Null, |state| json!({"state": state.to_uppercase()}))
    }

    fn protection(&self, number: u64) -> Value {
        let rules = &self.rules;
        let decision = if self.lacks_approvals(number) { "REVIEW_REQUIRED" } else { "APPROVED" };
        let rule = json!({
            "requiresSignatures": rules.signatures, "requiredApprovingReviewCount": rules.approvals,
            "requiredStatusCheckContexts": rules.checks,
        });
        json!({"repository": {"pullRequest": {
            "reviewDecision": if rules.approvals > 0 { json!(decision) } else { Value::Null },
            "baseRef": {"refUpdateRule": if rules.classic { rule } else { Value::Null }},
        }}})
    }
}

pub fn graphql_error(message: &str) -> Response {
    answer(200, &json!({"data": null, "errors": [{"message": message}]}))
}

fn last_ten(nodes: Vec<Value>) -> Value {
    json!({"nodes": nodes[nodes.len().saturating_sub(10)..]})
}

fn actor(login: &str) -> Value {
    match login.strip_suffix("[bot]") {
        Some(name) => json!({"__typename": "Bot", "login": name}),
        None => json!({"__typename": "User", "login": login}),
    }
}

fn review(id: usize, entry: &Entry) -> Option<Value> {
    let Kind::Review(state, commit) = entry.kind else { return None };
    Some(json!({"author": actor(&entry.login), "state": state, "submittedAt": time(id), "commit": {"oid": commit}}))
}
