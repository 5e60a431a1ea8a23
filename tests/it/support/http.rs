//! A small HTTP/1.1 server on loopback, a thread for each connection.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

const TLS_HANDSHAKE: u8 = 0x16;
const CUT_SHORT: &str = "X-Cut-Short";

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With its query.
    pub path: String,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.iter().find(|(key, _)| key.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
    }
}

#[derive(Clone, Debug)]
pub struct Response {
    pub status: u16,
    pub headers: Vec<(String, String)>,
    pub body: Vec<u8>,
}

impl Response {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: body.into() }
    }

    /// No answer: the connection is closed.
    pub fn hang_up() -> Self {
        Self::new(0, "")
    }

    /// The connection is closed half way through the body.
    pub fn cut_short(self) -> Self {
        self.header(CUT_SHORT, "yes")
    }

    pub fn header(mut self, name: &str, value: impl ToString) -> Self {
        self.headers.push((name.to_owned(), value.to_string()));
        self
    }
}

/// Stops accepting connections when dropped.
pub struct Server {
    address: SocketAddr,
    stopped: Arc<AtomicBool>,
}

impl Server {
    pub fn start(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { address: listener.local_addr().unwrap(), stopped: Arc::default() };
        let (answer, stopped) = (Arc::new(answer), Arc::clone(&server.stopped));
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !stopped.load(Ordering::SeqCst)) {
                let answer = Arc::clone(&answer);
                thread::spawn(move || serve(&stream, &*answer));
            }
        });
        server
    }

    /// Without a closing slash.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.stopped.store(true, Ordering::SeqCst);
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: &TcpStream, answer: &dyn Fn(&Request) -> Response) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    // A client that tries TLS first, as crane does, must learn at once that this is plain HTTP.
    if reader.fill_buf()?.first() == Some(&TLS_HANDSHAKE) {
        return stream.write_all(b"HTTP/1.1 400 -\r\nContent-Length: 0\r\n\r\n");
    }
    loop {
        let response = answer(&read_request(&mut reader)?);
        if response.status == 0 {
            return Ok(());
        }
        let headers: String = response.headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let head =
            format!("HTTP/1.1 {} -\r\nContent-Length: {}\r\n{headers}\r\n", response.status, response.body.len());
        if headers.contains(CUT_SHORT) {
            return stream.write_all(&[head.as_bytes(), &response.body[..response.body.len() / 2]].concat());
        }
        // One packet for a small answer, and no copy of a large one.
        let (start, rest) = response.body.split_at(response.body.len().min(1 << 16));
        stream.write_all(&[head.as_bytes(), start].concat())?;
        stream.write_all(rest)?;
    }
}

fn read_request(reader: &mut impl BufRead) -> io::Result<Request> {
    let start = read_line(reader)?;
    let mut words = start.split(' ').map(str::to_owned);
    let (method, path) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
    let mut request = Request { method, path, headers: Vec::new(), body: Vec::new() };
    while let Some((name, value)) = read_line(reader)?.split_once(':') {
        request.headers.push((name.to_owned(), value.trim().to_owned()));
    }
    if request.header("transfer-encoding") == Some("chunked") {
        loop {
            let size = u64::from_str_radix(&read_line(reader)?, 16).map_err(io::Error::other)?;
            reader.take(size).read_to_end(&mut request.body)?;
            read_line(reader)?;
            if size == 0 {
                break;
            }
        }
    } else if let Some(length) = request.header("content-length") {
        reader.take(length.parse().map_err(io::Error::other)?).read_to_end(&mut request.body)?;
    }
    Ok(request)
}

fn read_line(reader: &mut impl BufRead) -> io::Result<String> {
    reader.lines().next().unwrap_or(Err(io::ErrorKind::UnexpectedEof.into()))
}
