//! How messages are delimited on a byte stream.

use std::io;

use tokio_util::bytes::{Buf, BufMut, Bytes, BytesMut};
use tokio_util::codec::{Decoder, Encoder};

const MAX_HEADER_BYTES: usize = 8 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// One message a line. Blank lines are skipped, and the last line needs no newline.
    Lines,
    /// LSP's `Content-Length` header.
    ContentLength,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Frame {
    /// Not yet known to be UTF-8 or JSON.
    Message(Bytes),
    /// Given as soon as a message is known to be over the limit. The rest of it is skipped without
    /// being kept, and the stream stays usable.
    TooLarge,
}

/// For `tokio_util::codec::{FramedRead, FramedWrite}`.
#[derive(Clone, Debug)]
pub struct Codec {
    framing: Framing,
    max_bytes: usize,
    state: State,
}

#[derive(Clone, Copy, Debug)]
enum State {
    /// Looking for the end of a line or header, which is not in the first `scanned` bytes.
    Seeking {
        scanned: usize,
    },
    SkippingLine,
    Body {
        length: usize,
    },
    SkippingBody {
        left: usize,
    },
}

const START: State = State::Seeking { scanned: 0 };

impl Codec {
    /// `max_bytes` limits what is read, not what is written.
    pub fn new(framing: Framing, max_bytes: usize) -> Self {
        Self {
            framing,
            max_bytes,
            state: START,
        }
    }

    fn line(&self, line: BytesMut) -> Option<Frame> {
        if line.len() > self.max_bytes {
            Some(Frame::TooLarge)
        } else {
            (!line.trim_ascii().is_empty()).then(|| Frame::Message(line.freeze()))
        }
    }
}

impl Decoder for Codec {
    type Item = Frame;
    type Error = io::Error;

    fn decode(&mut self, input: &mut BytesMut) -> io::Result<Option<Frame>> {
        loop {
            match (self.state, self.framing) {
                (State::Seeking { scanned }, Framing::Lines) => {
                    if let Some(at) = memchr::memchr(b'\n', &input[scanned..]) {
                        let line = input.split_to(scanned + at);
                        input.advance(1);
                        self.state = START;
                        if let Some(frame) = self.line(line) {
                            return Ok(Some(frame));
                        }
                    } else if input.len() > self.max_bytes {
                        self.state = State::SkippingLine;
                        return Ok(Some(Frame::TooLarge));
                    } else {
                        self.state = State::Seeking {
                            scanned: input.len(),
                        };
                        return Ok(None);
                    }
                }
                (State::SkippingLine, _) => {
                    let Some(at) = memchr::memchr(b'\n', input) else {
                        input.clear();
                        return Ok(None);
                    };
                    input.advance(at + 1);
                    self.state = START;
                }
                (State::Seeking { .. }, Framing::ContentLength) => {
                    let window = &input[..input.len().min(MAX_HEADER_BYTES)];
                    let Some(at) = memchr::memmem::find(window, b"\r\n\r\n") else {
                        if window.len() == MAX_HEADER_BYTES {
                            return Err(invalid("the message header does not end"));
                        }
                        return Ok(None);
                    };
                    let length = content_length(&input.split_to(at + 4))?;
                    if length > self.max_bytes {
                        self.state = State::SkippingBody { left: length };
                        return Ok(Some(Frame::TooLarge));
                    }
                    self.state = State::Body { length };
                }
                (State::Body { length }, _) => {
                    if input.len() < length {
                        return Ok(None);
                    }
                    self.state = START;
                    return Ok(Some(Frame::Message(input.split_to(length).freeze())));
                }
                (State::SkippingBody { left }, _) => {
                    if input.len() < left {
                        self.state = State::SkippingBody {
                            left: left - input.len(),
                        };
                        input.clear();
                        return Ok(None);
                    }
                    input.advance(left);
                    self.state = START;
                }
            }
        }
    }

    fn decode_eof(&mut self, input: &mut BytesMut) -> io::Result<Option<Frame>> {
        if let Some(frame) = self.decode(input)? {
            return Ok(Some(frame));
        }
        self.state = START;
        let rest = input.split();
        Ok(self.line(rest).filter(|_| self.framing == Framing::Lines))
    }
}

impl<M: AsRef<[u8]>> Encoder<M> for Codec {
    type Error = io::Error;

    fn encode(&mut self, message: M, output: &mut BytesMut) -> io::Result<()> {
        let message = message.as_ref();
        match self.framing {
            Framing::Lines => {
                output.reserve(message.len() + 1);
                output.put_slice(message);
                output.put_u8(b'\n');
            }
            Framing::ContentLength => {
                output.put_slice(format!("Content-Length: {}\r\n\r\n", message.len()).as_bytes());
                output.put_slice(message);
            }
        }
        Ok(())
    }
}

fn content_length(header: &[u8]) -> io::Result<usize> {
    String::from_utf8_lossy(header)
        .lines()
        .filter_map(|line| line.split_once(':'))
        .find(|(name, _)| name.trim().eq_ignore_ascii_case("content-length"))
        .and_then(|(_, value)| value.trim().parse().ok())
        .ok_or_else(|| invalid("the message header has no valid Content-Length"))
}

fn invalid(message: &str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, message)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Decodes `stream` cut into pieces of every size, and checks that the cut makes no difference.
    fn frames(framing: Framing, stream: &str) -> Vec<Frame> {
        let cut = |size| {
            let (mut codec, mut input, mut frames) =
                (Codec::new(framing, 8), BytesMut::new(), Vec::new());
            for piece in stream.as_bytes().chunks(size) {
                input.put_slice(piece);
                frames.extend(std::iter::from_fn(|| codec.decode(&mut input).unwrap()));
            }
            frames.extend(std::iter::from_fn(|| codec.decode_eof(&mut input).unwrap()));
            frames
        };
        let whole = cut(stream.len());
        (1..stream.len()).for_each(|size| assert_eq!(cut(size), whole, "pieces of {size}"));
        whole
    }

    fn message(text: &'static str) -> Frame {
        Frame::Message(text.into())
    }

    #[test]
    fn lines_survive_blanks_and_an_oversized_message() {
        assert_eq!(
            frames(Framing::Lines, "12345678\n\r\n\n123456789012\nlast"),
            [message("12345678"), Frame::TooLarge, message("last")]
        );
    }

    #[test]
    fn headers_survive_other_fields_and_an_oversized_message() {
        let stream =
            "Content-Length: 9\r\n\r\n123456789content-length:2\r\nContent-Type: x\r\n\r\n{}";
        assert_eq!(
            frames(Framing::ContentLength, stream),
            [Frame::TooLarge, message("{}")]
        );
    }

    #[test]
    fn a_header_with_no_length_is_an_error() {
        let mut input = BytesMut::from("Content-Length: -1\r\n\r\n");
        assert!(
            Codec::new(Framing::ContentLength, 8)
                .decode(&mut input)
                .is_err()
        );
    }
}
