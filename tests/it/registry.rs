//! The registry client, against the stand-in.

use std::io::Read;

use lfreview::http::{Client, Routes};
use lfreview::image::signature::Signature;
use lfreview::image::{Reference, Tagged, Topic, Unavailable};
use lfreview::registry::Registries;
use serde_json::json;

use crate::support::http::Response;
use crate::support::registry::{ImageSpec, SIGSTORE_BUNDLE, digest_of};
use crate::support::world::World;

const PEAR: &str = "registry.example/orchard/pear";

fn client(world: &World, offline: bool) -> Registries {
    let routes = Routes::default().rewriting("https://", &format!("{}/", world.server.url()));
    Registries::new(Client::new(routes), &world.path("cache"), offline)
}

fn reference(image: &str, digest: &str) -> Reference {
    Reference { repository: image.parse().unwrap(), digest: digest.parse().unwrap(), tag: "1.0.0".into() }
}

fn pushed(world: &World, image: &ImageSpec) -> Reference {
    reference(PEAR, &world.registry.push(PEAR, "1.0.0", image))
}

/// Each request since the last call, as `METHOD path`.
fn asked(world: &World) -> Vec<String> {
    world.requests.lock().unwrap().drain(..).map(|request| format!("{} {}", request.method, request.path)).collect()
}

fn attested() -> ImageSpec {
    ImageSpec { packages: Some(vec![("musl", "1.2.5-r0")]), base: Some("alpine@3.21"), ..ImageSpec::default() }
}

#[test]
fn an_image_is_read_whole_with_one_token_and_no_layer() {
    for docker_types in [false, true] {
        let world = World::new();
        let spec = ImageSpec { docker_types, ..attested().labelled("version", "1.0.0") };
        let digest = world.registry.push("registry-1.docker.io/library/pear", "1.0.0", &spec);
        let image = client(&world, false).image(&reference("pear", &digest)).unwrap();

        let platforms: Vec<_> = image.builds.iter().map(|build| build.platform.to_string()).collect();
        assert_eq!(platforms, ["linux/amd64", "linux/arm64"]);
        for build in &image.builds {
            assert_eq!((build.config.run.user.as_str(), build.size()), ("1000", 1024));
            assert_eq!(build.attested, [Topic::Provenance, Topic::Sbom].into());
            assert_eq!(build.packages.as_ref().unwrap().first().unwrap().version, "1.2.5-r0");
            assert_eq!(build.claims.version.as_deref(), Some("1.0.0"));
            assert_eq!(build.claims.bases.first().unwrap(), "alpine:3.21");
        }
        let asked = asked(&world);
        assert_eq!(asked.iter().filter(|request| request.contains("auth.example")).count(), 1, "{asked:#?}");
        assert!(!asked.iter().any(|request| request.contains(&digest_of(&spec.layers[0]))));
    }
}

#[test]
fn a_second_repository_skips_the_challenge_and_a_cached_index_costs_a_head() {
    let world = World::new();
    let pear = pushed(&world, &ImageSpec::default());
    let fig = "registry.example/orchard/fig";
    let fig = reference(fig, &world.registry.push(fig, "1", &ImageSpec::default()));
    let registries = client(&world, false);
    registries.document(&pear).unwrap();
    assert_eq!(asked(&world).len(), 3);
    registries.document(&fig).unwrap();
    assert_eq!(asked(&world).len(), 2);
    registries.document(&pear).unwrap();
    assert_eq!(asked(&world), [format!("HEAD /registry.example/v2/orchard/pear/manifests/{}", pear.digest)]);

    world.registry.state().token_generation += 1;
    registries.document(&pear).unwrap();
    assert_eq!(asked(&world).len(), 3, "refused, a new token, and again");
}

#[test]
fn the_cache_never_stands_in_for_the_registry() {
    let world = World::new();
    let pear = pushed(&world, &attested());
    assert!(matches!(client(&world, true).image(&pear), Err(Unavailable::NoAnswer(_))));
    let online = client(&world, false);
    let read = (online.image(&pear).unwrap(), online.tagged(&pear).unwrap());
    asked(&world);
    let offline = client(&world, true);
    assert_eq!((offline.image(&pear).unwrap(), offline.tagged(&pear).unwrap()), read);
    assert_eq!(asked(&world), [""; 0]);

    let elsewhere = reference("registry.example/orchard/fig", &pear.digest.to_string());
    assert!(matches!(online.document(&elsewhere), Err(Unavailable::Missing(_))));
    assert!(offline.document(&elsewhere).is_err());

    for file in std::fs::read_dir(world.path("cache/registries")).unwrap() {
        std::fs::write(file.unwrap().path(), "{}").unwrap();
    }
    assert_eq!(online.image(&pear).unwrap(), read.0);
    world.registry.state().manifests.remove(&(PEAR.to_owned(), read.0.builds[1].digest.to_string())).unwrap();
    assert!(matches!(online.image(&pear), Err(Unavailable::Missing(_))), "one platform is gone");
    world.registry.state().manifests.clear();
    assert!(matches!(online.document(&pear), Err(Unavailable::Missing(_))));
    assert!(offline.document(&pear).is_err());
}

#[test]
fn every_part_is_held_to_its_digest() {
    let sample = World::new();
    let pear = pushed(&sample, &attested());
    let layer = client(&sample, false).image(&pear).unwrap().builds[0].layers[0].clone();
    let parts: std::collections::BTreeSet<_> =
        asked(&sample).iter().filter_map(|request| Some(request[request.find("sha256:")?..].to_owned())).collect();
    assert_eq!(parts.len(), 11, "an index, and two manifests, a configuration and two statements a platform");
    for part in parts {
        let world = World::new();
        pushed(&world, &attested());
        let mut state = world.registry.state();
        let bytes = match state.manifests.get_mut(&(PEAR.to_owned(), part.clone())) {
            Some((_, bytes)) => bytes,
            None => state.blobs.get_mut(&part).unwrap(),
        };
        bytes[3] ^= 1;
        drop(state);
        assert!(matches!(client(&world, false).image(&pear), Err(Unavailable::WrongBytes(_))), "{part}");
    }

    let stream = || client(&sample, false).open_blob(&pear.repository, &layer).unwrap().read_to_end(&mut Vec::new());
    assert_eq!(stream().unwrap(), 1024);
    for altered in [vec![1; 1024], vec![0; 1023], vec![0; 1025]] {
        sample.registry.state().blobs.insert(layer.digest.to_string(), altered);
        assert!(stream().is_err());
    }
}

#[test]
fn an_outage_or_a_rate_limit_is_no_answer_and_never_no_signature() {
    for (failing, status, said) in [
        ("/manifests/sha256:", 500, "answered 500"),
        ("/manifests/sha256:", 429, "its rate limit is used up for 60 min"),
        ("auth.example", 403, "private"),
        ("/referrers/", 502, "answered 502"),
        (".sig", 403, "answered 403"),
        ("store.example", 500, "answered 500"),
    ] {
        let world = World::new();
        let pear = pushed(&world, &ImageSpec::default());
        let failure = Response::new(status, "").header("Retry-After", 3600);
        world.intercept(move |request| request.path.contains(failing).then(|| failure.clone()));
        match client(&world, false).image(&pear) {
            Err(Unavailable::NoAnswer(why)) => assert!(why.contains(said), "{why}"),
            other => panic!("{failing}: {other:?}"),
        }
    }
}

#[test]
fn a_realm_without_https_is_not_followed() {
    let world = World::new();
    let pear = pushed(&world, &ImageSpec::default());
    let challenge = format!(r#"Bearer realm="{}/private""#, world.server.url());
    world.intercept(move |_| Some(Response::new(401, "").header("WWW-Authenticate", &challenge)));
    assert!(matches!(client(&world, false).document(&pear), Err(Unavailable::Forbidden(_))));
    assert_eq!(asked(&world).len(), 1);
}

#[test]
fn a_tag_is_looked_up_by_head_in_both_spellings() {
    let world = World::new();
    let pear = reference(PEAR, &world.registry.push(PEAR, "v1.0.0", &ImageSpec::default()));
    let registries = client(&world, false);
    let tagged = |tag: &str| registries.tagged(&Reference { tag: tag.into(), ..pear.clone() }).unwrap();
    assert_eq!([tagged("1.0.0"), tagged("2"), tagged("../../x")], [Tagged::Same, Tagged::Absent, Tagged::Absent]);
    assert!(asked(&world).iter().all(|request| request.starts_with("HEAD") || request.contains("auth.example")));

    let rebuilt = pushed(&world, &attested());
    let registry = world.registry.clone();
    world.intercept(move |request| {
        let mut response = registry.answer(request)?;
        response.headers.retain(|(name, _)| name != "Docker-Content-Digest");
        Some(response)
    });
    assert_eq!(tagged("1.0.0"), Tagged::Other(rebuilt.digest));
}

#[test]
fn referrers_are_found_by_the_api_or_its_tag() {
    for has_referrers_api in [true, false] {
        let world = World::new();
        world.registry.state().has_referrers_api = has_referrers_api;
        let pear = pushed(&world, &ImageSpec::default());
        let digest = pear.digest.to_string();
        world.registry.attach(PEAR, &digest, "application/spdx+json", b"{}");
        world.registry.attach(PEAR, &digest, SIGSTORE_BUNDLE, b"{}");
        let image = client(&world, false).image(&pear).unwrap();
        assert!(matches!(&image.signatures[..], [Signature::Unverified { why, .. }] if why.contains("bundle")));
        assert_eq!(image.builds[0].attested, [Topic::Other("application/spdx+json".into())].into());
    }
}

#[test]
fn what_is_over_a_limit_is_refused_unread() {
    let world = World::new();
    let many = ImageSpec { platforms: (0..33).map(|n| ("linux/amd64", json!({"User": n}))).collect(), ..attested() };
    let huge = ImageSpec::default().with("User", "x".repeat(5 << 20).into());
    for (spec, said) in [(many, "33 platforms"), (huge, "limit of 4 MiB")] {
        let refused = client(&world, false).image(&pushed(&world, &spec));
        assert!(matches!(&refused, Err(Unavailable::Unreadable(why)) if why.contains(said)), "{said}");
        assert!(!asked(&world).iter().any(|request| request.contains("/blobs/")));
    }
}
