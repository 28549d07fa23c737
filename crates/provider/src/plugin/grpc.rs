//! The little of gRPC that plugins need, directly on HTTP/2.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::RecvStream;
use h2::client::SendRequest;
use http::uri::{Authority, PathAndQuery, Scheme};
use http::{HeaderMap, HeaderValue, Request, Uri, header};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};

/// A message follows a compression flag and its length.
const PREFIX: usize = 5;
/// The limit that provider SDKs set on their side.
const MAX_MESSAGE: usize = 256 << 20;
/// Wide enough that the largest schemas arrive without waiting for a window update.
const WINDOW: u32 = 64 << 20;
pub const UNIMPLEMENTED: u32 = 12;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("the connection was already closed")]
    Closed,
    #[error("{0}")]
    Broken(#[from] h2::Error),
    #[error("gRPC status {code}: {message}")]
    Status { code: u32, message: String },
    #[error("{0}")]
    Garbled(String),
}

#[derive(Clone)]
pub struct Channel {
    sender: SendRequest<Bytes>,
    open: Arc<AtomicBool>,
}

impl Channel {
    pub async fn over(io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Self, h2::Error> {
        let (sender, connection) = h2::client::Builder::new()
            .initial_window_size(WINDOW)
            .initial_connection_window_size(WINDOW)
            .enable_push(false)
            .handshake(io)
            .await?;
        let channel = Self { sender, open: Arc::new(AtomicBool::new(true)) };
        let open = channel.open.clone();
        tokio::spawn(async move {
            // Each call under way gets the connection's error for itself.
            let _ = connection.await;
            open.store(false, Ordering::Relaxed);
        });
        Ok(channel)
    }

    pub fn is_open(&self) -> bool {
        self.open.load(Ordering::Relaxed)
    }

    /// Makes a call with one reply, and returns that undecoded.
    pub async fn call(&self, path: &'static str, request: &impl Message) -> Result<Bytes, Failure> {
        let mut replies = self.stream(path, request).await?;
        let reply = replies.next().await?.ok_or_else(|| Failure::Garbled("the reply is empty".into()))?;
        match replies.next().await? {
            None => Ok(reply),
            Some(_) => Err(Failure::Garbled("one call got several replies".into())),
        }
    }

    pub async fn stream(&self, path: &'static str, request: &impl Message) -> Result<Replies, Failure> {
        let length = request.encoded_len();
        let mut body = BytesMut::with_capacity(PREFIX + length);
        body.put_u8(0);
        body.put_u32(length as u32);
        request.encode(&mut body).expect("the buffer grows as needed");

        let mut sender = self.sender.clone().ready().await.map_err(|_| Failure::Closed)?;
        let (response, mut outgoing) = sender.send_request(head(path), false).map_err(|_| Failure::Closed)?;
        // A server may answer and reset the stream before it has read the request; its answer says why.
        let _ = outgoing.send_data(body.freeze(), true);

        let (head, body) = response.await?.into_parts();
        if !head.status.is_success() {
            return Err(Failure::Garbled(format!("HTTP status {}", head.status)));
        }
        Ok(Replies { headers: head.headers, body, buffer: BytesMut::new() })
    }
}

fn head(path: &'static str) -> Request<()> {
    let mut uri = http::uri::Parts::default();
    uri.scheme = Some(Scheme::HTTP);
    uri.authority = Some(Authority::from_static("localhost"));
    uri.path_and_query = Some(PathAndQuery::from_static(path));
    let mut request = Request::new(());
    *request.method_mut() = http::Method::POST;
    *request.uri_mut() = Uri::from_parts(uri).expect("all three parts are present");
    request.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/grpc"));
    request.headers_mut().insert(header::TE, HeaderValue::from_static("trailers"));
    request
}

pub struct Replies {
    headers: HeaderMap,
    body: RecvStream,
    buffer: BytesMut,
}

impl Replies {
    /// The next message, or `None` once the call has ended well.
    pub async fn next(&mut self) -> Result<Option<Bytes>, Failure> {
        loop {
            if let Some(message) = self.take_message()? {
                return Ok(Some(message));
            }
            let Some(chunk) = self.body.data().await.transpose()? else { break };
            self.body.flow_control().release_capacity(chunk.len())?;
            self.buffer.extend_from_slice(&chunk);
        }
        // A call that fails at once has its status in the headers, and no trailers.
        let trailers = self.body.trailers().await?;
        check_status(trailers.as_ref().unwrap_or(&self.headers))?;
        if self.buffer.is_empty() { Ok(None) } else { Err(Failure::Garbled("the reply is cut short".into())) }
    }

    fn take_message(&mut self) -> Result<Option<Bytes>, Failure> {
        let Some(&[compressed, a, b, c, d]) = self.buffer.first_chunk::<PREFIX>() else { return Ok(None) };
        let length = u32::from_be_bytes([a, b, c, d]) as usize;
        if compressed != 0 {
            return Err(Failure::Garbled("the reply is compressed, which terrane did not offer".into()));
        }
        if length > MAX_MESSAGE {
            return Err(Failure::Garbled(format!("a reply of {length} bytes is past the limit of {MAX_MESSAGE}")));
        }
        if self.buffer.len() < PREFIX + length {
            self.buffer.reserve(PREFIX + length - self.buffer.len());
            return Ok(None);
        }
        self.buffer.advance(PREFIX);
        Ok(Some(self.buffer.split_to(length).freeze()))
    }
}

fn check_status(fields: &HeaderMap) -> Result<(), Failure> {
    match fields.get("grpc-status").and_then(|code| code.to_str().ok()?.parse().ok()) {
        Some(0) => Ok(()),
        Some(code) => {
            let encoded = fields.get("grpc-message").map_or(&[][..], HeaderValue::as_bytes);
            let message = percent_encoding::percent_decode(encoded).decode_utf8_lossy().into_owned();
            Err(Failure::Status { code, message })
        }
        None => Err(Failure::Garbled("the reply has no gRPC status".into())),
    }
}
