mod fields;
mod meaning;
mod routine;

use crate::diff::Change;
use crate::testing::pear;

/// Uses every table. Each `#<name>` is a place where a test may write more.
const ORCHARD: &str = r#"schema_version = 1

[plugin]
id = "pear"
name = "Pear"
version = "1.0.0"
description = "Serves pears"
without_it = "No pears"
upstream = "https://forge.example/orchard/pear"
license = "MIT"
forms = ["full"]

[requires]
capabilities = ["recipe.run"]

[[service]]
id = "pear"
name = "Pear service"
image = "registry.example/orchard/pear"
digest = "sha256:1111"
tag = "1.4.0"
criticality = "optional"
port = 8100
bind = "loopback"
provides = ["fruit.serve"]
#<service>

[[wiring]]
#<wiring>

[[ask]]
capability = "library.curate"
#<ask>

[[secret]]
id = "token"
of = "pear"
why = "Signs in"
#<secret>

[[proof]]
id = "pear.serves"
title = "Pear answers"
why = "An open port proves nothing"
fixture = "fixtures/up.json"
#<proof>
[proof.request]
method = "GET"
path = "/health"
#<request>
[proof.expect]
#<expect>

[[claim]]
capability = "fruit.serve"
#<claim>

[[contribution]]
at = "doctor.check"
id = "pear:ripe"
request = { method = "GET", path = "/ripe" }
expect = { status = 200 }
#<check>

[[recipe]]
id = "sync"
title = "Syncs"
why = "Keeps step"
#<recipe>
[[recipe.input]]
name = "pin"
origin = "operator"
ask = "Your PIN?"
#<input>
[[recipe.step]]
id = "first"
#<step>
[recipe.step.call]
method = "POST"
to = "api.example.org"
path = "/v1/hello"
#<call>
[[recipe.pair]]
value = "token"
to = "api.example.org"
#<pair>

#<end>
"#;

fn written(place: &str, text: &str) -> String {
    assert!(ORCHARD.contains(&format!("#<{place}>")), "{place}");
    ORCHARD.replace(&format!("#<{place}>"), &format!("{text}\n#<{place}>"))
}

fn replaced(from: &str, to: &str) -> String {
    assert!(ORCHARD.contains(from), "{from}");
    ORCHARD.replacen(from, to, 1)
}

/// Ranked.
fn changes(old: &str, new: &str) -> Vec<Change> {
    let mut changes = super::changes(Some(&pear(old)), &pear(new));
    changes.sort_by_key(Change::order);
    changes
}

fn summaries(old: &str, new: &str) -> Vec<String> {
    changes(old, new).iter().map(|change| format!("{}: {}", change.effect, change.summary)).collect()
}
