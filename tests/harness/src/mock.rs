use std::{
    collections::HashMap,
    io::{self, BufRead, BufReader, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream},
    sync::Arc,
    thread,
};

use parking_lot::Mutex;
use serde_json::Value;

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    pub path: String,
    /// Without the `?`.
    pub query: String,
    /// Names are in lower case.
    pub headers: HashMap<String, String>,
    pub body: Vec<u8>,
}

impl Request {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(&name.to_lowercase()).map(String::as_str)
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).expect("the request's body is JSON")
    }
}

#[derive(Clone, Debug)]
pub enum Reply {
    Http {
        status: u16,
        headers: Vec<(String, String)>,
        body: Vec<u8>,
    },
    /// Closes the connection with no reply.
    HangUp,
    /// Says nothing until the client gives up.
    Stall,
}

impl Reply {
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Reply {
        Reply::Http { status, headers: Vec::new(), body: body.into() }
    }

    pub fn json(status: u16, body: &Value) -> Reply {
        Reply::new(status, body.to_string()).header("content-type", "application/json")
    }

    pub fn redirect(to: &str) -> Reply {
        Reply::new(302, "").header("location", to)
    }

    pub fn header(mut self, name: &str, value: &str) -> Reply {
        if let Reply::Http { headers, .. } = &mut self {
            headers.push((name.to_owned(), value.to_owned()));
        }
        self
    }
}

type Handler = Arc<dyn Fn(&Request) -> Reply + Send + Sync>;

#[derive(Default)]
struct State {
    replies: HashMap<String, Reply>,
    fallback: Option<Handler>,
    outage: Option<Reply>,
    requests: Vec<Request>,
    stopped: bool,
}

/// An HTTP server on a free loopback port. It records every request, and answers 404 until told otherwise.
pub struct Mock {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start() -> Mock {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mock = Mock { address: listener.local_addr().unwrap(), state: Arc::default() };
        let state = mock.state.clone();
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !state.lock().stopped) {
                let state = state.clone();
                thread::spawn(move || serve(stream, &state));
            }
        });
        mock
    }

    /// `http://127.0.0.1:PORT`
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Sets the reply for a path, whatever the method and query.
    pub fn reply(&self, path: &str, reply: Reply) -> &Self {
        self.state.lock().replies.insert(path.to_owned(), reply);
        self
    }

    /// Answers the paths that have no reply of their own.
    pub fn handle(&self, handler: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> &Self {
        self.state.lock().fallback = Some(Arc::new(handler));
        self
    }

    /// Gives every request this reply, until `None` ends the outage.
    pub fn outage(&self, reply: Option<Reply>) {
        self.state.lock().outage = reply;
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().requests.clone()
    }
}

impl Drop for Mock {
    fn drop(&mut self) {
        self.state.lock().stopped = true;
        // Wakes the listener, so that it sees the flag.
        let _ = TcpStream::connect(self.address);
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> io::Result<()> {
    let request = read_request(&stream)?;
    let (reply, fallback) = {
        let mut state = state.lock();
        state.requests.push(request.clone());
        (state.outage.as_ref().or(state.replies.get(&request.path)).cloned(), state.fallback.clone())
    };
    match reply.or_else(|| Some(fallback?(&request))).unwrap_or(Reply::new(404, "")) {
        Reply::HangUp => Ok(()),
        Reply::Stall => io::copy(&mut stream, &mut io::sink()).map(drop),
        Reply::Http { status, headers, body } => {
            let headers: String =
                headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
            let length = body.len();
            let head = format!(
                "HTTP/1.1 {status} \r\n{headers}content-length: {length}\r\nconnection: close\r\n\r\n"
            );
            stream.write_all(&[head.as_bytes(), if request.method == "HEAD" { &[] } else { &body }].concat())
        }
    }
}

fn read_request(stream: &TcpStream) -> io::Result<Request> {
    let (mut reader, mut head) = (BufReader::new(stream), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut head)? == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
    }
    let mut fields = [httparse::EMPTY_HEADER; 100];
    let mut parsed = httparse::Request::new(&mut fields);
    parsed.parse(&head).map_err(io::Error::other)?;
    let field =
        |field: &httparse::Header| (field.name.to_lowercase(), String::from_utf8_lossy(field.value).into());
    let headers: HashMap<_, String> = parsed.headers.iter().map(field).collect();
    let mut body = vec![0; headers.get("content-length").and_then(|length| length.parse().ok()).unwrap_or(0)];
    reader.read_exact(&mut body)?;
    let target = parsed.path.unwrap_or_default();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let method = parsed.method.unwrap_or_default().to_owned();
    Ok(Request { method, path: path.to_owned(), query: query.to_owned(), headers, body })
}
