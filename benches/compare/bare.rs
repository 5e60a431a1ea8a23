//! The requests that no client can do without, with nothing made of the answers. They are the floor under a time.

use reqwest::blocking::{Client, RequestBuilder};
use serde_json::Value;

use crate::inputs::{Plugin, REGISTRY, packet};
use crate::lab::Lab;
use crate::support::registry::{OCI_INDEX, OCI_MANIFEST};

/// The two requests of a fetch.
pub fn fetch(lab: &Lab, client: &Client, plugin: &Plugin) {
    let url = plugin.origin().replace("https:/", &lab.world.server.url());
    let wants = [packet(format!("want {} ofs-delta\n", plugin.head)), b"0000".into(), packet("done\n")].concat();
    let requests = [
        (client.get(format!("{url}/info/refs?service=git-upload-pack")), "refs/heads/main"),
        (client.post(format!("{url}/git-upload-pack")).body(wants), "PACK"),
    ];
    for (request, expected) in requests {
        let answer = request.send().unwrap().bytes().unwrap();
        assert!(memchr::memmem::find(&answer, expected.as_bytes()).is_some());
    }
}

/// A plugin's image repository, with a token for it.
pub struct Repository<'a> {
    client: &'a Client,
    server: String,
    name: String,
    token: String,
}

impl<'a> Repository<'a> {
    /// One request, as if it were known where the registry's tokens come from.
    pub fn sign_in(lab: &Lab, client: &'a Client, plugin: &Plugin) -> Self {
        let (server, name) = (lab.world.server.url(), plugin.repository());
        let answer = json(client.get(format!("{server}/auth.example/token?scope=repository:{name}:pull")));
        Self { client, server, name, token: answer["token"].as_str().unwrap().to_owned() }
    }

    pub fn manifest(&self, digest: &str) -> Value {
        json(self.get(&format!("manifests/{digest}")).header("Accept", format!("{OCI_INDEX}, {OCI_MANIFEST}")))
    }

    /// Two requests, since the registry sends a client on to its store. The client must not follow by itself.
    pub fn blob(&self, digest: &str) -> Value {
        let redirect = self.get(&format!("blobs/{digest}")).send().unwrap();
        json(self.client.get(redirect.headers()["location"].to_str().unwrap().replace("https:/", &self.server)))
    }

    fn get(&self, path: &str) -> RequestBuilder {
        self.client.get(format!("{}/{REGISTRY}/v2/{}/{path}", self.server, self.name)).bearer_auth(&self.token)
    }
}

fn json(request: RequestBuilder) -> Value {
    request.send().unwrap().error_for_status().unwrap().json().unwrap()
}
