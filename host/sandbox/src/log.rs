//! A guest's standard output and error. The start and the end are kept, and writing never blocks or fails.

use std::{
    collections::VecDeque,
    io,
    pin::Pin,
    sync::Arc,
    task::{Context, Poll},
};

use bytes::Bytes;
use parking_lot::Mutex;
use tokio::io::AsyncWrite;
use wasmtime_wasi::{
    cli::{IsTerminal, StdoutStream},
    p2::{OutputStream, Pollable, StreamResult},
};

#[derive(Clone)]
pub struct Log {
    half: usize,
    kept: Arc<Mutex<Kept>>,
}

#[derive(Default)]
struct Kept {
    start: Vec<u8>,
    end: VecDeque<u8>,
    dropped: usize,
}

impl Log {
    pub fn new(limit: usize) -> Self {
        Log { half: limit / 2, kept: Arc::default() }
    }

    pub fn text(&self) -> String {
        let Kept { start, end, dropped } = &mut *self.kept.lock();
        let gap = match dropped {
            0 => String::new(),
            _ => format!("\n[{dropped} bytes left out: see `limits.log`]\n"),
        };
        String::from_utf8_lossy(&[start, gap.as_bytes(), end.make_contiguous()].concat()).into_owned()
    }

    fn push(&self, bytes: &[u8]) {
        let kept = &mut *self.kept.lock();
        let (first, rest) = bytes.split_at(bytes.len().min(self.half - kept.start.len()));
        kept.start.extend_from_slice(first);
        kept.end.extend(rest);
        let excess = kept.end.len().saturating_sub(self.half);
        kept.end.drain(..excess);
        kept.dropped += excess;
    }
}

impl IsTerminal for Log {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Log {
    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }

    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for Log {
    async fn ready(&mut self) {}
}

impl OutputStream for Log {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.push(&bytes);
        Ok(())
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(64 << 10)
    }
}

impl AsyncWrite for Log {
    fn poll_write(self: Pin<&mut Self>, _: &mut Context, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.push(bytes);
        Poll::Ready(Ok(bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
