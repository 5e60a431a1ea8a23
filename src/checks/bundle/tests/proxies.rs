use serde_json::{Value, json};

use super::*;

/// A proxy with one starting file, beside a pear that holds the hostname `pear`.
fn proxied(name: &str, text: &str) -> Vec<&'static str> {
    let proxy = sample("gate", 80).with("provides = ['proxy.front']").file(&format!("config/gate/{name}"), text);
    found(&[proxy, pear().on_lan(), plum()])
}

fn caddy(routes: Value) -> String {
    json!({"apps": {"http": {"servers": {"main": {"routes": routes}}}}}).to_string()
}

fn route(host: &str, dial: &str) -> Value {
    let forward = json!({"handle": [{"handler": "reverse_proxy", "upstreams": [{"dial": dial}]}]});
    json!({"match": [{"host": [host]}], "handle": [{"handler": "subroute", "routes": [forward]}]})
}

fn traefik(rule: &str, url: &str) -> String {
    format!(
        "[http.routers.a]\nrule = '{rule}'\nservice = 'b'\n[http.services.b.loadBalancer]\nservers = [{{ url = '{url}' }}]"
    )
}

#[test]
fn a_routed_name_belongs_to_the_plugin_that_it_leads_to() {
    for (service, expected) in [("pear", &[][..]), ("plum", &["shared-hostname"]), ("elsewhere", &["shared-hostname"])]
    {
        let stanza = format!("pear.{{$DOMAIN}} {{\n\ttls internal\n\treverse_proxy {service}:80\n}}\n");
        assert_eq!(proxied("Caddyfile", &stanza), expected);
        assert_eq!(proxied("a.json", &caddy(json!([route("Pear.home.example", &format!("{service}:80"))]))), expected);
        assert_eq!(proxied("a.toml", &traefik("Host(`pear.home.example`)", &format!("http://{service}"))), expected);
    }
}

#[test]
fn a_stanza_counts_when_commented_out_and_ends_at_its_brace() {
    assert_eq!(proxied("Caddyfile", "# pear.{$DOMAIN:home} {\n#  reverse_proxy plum:80\n# }"), ["shared-hostname"]);
    assert_eq!(proxied("Caddyfile", "pear.{$DOMAIN} {\n}\n:80 {\nreverse_proxy pear:80\n}"), ["shared-hostname"]);
    assert!(proxied("Caddyfile", "pear.{$DOMAIN} {\nreverse_proxy pear:80\nreverse_proxy plum:80\n}").is_empty());
    let twice = "a.{$DOMAIN} {\nreverse_proxy pear:80\na.{$DOMAIN} {\nreverse_proxy plum:80\n}";
    assert_eq!(proxied("sites.conf", twice), ["shared-hostname"]);
}

#[test]
fn an_adapter_brings_in_the_files_of_the_proxy_that_it_fronts() {
    let proxy = sample("gate", 80).installed().file("config/gate/a.json", &caddy(json!([route("pear.a", "plum:80")])));
    assert!(found(&[proxy.clone(), pear().on_lan(), plum()]).is_empty());
    let proxy = proxy.with_service("gate-adapter", "1").with("speaks = ['proxy.front@1']\nfronts = 'gate'");
    let findings = findings("", &[proxy, pear().on_lan(), plum()]);
    assert_eq!(places(&findings), ["bundle/plugins/gate/config/gate/a.json"]);
    assert_eq!(findings[0].message, "`pear` and `plum` both take the hostname `pear`");
}

#[test]
fn a_traefik_rule_may_take_any_form_that_stays_on_named_hosts() {
    for rule in [
        "host(\"pear.a\") && !PathPrefix(`/x)`)",
        "(Host(`a.a`) || Host(`b.a`, `pear.a`)) && (Method(`GET`) || Header(`A`, `||`))",
        "Path(`/`) && Host(`a.a`) || HostSNI(`pear.a`)",
    ] {
        assert_eq!(proxied("a.toml", &traefik(rule, "http://plum")), ["shared-hostname"], "{rule}");
    }
    assert!(proxied("a.toml", &traefik("Host(`a.a`) && !Host(`pear.a`)", "http://plum")).is_empty());
    assert!(proxied("static.toml", "[entryPoints.web]\naddress = ':80'").is_empty());
    let tcp = "[tcp]\nrouters.a = { rule = 'HostSNI(`pear.a`)', service = 'b' }\n\
               services.b.loadBalancer.servers = [{ address = 'plum:443' }]";
    assert_eq!(proxied("a.toml", tcp), ["shared-hostname"]);
}

#[test]
fn what_could_take_any_name_unseen_is_refused() {
    let deep = format!("{}Host(`a.a`)", "(".repeat(100_000));
    let rules = [
        "Path(`/`)",
        "Host(`a.a`) || Path(`/`)",
        "!Host(`a.a`)",
        "HostRegexp(`.+`)",
        "HostSNI(`*`)",
        "Host(`a.a`) b",
        &deep,
    ];
    let mut tomls = Vec::from(rules.map(|rule| traefik(rule, "http://plum")));
    let sound = traefik("Host(`a.a`)", "http://plum");
    for (from, to) in
        [("a.a", "{{ env }}"), ("'b'", "'b@docker'"), ("plum", "192.0.2.7"), ("routers", "Routers"), ("]", "")]
    {
        tomls.push(sound.replace(from, to));
    }
    for text in &tomls {
        assert_eq!(proxied("a.toml", text), ["proxy-unreadable"], "{text:.200}");
    }
    for text in [
        "{".to_owned(),
        caddy(json!([{"handle": []}])),
        caddy(json!([{"handle": []}])).replace("routes", "Routes"),
        caddy(json!([{"match": [{"host": ["a.a"]}, {"path": ["/"]}]}])),
        caddy(json!([route("*.a", "plum:80")])),
        caddy(json!([route("{env.NAME}.a", "plum:80")])),
        caddy(json!([route("a.a", "192.0.2.7:80")])),
        caddy(json!([route("a.a", "{http.request.host}:80")])),
        caddy(json!([route("a.a", "plum:80")])).replace("\"upstreams\"", "\"dynamic_upstreams\":{},\"upstreams\""),
    ] {
        assert_eq!(proxied("a.json", &text), ["proxy-unreadable"], "{text}");
    }
}

#[test]
fn another_format_is_undecided_and_a_placeholder_is_nothing() {
    assert_eq!(proxied("routes.yaml", "http: {}"), ["proxy-unknown-format"]);
    assert!(proxied("data/.gitkeep", "").is_empty());
}
