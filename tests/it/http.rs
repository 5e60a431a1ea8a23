//! The HTTP layer, against servers on loopback. Every name is resolved by the test, and only ever to loopback.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use lfreview::http::{Client, ClientOptions, HttpError, Method, Request, Routes};

use crate::support::http::{self, Response, Server};

pub fn on_loopback(routes: Routes) -> ClientOptions {
    ClientOptions { resolver: Arc::new(|_| Ok(vec![Ipv4Addr::LOCALHOST.into()])), ..ClientOptions::new(routes) }
}

/// A port that tells whether anything connected to it.
pub struct Unvisited(TcpListener);

impl Unvisited {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn port(&self) -> u16 {
        self.0.local_addr().unwrap().port()
    }

    pub fn check(&self) {
        assert_eq!(self.0.accept().unwrap_err().kind(), io::ErrorKind::WouldBlock);
    }
}

/// One server, which stands for `a.example` and `b.example`.
struct Scene {
    server: Server,
    requests: Arc<Mutex<Vec<http::Request>>>,
}

impl Scene {
    /// `answer` is also told how many requests came before.
    fn new(answer: impl Fn(&str, usize) -> Response + Send + Sync + 'static) -> Self {
        let requests = Arc::<Mutex<Vec<http::Request>>>::default();
        let seen = Arc::clone(&requests);
        let server = Server::start(move |request| {
            let before = {
                let mut seen = seen.lock().unwrap();
                seen.push(request.clone());
                seen.len() - 1
            };
            answer(&request.path, before)
        });
        Self { server, requests }
    }

    fn options(&self) -> ClientOptions {
        let url = self.server.url();
        let routes = Routes::default().rewriting("https://a.example/", &format!("{url}/a/"));
        on_loopback(routes.rewriting("https://b.example/", &format!("{url}/b/")))
    }

    fn client(&self) -> Client {
        Client::with(self.options())
    }

    fn count(&self) -> usize {
        self.requests.lock().unwrap().len()
    }
}

fn get(url: &str) -> Request {
    Request::get(url.parse().unwrap())
}

fn text(client: &Client, request: &Request) -> Result<String, HttpError> {
    client.fetch(request, 1 << 20).map(|response| String::from_utf8(response.body).unwrap())
}

fn redirect(to: &str) -> Response {
    Response::new(307, "").header("Location", to)
}

#[test]
fn a_name_that_resolves_to_a_private_address_is_not_connected_to() {
    let inside = Unvisited::new();
    let client = Client::with(on_loopback(Routes::default()));
    let error = text(&client, &get(&format!("https://a.example:{}/", inside.port()))).unwrap_err();
    assert_eq!(error, HttpError::Forbidden("a.example resolves to 127.0.0.1, which is not a public address".into()));
    inside.check();
}

#[test]
fn a_redirect_is_held_to_the_address_rule_even_from_the_users_mirror() {
    let inside = Unvisited::new();
    for start in ["https://c.example", "https://127.0.0.1", "https://localhost", "http://c.example"] {
        let location = format!("{start}:{}/", inside.port());
        let scene = Scene::new(move |_, _| redirect(&location));
        let result = text(&scene.client(), &get("https://a.example/"));
        assert!(matches!(result, Err(HttpError::Forbidden(_))), "{start}: {result:?}");
    }
    inside.check();
}

#[test]
fn a_redirect_is_rewritten_and_takes_the_token_to_no_other_host() {
    let scene = Scene::new(|path, _| match path {
        "/a/1" => redirect("/a/2"),
        "/a/2" => redirect("https://a.example/3"),
        "/a/3" => redirect("https://b.example/4"),
        "/b/4" => redirect("https://a.example/5"),
        _ => Response::new(200, path),
    });
    assert_eq!(text(&scene.client(), &get("https://a.example/1").bearer("secret")).unwrap(), "/a/5");
    let sent: Vec<_> =
        scene.requests.lock().unwrap().iter().map(|seen| seen.header("authorization").is_some()).collect();
    assert_eq!(sent, [true, true, true, false, false]);

    let circle = Scene::new(|path, _| redirect(path));
    assert!(text(&circle.client(), &get("https://a.example/")).unwrap_err().to_string().contains("more than 5 times"));
}

#[test]
fn a_body_is_bounded_whether_whole_or_streamed() {
    let scene = Scene::new(|path, _| Response::new(if path == "/a/gone" { 404 } else { 200 }, [0; 100]));
    let (client, request) = (scene.client(), get("https://a.example/"));
    assert_eq!(client.fetch(&request, 100).unwrap().body.len(), 100);
    assert_eq!(client.fetch(&request, 99).unwrap_err(), HttpError::TooLarge(99));
    let streamed = io::copy(&mut client.open(&request, 99).unwrap().body, &mut io::sink());
    assert_eq!(HttpError::from(streamed.unwrap_err()), HttpError::TooLarge(99));
    assert_eq!(client.fetch(&get("https://a.example/gone"), 1).unwrap().status, 404);
}

#[test]
fn a_broken_connection_is_retried_unless_the_request_may_have_changed_something() {
    let scene = Scene::new(|_, before| match before {
        0 => Response::hang_up(),
        1 => Response::new(200, "whole").cut_short(),
        _ => Response::new(200, "whole"),
    });
    assert_eq!(text(&scene.client(), &get("https://a.example/")).unwrap(), "whole");

    let scene = Scene::new(|_, _| Response::hang_up());
    let post = Request::new(Method::POST, "https://a.example/".parse().unwrap());
    assert_eq!((text(&scene.client(), &post), scene.count()), (Err(HttpError::Reset), 1));
    assert_eq!((text(&scene.client(), &post.repeatable()), scene.count()), (Err(HttpError::Reset), 4));
}

#[test]
fn a_short_pause_is_waited_out_and_a_long_one_is_reported() {
    for (pause, status) in
        [("0", 200), ("Sun, 06 Nov 1994 08:49:37 GMT", 200), ("3600", 429), ("Fri, 31 Dec 2100 23:59:59 GMT", 429)]
    {
        let scene = Scene::new(move |_, before| {
            Response::new(if before < 2 { 429 } else { 200 }, "").header("Retry-After", pause)
        });
        assert_eq!(scene.client().fetch(&get("https://a.example/"), 0).unwrap().status, status, "{pause}");
    }
}

#[test]
fn a_host_is_sent_no_more_than_its_share() {
    let (busy, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let scene = Scene::new(move |_, _| {
        seen.fetch_max(busy.fetch_add(1, Ordering::SeqCst) + 1, Ordering::SeqCst);
        thread::sleep(Duration::from_millis(20));
        busy.fetch_sub(1, Ordering::SeqCst);
        Response::new(200, "")
    });
    let client = Client::with(ClientOptions { per_host: 2, ..scene.options() });
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| text(&client, &get("https://a.example/")).unwrap());
        }
    });
    assert!(most.load(Ordering::SeqCst) <= 2);
}

#[test]
fn a_silent_host_is_given_up_on_once_but_not_for_one_silent_path() {
    let scene = Scene::new(|path, _| {
        if path == "/a/silent" {
            thread::sleep(Duration::from_secs(60));
        }
        Response::new(200, "heard")
    });
    let client = Client::with(ClientOptions { per_host: 1, ..scene.options() });
    let (silent, healthy) =
        (get("https://a.example/silent").within(Duration::from_millis(100)), get("https://a.example/"));
    assert!(matches!(text(&client, &silent), Err(HttpError::TimedOut(_))));
    assert_eq!(text(&client, &healthy).unwrap(), "heard");
    for _ in 0..2 {
        assert!(matches!(text(&client, &silent), Err(HttpError::TimedOut(_))));
    }
    assert_eq!(text(&client, &healthy), Err(HttpError::HostDown("a.example".into())));
    assert_eq!(text(&client, &get("https://b.example/")).unwrap(), "heard");
    client.forget_failures();
    assert_eq!(text(&client, &healthy).unwrap(), "heard");
}

#[test]
fn a_host_that_answers_at_first_and_then_hangs_is_given_up_on_too() {
    let (hanging, is_hanging) = std::sync::mpsc::channel();
    let scene = Scene::new(move |path, _| {
        if path == "/a/silent" {
            hanging.send(()).unwrap();
            thread::sleep(Duration::from_secs(60));
        }
        Response::new(200, "heard")
    });
    let (client, healthy) = (scene.client(), get("https://a.example/"));
    thread::scope(|scope| {
        for _ in 0..2 {
            scope.spawn(|| text(&client, &get("https://a.example/silent").within(Duration::from_secs(5))));
            is_hanging.recv().unwrap();
        }
        assert_eq!(text(&client, &healthy).unwrap(), "heard");
    });
    assert_eq!(text(&client, &healthy), Err(HttpError::HostDown("a.example".into())));
}

#[test]
fn a_body_that_drips_meets_the_deadline() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    thread::spawn(move || -> io::Result<()> {
        let (mut stream, _) = listener.accept()?;
        BufReader::new(&stream).lines().map_while(Result::ok).find(String::is_empty);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        loop {
            stream.write_all(b".")?;
            thread::sleep(Duration::from_millis(10));
        }
    });
    let client = Client::with(ClientOptions { patience: Duration::from_millis(400), ..on_loopback(Routes::default()) });
    let result = text(&client, &get(&url).trusted().within(Duration::from_millis(600)));
    assert!(matches!(result, Err(HttpError::TimedOut(_))), "{result:?}");
}

#[test]
fn a_folder_answers_like_a_server_of_files() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("here"), "content").unwrap();
    let client =
        Client::with(on_loopback(Routes::default().rewriting("https://a.example", folder.path().to_str().unwrap())));
    assert_eq!(text(&client, &get("https://a.example/here?n=1")).unwrap(), "content");
    assert_eq!(client.fetch(&get("https://a.example/absent"), 0).unwrap().status, 404);
}

/// A SOCKS5 proxy (RFC 1928) that joins its first client to `server`, and returns the name that it was asked for.
fn socks_proxy(server: String) -> (String, thread::JoinHandle<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("socks5h://{}", listener.local_addr().unwrap());
    let asked = thread::spawn(move || {
        let (client, _) = listener.accept().unwrap();
        let read = |count: u8| {
            let mut bytes = vec![0; count.into()];
            (&client).read_exact(&mut bytes).unwrap();
            bytes
        };
        let methods = read(2)[1];
        read(methods);
        (&client).write_all(&[5, 0]).unwrap();
        assert_eq!(read(4), [5, 1, 0, 3], "a connection to a host name");
        let name = String::from_utf8(read(read(1)[0])).unwrap();
        read(2);
        (&client).write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).unwrap();
        let server = TcpStream::connect(server).unwrap();
        for (mut from, mut to) in [(client.try_clone().unwrap(), server.try_clone().unwrap()), (server, client)] {
            thread::spawn(move || io::copy(&mut from, &mut to));
        }
        name
    });
    (url, asked)
}

#[test]
fn a_socks_proxy_is_used_from_gits_configuration_or_the_environment() {
    for from_configuration in [true, false] {
        let scene = Scene::new(|path, _| Response::new(200, path));
        let (proxy, asked) = socks_proxy(scene.server.url().replace("http://", ""));
        let routes = match from_configuration {
            true => Routes::from_settings([("http.proxy", &proxy)]),
            false => Routes::default().with_variables(|name| (name == "ALL_PROXY").then(|| proxy.clone())),
        };
        let routes = routes.rewriting("https://a.example/", "http://mirror.example/");
        let no_lookups = Arc::new(|_: &str| Err(io::ErrorKind::NotFound.into()));
        let client = Client::with(ClientOptions { resolver: no_lookups, ..ClientOptions::new(routes) });
        assert_eq!(text(&client, &get("https://a.example/x")).unwrap(), "/x");
        assert_eq!(asked.join().unwrap(), "mirror.example");
    }
}

#[test]
#[ignore = "needs openssl"]
fn a_company_authority_is_trusted_where_git_is_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let openssl = |arguments: &str| {
        let mut openssl = Command::new("openssl");
        openssl.current_dir(folder.path()).args(arguments.split(' ')).stderr(Stdio::null());
        openssl
    };
    let issue = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
    let leaf = "-addext subjectAltName=DNS:a.example -addext basicConstraints=CA:FALSE -CA ca.pem -CAkey ca.key";
    for rest in
        ["-subj /CN=company -keyout ca.key -out ca.pem", &format!("-subj /CN=a {leaf} -keyout a.key -out a.pem")]
    {
        assert!(openssl(&format!("{issue} {rest}")).status().unwrap().success());
    }
    let mut server =
        openssl("s_server -accept 127.0.0.1:0 -cert a.pem -key a.key -www").stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map(Result::unwrap);
    let port = lines.find_map(|line| line.strip_prefix("ACCEPT 127.0.0.1:").map(str::to_owned)).unwrap();

    let (url, authority) = (format!("https://a.example:{port}/"), format!("{}/ca.pem", folder.path().display()));
    let ask = |routes: Routes| {
        let client = Client::with(on_loopback(routes.rewriting(&url, &url)));
        client.open(&get(&url), 1 << 20).map(|response| response.status.as_u16()).map_err(|error| error.to_string())
    };
    let trusting = [
        Routes::from_settings([("http.sslcainfo", &authority)]),
        Routes::from_settings([(format!("http.{url}.sslcainfo"), &authority)]),
        Routes::from_settings([("http.sslcapath", folder.path().to_str().unwrap())]),
        Routes::default().with_variables(|name| (name == "GIT_SSL_CAINFO").then(|| authority.clone())),
    ]
    .map(ask);
    let elsewhere = ask(Routes::from_settings([("http.https://b.example.sslcainfo", &authority)]));
    let missing = ask(Routes::from_settings([("http.sslcainfo", format!("{authority}.missing"))]));
    server.kill().unwrap();
    server.wait().unwrap();
    assert_eq!(trusting, [Ok(200), Ok(200), Ok(200), Ok(200)]);
    assert!(elsewhere.unwrap_err().contains("certificate"));
    assert!(missing.unwrap_err().contains("check http.sslCAInfo"));
}
