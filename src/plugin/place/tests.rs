use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn compact(value: &Value) -> Json {
    serde_json::from_value(value.clone()).unwrap()
}

fn find(place: &str, body: &Value) -> Result<Value, String> {
    Finder::new(&compact(body)).find(&place.parse()?).map(|found| json!(found))
}

#[test]
fn a_key_without_a_leading_slash_is_one_literal_name() {
    let body = json!({"": 1, "a.b": 2, "x[0]": 3, "~": 4, "a/b": 5, "a": {"b": 0}});
    for (place, value) in [("", 1), ("/", 1), ("a.b", 2), ("x[0]", 3), ("~", 4), ("a/b", 5)] {
        assert_eq!(find(place, &body), Ok(json!(value)), "{place}");
    }
}

#[test]
fn escapes_are_decoded_in_one_pass() {
    let body = json!({"~1": 1, "/": 2, "~": 3, "rows": [{"a/b": "~1", "n": 4}]});
    for (place, value) in [("/~01", 1), ("/~1", 2), ("/~0", 3), ("/rows/[a~1b=~01]/n", 4)] {
        assert_eq!(find(place, &body), Ok(json!(value)), "{place}");
    }
}

#[test]
fn malformed_places() {
    for place in
        ["/rows[n=7]", "/[n]", "/[=7]", "/[]", "/[", "/]", "/[a=[b]]", "/[a=b]c", "/a~", "/a~2", "/[a=~]", "/~~0"]
    {
        assert!(place.parse::<Place>().is_err(), "{place}");
    }
}

#[test]
fn a_selector_needs_exactly_one_match_and_there_are_no_indices() {
    let body =
        json!({"rows": [{"n": 7, "dir": "/a", "on": true, "eq": "a=b"}, {"n": 8.5, "dir": "/a", "no": null, "e": ""}]});
    for place in ["/rows/[n=7]/dir", "/rows/[n=8.5]/dir", "/rows/[on=true]/dir", "/rows/[e=]/dir", "/rows/[eq=a=b]/dir"]
    {
        assert_eq!(find(place, &body), Ok(json!("/a")), "{place}");
    }
    assert_eq!(find("/rows/[dir=~1a]", &body).unwrap_err(), "2 entries match [dir=~1a]");
    for place in ["/rows/0", "/rows/[no=null]", "/rows/[n=7.0]", "/[n=7]", "/rows/[n=7]/dir/x"] {
        assert!(find(place, &body).is_err(), "{place}");
    }
}

#[test]
fn many_selectors_on_one_array_share_an_index() {
    let body: Value = (0..20_000).map(|n| json!({"id": n, format!("own{n}"): true})).collect();
    let body = compact(&body);
    let mut finder = Finder::new(&body);
    for n in 0..20_000 {
        assert_eq!(finder.find(&format!("/[own{n}=true]/id").parse().unwrap()), Ok(&Json::Number(n.into())));
    }
    assert!(finder.arrays.values().all(|array| array.index.is_some()));
}

/// The same grammar a second way: one pass over the characters, and no parsed form.
/// The outer `None` is a malformed place, the inner one a place that does not resolve.
fn evaluate<'a>(place: &str, body: &'a Value) -> Option<Option<&'a Value>> {
    let mut chars = place.chars().peekable();
    if chars.peek() != Some(&'/') {
        return Some(body.get(place));
    }
    let mut at = Some(body);
    while chars.next().is_some() {
        let is_selector = chars.next_if_eq(&'[').is_some();
        let (mut field, mut text, mut closed) = (None, String::new(), false);
        while let Some(c) = chars.next_if(|&c| c != '/') {
            match c {
                _ if closed => return None,
                ']' if is_selector => closed = true,
                '[' | ']' => return None,
                '=' if is_selector && field.is_none() => field = Some(std::mem::take(&mut text)),
                '~' => text.push(if chars.next_if(|c| "01".contains(*c))? == '0' { '~' } else { '/' }),
                _ => text.push(c),
            }
        }
        if !is_selector {
            at = at.and_then(|value| value.get(&text));
            continue;
        }
        let field = field.filter(|field| closed && !field.is_empty())?;
        let printed = serde_json::from_str::<Value>(&text).ok().filter(|v| v.is_number() || v.is_boolean());
        let is_match = |value: &Value| *value == json!(text) || Some(value) == printed.as_ref();
        let entries = at.and_then(Value::as_array).into_iter().flatten();
        let hits: Vec<_> = entries.filter(|entry| entry.get(&field).is_some_and(is_match)).collect();
        at = (hits.len() == 1).then(|| hits[0]);
    }
    Some(at)
}

fn word() -> impl Strategy<Value = String> + Clone {
    prop::sample::select(vec!["a", "b", "0", "1", "true", "", "/", "~1", "a=b"]).prop_map(str::to_owned)
}

fn body() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (0..2).prop_map(Value::from),
        word().prop_map(Value::from)
    ];
    scalar.prop_recursive(3, 60, 6, |inner| {
        let object = prop::collection::vec((word(), inner.clone()), 0..6).prop_map(Value::from_iter);
        prop_oneof![
            object.clone(),
            prop::collection::vec(prop_oneof![3 => object, 1 => inner], 0..6).prop_map(Value::Array)
        ]
    })
}

/// A place for every member and selector that the body suggests, whether or not it is unique.
fn suggested(value: &Value, above: &str, places: &mut Vec<String>) {
    let members = value.as_object().into_iter().flatten().map(|(name, inner)| (Step::Member(name.clone()), inner));
    let entries = value.as_array().into_iter().flatten().flat_map(|entry| {
        entry.as_object().into_iter().flatten().map(move |(field, value)| {
            let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
            (Step::Selector { field: field.clone(), value }, entry)
        })
    });
    for (step, inner) in members.chain(entries) {
        let place = format!("{above}/{step}");
        suggested(inner, &place, places);
        places.push(place);
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn places_agree_with_an_independent_evaluator(
        body in body(),
        mut places in prop::collection::vec(r"/?([ab01/=~\[\]]|/\[[ab]=[ab01]?\]){0,6}", 20),
    ) {
        suggested(&body, "", &mut places);
        // One finder throughout, so that both its search and its index are held to the answer.
        let held = compact(&body);
        let mut finder = Finder::new(&held);
        for written in &places {
            let found = written.parse::<Place>().ok().map(|place| finder.find(&place).ok().map(|found| json!(found)));
            prop_assert_eq!(found, evaluate(written, &body).map(|value| value.cloned()), "{}", written);
        }
    }

    #[test]
    fn a_step_reads_back_as_it_is_written(name in "[a~/01=]{0,5}", field in "[a~/01]{1,5}", value in "[a~/01=]{0,5}") {
        let steps = vec![Step::Member(name), Step::Selector { field, value }];
        let written: String = steps.iter().map(|step| format!("/{step}")).collect();
        prop_assert_eq!(written.parse(), Ok(Place(steps)));
    }
}
