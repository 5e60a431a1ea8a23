//! Traefik's file provider, in TOML.

use std::collections::{BTreeMap, HashMap};

use serde::Deserialize;
use url::Url;

use super::{Route, dialled, is_host_name};
use crate::checks::case::quoted;

/// Deeper than any rule that a person writes, and shallow enough for the stack.
const DEEPEST_RULE: usize = 64;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    http: Routing,
    tcp: Routing,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Routing {
    routers: BTreeMap<String, Router>,
    services: BTreeMap<String, Service>,
}

#[derive(Deserialize)]
struct Router {
    rule: String,
    service: String,
}

#[derive(Deserialize)]
struct Service {
    #[serde(rename = "loadBalancer")]
    balancer: Option<Balancer>,
}

#[derive(Deserialize)]
struct Balancer {
    servers: Vec<Server>,
}

#[derive(Deserialize)]
struct Server {
    url: Option<String>,
    address: Option<String>,
}

pub(super) fn toml(text: &str) -> Result<Vec<Route>, String> {
    if text.contains("{{") {
        return Err("it is a template".to_owned());
    }
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| error.message().to_owned())?;
    if let Some(key) = miscased(&table) {
        return Err(format!("the table {} is not in lower case", quoted(key)));
    }
    let Configuration { http, tcp } = table.try_into().map_err(|error: toml::de::Error| error.message().to_owned())?;

    let mut sites = Vec::new();
    for Routing { routers, services } in [http, tcp] {
        let upstreams: HashMap<_, _> = services.iter().filter_map(|(name, it)| Some((name, it.upstream()?))).collect();
        for (name, router) in &routers {
            let fault = |why| format!("the router {} {why}", quoted(name));
            let service =
                upstreams.get(&router.service).ok_or_else(|| fault("has no load balancer of named servers"))?;
            for host in hosts(&router.rule).map_err(fault)? {
                sites.push(Route::of(host, Some(service))?);
            }
        }
    }
    Ok(sites)
}

/// Traefik reads keys in any letter case, so `[HTTP.Routers]` must not pass for a file with no routes.
fn miscased(table: &toml::Table) -> Option<&String> {
    let inner = ["http", "tcp"].into_iter().filter_map(|key| table.get(key)?.as_table()).flat_map(toml::Table::keys);
    let mut keys = table.keys().chain(inner);
    keys.find(|key| ["http", "tcp", "routers"].iter().any(|known| key.eq_ignore_ascii_case(known) && key != known))
}

impl Service {
    /// The first server's host, if every server names one.
    fn upstream(&self) -> Option<String> {
        let hosts = self.balancer.as_ref()?.servers.iter().map(|server| match (&server.url, &server.address) {
            (Some(url), None) => Url::parse(url).ok()?.domain().filter(|host| is_host_name(host)).map(str::to_owned),
            (None, Some(address)) => dialled(address).map(str::to_owned),
            _ => None,
        });
        hosts.collect::<Option<Vec<_>>>()?.into_iter().next()
    }
}

/// Every host that a rule names, provided that it matches no other.
fn hosts(rule: &str) -> Result<Vec<&str>, &'static str> {
    let mut reader = RuleReader { rest: rule, hosts: Vec::new() };
    match (reader.any_of(0), reader.rest.trim()) {
        (Some(true), "") => Ok(reader.hosts),
        (Some(false), "") => Err("is not limited to the hosts that it names"),
        _ => Err("has a rule that cannot be read"),
    }
}

/// Each method reads one form, and answers whether it matches named hosts only; or `None` if it is malformed.
struct RuleReader<'a> {
    rest: &'a str,
    hosts: Vec<&'a str>,
}

impl<'a> RuleReader<'a> {
    fn any_of(&mut self, depth: usize) -> Option<bool> {
        let mut limited = true;
        loop {
            let mut branch = self.term(depth)?;
            while self.eat("&&") {
                branch |= self.term(depth)?;
            }
            limited &= branch;
            if !self.eat("||") {
                return Some(limited);
            }
        }
    }

    fn term(&mut self, depth: usize) -> Option<bool> {
        if depth > DEEPEST_RULE {
            return None;
        }
        if self.eat("!") {
            let before = self.hosts.len();
            self.term(depth + 1)?;
            self.hosts.truncate(before);
            return Some(false);
        }
        let limited = if self.eat("(") { self.any_of(depth + 1)? } else { self.matcher()? };
        self.eat(")").then_some(limited)
    }

    /// A name and its arguments, up to the closing bracket.
    fn matcher(&mut self) -> Option<bool> {
        let name = self.until('(')?.trim();
        let by_host = name.eq_ignore_ascii_case("Host") || name.eq_ignore_ascii_case("HostSNI");
        loop {
            let quote = ['`', '"'].into_iter().find(|quote| self.eat(quote.encode_utf8(&mut [0; 4])))?;
            // An escape would move the end of the string.
            let argument = self.until(quote).filter(|text| quote == '`' || !text.contains('\\'))?;
            self.hosts.extend(by_host.then_some(argument));
            if !self.eat(",") {
                return (!name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphabetic())).then_some(by_host);
            }
        }
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn until(&mut self, end: char) -> Option<&'a str> {
        let (before, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(before)
    }
}
