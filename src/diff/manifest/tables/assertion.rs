//! Proofs, probes and checks.

use super::words::{if_directing, instruction, label, new_wording, prose, reworded};
use crate::diff::Both;
use crate::diff::change::Change;
use crate::diff::change::Rank::{High, Low};
use crate::diff::effect::Effect;
use crate::diff::effect::Effect::{Code, Narrows, Neutral, Unknown, Weakens, Widens};
use crate::diff::manifest::edit::Edit;
use crate::diff::manifest::field::Rule::{Always, Custom, Demand, Excuse};
use crate::diff::manifest::field::{
    Field, Rows, custom, flag, identity, map, neutral, rows, set, table, undirected, value,
};
use crate::diff::nodes::{self, bounded, name};
use crate::diff::routine::Routine::{ExpectedVersion, Label, SameAssertion, StricterAssertion};
use crate::diff::tags::{TagStep, release};
use crate::diff::wording::{BRIEF, on_one_line};
use crate::plugin::document::Node;
use crate::plugin::manifest::assertion::{CHECK_POINT, REMEDY_POINT};
use crate::text::clip;

pub const PROOFS: Rows = Rows {
    who: Some(|edit| edit.fill("Proof {.id}")),
    whole: Some(Custom(assertion)),
    fields: ASSERTION,
    ..Rows::BY_ID
};

pub const CLAIMS: Rows = Rows {
    identity: &["capability"],
    who: Some(|edit| edit.fill("The claim of {.capability}")),
    fields: &[covered("capability"), rows("probe", &PROBES).routine(&[StricterAssertion])],
    ..Rows::BY_ID
};

const PROBES: Rows = Rows {
    who: Some(|edit| format!("Probe {}/{}", edit.scope.outer.as_deref().unwrap_or_default(), edit.sibling("id"))),
    ..PROOFS
};

pub const CONTRIBUTIONS: Rows = Rows {
    who: Some(|edit| edit.fill(if edit.sibling("at") == REMEDY_POINT { "Remedy {.id}" } else { "Check {.id}" })),
    whole: Some(Custom(contribution)),
    ..PROOFS
};

/// The three kinds and remedies share one table; the schema says which keys each may have.
const ASSERTION: &[Field] = &[
    identity("id"),
    identity("at"),
    value("service", Excuse("{who} asks {it}", "{who} no longer says which service it asks")).announced(),
    table("request", REQUEST).announced(),
    table("run", RUN).announced(),
    EXPECTATION,
    FIXTURE,
    EXPECTED,
    FIRES_ON,
    SHOWN_TO_FIRE,
    TIMEOUT,
    label("category"),
    prose("title"),
    custom("why", why).ranked(Low).routine(&[Label]),
    // The same instruction under another check is advice for another fault.
    undirected("for").announced(),
    custom("action", |edit| Some(instruction(edit, "{who} tells the operator:"))).announced(),
    custom("detail", |edit| Some(instruction(edit, "{who} tells the operator, in `detail`:"))).announced(),
];

/// An assertion under a new name, which is already known to ask the same service the same thing.
pub const MOVED: &[Field] = &[
    table("request", REQUEST),
    table("run", RUN),
    EXPECTATION,
    FIXTURE,
    EXPECTED,
    FIRES_ON,
    SHOWN_TO_FIRE,
    covered("id"),
    covered("at"),
    custom("title", if_directing),
    custom("why", |edit| why(edit).filter(|change| change.effect != Neutral)),
    covered("category"),
    covered("timeout_s"),
];

const RUN: &[Field] = &[undirected("args"), TIMEOUT];

const NEVER_FIRES: &str = "{who} is no longer shown to fail when it should";

const TIMEOUT: Field = neutral("timeout_s").routine(&[SameAssertion]);
const EXPECTATION: Field = table("expect", EXPECT).routine(&[StricterAssertion, ExpectedVersion]);
const FIXTURE: Field = custom("fixture", fixture).routine(&[SameAssertion]);
const FIRES_ON: Field = custom("fires_on", fires_on).routine(&[StricterAssertion]);
const SHOWN_TO_FIRE: Field = custom("expected", shown_to_fire);
const EXPECTED: Field = rows(
    "expected",
    &Rows {
        identity: &["fixture"],
        whole: Some(Custom(declared_failure)),
        fields: &[
            identity("fixture"),
            value("verdict", Always(Weakens)).announced(),
            value("constraint", Excuse("{who} may fail its {it} check", "{who} names no failing check")).announced(),
            custom("place", |edit| Some(edit.say_was(Weakens, "{who} may fail at {it}"))).announced(),
            prose("reason"),
        ],
        ..Rows::BY_ID
    },
)
.routine(&[StricterAssertion]);

const REQUEST: &[Field] = &[
    // The same expectation of another path proves something else under the old title.
    custom("path", |edit| Some(edit.say_was(Weakens, "{who} asks for {value}"))),
    value("accept", Always(Weakens)),
    undirected("method"),
    map("headers", Always(Unknown)),
    map("varies", Excuse("{who} lets {key} vary as {value}", "{who} no longer lets {key} vary"))
        .routine(&[StricterAssertion]),
];

pub const EXPECT: &[Field] = &[
    value("status", Demand("for status {it}")),
    value("exit", Demand("for exit code {it}")),
    map("json", Custom(|edit| exact(edit, "that {key} is {value}"))),
    map("json_types", Demand("that {key} is of type {it}")),
    set("json_has_keys", Demand("that the body has {it}")),
    map("json_at_least", Custom(|edit| floor(edit, "that {key} is at least {it}"))),
    custom("json_array_min", |edit| floor(edit, "for at least {it} entries")),
    flag("json_is_absent", Demand("that the body is not JSON")),
    custom("content_type", |edit| part(edit, |new, old| new.contains(old), "for content type {value}")),
    custom("body_starts_with", |edit| part(edit, |new, old| new.starts_with(old), "that the body starts with {value}")),
    custom("stdout_starts_with", |edit| {
        part(edit, |new, old| new.starts_with(old), "that the output starts with {value}")
    }),
];

/// A key that another line already accounts for.
const fn covered(key: &'static str) -> Field {
    custom(key, |edit| if edit.holds_a_table() { Some(edit.unclassified()) } else { None })
}

/// An assertion is also put to the live service, so one that does more than read is more than evidence.
fn assertion(edit: &Edit<'_>) -> Option<Change> {
    let (row, who, service) = (edit.row()?, &edit.scope.who, edit.sibling("service"));
    let (request, run) = (row.get("request"), row.get("run"));
    let question = match run {
        Some(run) => nodes::rows(run, "args").iter().map(nodes::bare).collect::<Vec<_>>().join(" "),
        None => request.map(|it| format!("{} {}", name(it, "method"), name(it, "path"))).unwrap_or_default(),
    };
    let question = clip(&question, 2 * BRIEF);
    let headers = request.and_then(|request| request.get("headers"));
    let reads = request.is_some_and(|request| matches!(name(request, "method"), "GET" | "HEAD"));
    Some(match (edit.new, run, headers) {
        (None, ..) => edit.state(Weakens, format!("{who} is removed: it checked {question}")).ranked(High),
        (_, Some(_), _) => edit.state(Widens, format!("{who} runs `{question}` inside {service}")),
        (.., Some(headers)) => {
            let headers = headers.to_string();
            edit.state(Unknown, format!("{who} sends {service} {question} with {}", clip(&headers, 2 * BRIEF)))
        }
        _ if reads => edit.state(Narrows, format!("{who} is new: it checks {question}")),
        _ => edit.state(Unknown, format!("{who} sends {service} {question}, which may change it")),
    })
}

fn contribution(edit: &Edit<'_>) -> Option<Change> {
    match name(edit.row()?, "at") {
        CHECK_POINT => assertion(edit),
        REMEDY_POINT => Some(remedy(edit)),
        _ => Some(edit.say(Unknown, "Contribution {.id} extends {.at}, which lfreview does not know")),
    }
}

fn remedy(edit: &Edit<'_>) -> Change {
    let Some(remedy) = edit.new else { return edit.say(Neutral, "{who} is removed") };
    let texts = ["action", "detail"].into_iter().filter_map(|key| remedy.get(key));
    let texts: Vec<_> = texts.map(|text| format!("\"{}\"", on_one_line(&nodes::bare(text)))).collect();
    edit.state(Unknown, format!("{} {}", edit.fill("{who} tells the operator:"), texts.join(" ")))
}

/// A remedy's reason is part of its instruction, and a check's is shown beside it. A proof's is for the reviewer.
fn why(edit: &Edit<'_>) -> Option<Change> {
    match name(edit.row()?, "at") {
        REMEDY_POINT if !edit.scope.fresh => Some(instruction(edit, "{who} tells the operator, in `why`:")),
        "" if !edit.holds_a_table() => Some(new_wording(edit)),
        _ => reworded(edit),
    }
}

fn declared_failure(edit: &Edit<'_>) -> Option<Change> {
    let what = if edit.row()?.get("place").is_some() { "{.place}" } else { "{.constraint}" };
    Some(match edit.new {
        Some(_) => edit.say(Weakens, &format!("{{who}} is allowed to fail on {what} in {{.fixture}}")),
        None => edit.say(Narrows, "{who} is no longer allowed to fail in {.fixture}"),
    })
}

fn fixture(edit: &Edit<'_>) -> Option<Change> {
    let must_hold = edit.row_is(|row| failing_fixtures(row).all(|failing| failing != name(row, "fixture")));
    Some(match edit.texts() {
        (_, None) => edit.say(Weakens, "{who} no longer has a recording"),
        _ if must_hold.old && !must_hold.new => {
            edit.say_was(Weakens, "{who} holds on no recording: it is only judged on {it}, where it may fail")
        }
        _ => edit.say_was(Neutral, "{who} is judged on {it}"),
    })
}

fn fires_on(edit: &Edit<'_>) -> Option<Change> {
    match edit.new {
        None if no_longer_fires(edit) => Some(edit.say(Weakens, NEVER_FIRES)),
        _ => Excuse("{who} is expected to fail on {it}", "{who} need not fail on {it}").judge(edit),
    }
}

fn shown_to_fire(edit: &Edit<'_>) -> Option<Change> {
    if no_longer_fires(edit) && !edit.differs("fires_on") { Some(edit.say(Weakens, NEVER_FIRES)) } else { None }
}

/// A check exists to fail when something is wrong, and only a second recording shows that it does.
fn no_longer_fires(edit: &Edit<'_>) -> bool {
    let Both { old: Some(old), new: Some(new) } = edit.scope.row else { return false };
    let fired = failing_fixtures(old).any(|fixture| fixture != name(old, "fixture"));
    name(new, "at") == CHECK_POINT && fired && failing_fixtures(new).next().is_none()
}

fn failing_fixtures(assertion: &Node) -> impl Iterator<Item = &str> {
    let declared = nodes::rows(assertion, "expected").iter().map(|entry| name(entry, "fixture"));
    declared.chain(nodes::text(assertion, "fires_on").map(bounded))
}

fn exact(edit: &Edit<'_>, what: &'static str) -> Option<Change> {
    if let Some(effect) = follows_the_image(edit) {
        return Some(edit.say_was(effect, "{who} expects the new version, {value}"));
    }
    Demand(what).judge(edit)
}

/// A demand for part of a text, which a longer part makes stricter.
fn part(edit: &Edit<'_>, implies: fn(&str, &str) -> bool, what: &'static str) -> Option<Change> {
    match edit.texts() {
        (Some(old), Some(new)) if implies(new, old) => Some(stricter(edit, what)),
        _ => exact(edit, what),
    }
}

fn floor(edit: &Edit<'_>, what: &'static str) -> Option<Change> {
    match edit.numbers() {
        (Some(old), Some(new)) if new > old => Some(stricter(edit, what)),
        _ => Demand(what).judge(edit),
    }
}

fn stricter(edit: &Edit<'_>, what: &str) -> Change {
    edit.say_was(Narrows, &format!("{{who}} now checks {what}"))
}

/// The effect of an expected version that rises with the service's new image. It is neutral where the tag vouches for it.
fn follows_the_image(edit: &Edit<'_>) -> Option<Effect> {
    let id = bounded(edit.beside("service").new?.as_str()?);
    let (before, after) = (edit.index.old.services.get(id)?, edit.index.new.services.get(id)?);
    let (Some(old), Some(new)) = edit.texts() else { return None };
    if name(before, "digest") == name(after, "digest") {
        return None;
    }
    let rises = |old, new| matches!(TagStep::between(old, new), TagStep::Rises | TagStep::NewMajor);
    match (release(name(before, "tag")), release(name(after, "tag"))) {
        (Some(was), Some(is)) if was.contains('.') && rises(was, is) && old.replacen(was, is, 1) == new => {
            Some(Neutral)
        }
        (Some(_), Some(_)) => None,
        _ => (release(old)?.contains('.') && rises(old, new)).then_some(Code),
    }
}
