use super::*;

const PEAR: &str = "https://forge.example/orchard/pear";

/// Where `written` leads under one rewrite, and whether the address rule still applies there.
fn rewritten(prefix: &str, replacement: &str, written: &str) -> (String, bool) {
    match Routes::default().rewriting(prefix, replacement).route(written).unwrap() {
        Route::Http(endpoint) => (endpoint.url.to_string(), endpoint.public_only),
        Route::Local(path) => (path.display().to_string(), false),
    }
}

fn proxy(settings: &[(&str, &str)], variables: &[(&str, &str)], url: &str) -> Option<String> {
    let variable = |name: &str| variables.iter().find(|(set, _)| *set == name).map(|(_, value)| value.to_string());
    let routes = Routes::from_settings(settings.iter().copied()).with_variables(variable);
    routes.proxy_for(&url.parse().unwrap()).unwrap().map(str::to_owned)
}

#[test]
fn the_longest_prefix_wins() {
    let routes = Routes::from_settings([
        ("url./mirrors/.insteadof", "https://forge.example/orchard/"),
        ("url.http://mirror.example/.insteadOf", "https://"),
    ]);
    assert_eq!(routes.route(PEAR), Ok(Route::Local("/mirrors/pear".into())));
}

#[test]
fn a_rewrite_never_adds_credentials() {
    for replacement in ["git@forge.example:", "ssh://git@forge.example/", "https://me:token@forge.example/", "ext::sh "]
    {
        assert_eq!(rewritten("https://forge.example/", replacement, PEAR).0, PEAR, "{replacement}");
    }
}

#[test]
fn a_rewrite_vouches_only_for_the_host_that_it_names() {
    let to_mirror = |written| rewritten("https://forge.example", "https://mirror.example", written);
    assert_eq!(to_mirror(PEAR), ("https://mirror.example/orchard/pear".into(), false));
    for written in
        ["https://forge.example.other.example/a", "https://forge.example@other.example/a", "https://forge.example:81/a"]
    {
        assert!(to_mirror(written).1, "{written}");
    }
}

#[test]
fn a_url_cannot_climb_out_of_a_local_mirror() {
    for written in [
        "https://a.example/../b",
        "https://a.example/%2E%2e/b",
        "https://a.example/..%2Fb",
        "https://a.example/..?b",
        "https://a.example/..\\b",
    ] {
        assert!(rewritten("https://a.example/", "file:///mirrors/", written).1, "{written}");
    }
}

#[test]
fn a_stranger_names_only_public_https_hosts() {
    let refused = "http://forge.example/ ftp://forge.example/ file:///x https://127.0.0.1/ https://0x7f.1/ \
        https://[::1]/ https://10.0.0.1:5000/ https://localhost/ https://nas.local./ https://registry/";
    for written in refused.split_whitespace() {
        assert!(matches!(Routes::default().route(written), Err(HttpError::Forbidden(_))), "{written}");
    }
}

#[test]
fn the_proxy_is_the_one_that_git_would_use() {
    let settings =
        [("http.https://forge.example.proxy", ""), ("http.https://*.example/a.proxy", "a:1"), ("http.proxy", "b:1")];
    let variables = [("ALL_PROXY", "socks5h://c:1"), ("https_proxy", "d:1"), ("no_proxy", "near.example")];
    assert_eq!(proxy(&settings, &variables, "https://forge.example/a"), None);
    assert_eq!(proxy(&settings, &variables, "https://other.example/a/b").unwrap(), "a:1");
    assert_eq!(proxy(&settings, &variables, "https://other.example/ab").unwrap(), "b:1");
    assert_eq!(proxy(&settings, &variables, "https://forge.example.org/a").unwrap(), "b:1");
    assert_eq!(proxy(&settings, &variables, "https://git.near.example/a"), None);
    assert_eq!(proxy(&[], &variables, PEAR).unwrap(), "d:1");
    assert_eq!(proxy(&[], &variables, "http://forge.example/").unwrap(), "socks5h://c:1");
}
