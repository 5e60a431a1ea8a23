//! lemonfiber's extension points: where a plugin may contribute, and with which keys.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::plugin::manifest::assertion::{CHECK_POINT, REMEDY_POINT};

/// As in `contract/extension-points.json`.
#[derive(Deserialize)]
pub struct Points {
    pub points: Vec<Point>,
}

#[derive(Deserialize)]
pub struct Point {
    pub name: String,
    pub row: Row,
    /// What a plugin that contributes here lists in `[requires]`.
    pub requires: Option<String>,
}

/// The keys of one contribution, besides `at`.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Row {
    pub required: Vec<String>,
    pub optional: Vec<String>,
    pub bounds: BTreeMap<String, Bounds>,
    pub enums: BTreeMap<String, Vec<String>>,
}

#[derive(Deserialize)]
pub struct Bounds {
    pub min: i64,
    pub max: i64,
}

/// For judging without the target's own.
pub static BUILT_IN: LazyLock<Points> = LazyLock::new(|| {
    let words = |words: &str| words.split(' ').map(str::to_owned).collect::<Vec<_>>();
    let categories = words("environment storage network vpn credentials services providers queue config");
    let check = Row {
        required: words("title category request expect fixture why"),
        optional: words("service expected timeout_s fires_on"),
        bounds: [("timeout_s".to_owned(), Bounds { min: 1, max: 30 })].into(),
        enums: [("category".to_owned(), categories)].into(),
    };
    let remedy = Row { required: words("for action why"), optional: words("detail"), ..Row::default() };
    let point = |name: &str, row| Point { name: name.to_owned(), row, requires: Some("doctor.contribute".to_owned()) };
    Points { points: vec![point(CHECK_POINT, check), point(REMEDY_POINT, remedy)] }
});

impl Point {
    /// "check" for `doctor.check`.
    pub fn noun(&self) -> &str {
        self.name.rsplit('.').next().unwrap_or(&self.name)
    }

    pub fn keys(&self) -> impl Iterator<Item = &String> {
        self.row.required.iter().chain(&self.row.optional)
    }
}
