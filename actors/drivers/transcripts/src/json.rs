//! Finds the values in a JSON text without copying or decoding any of them.
//!
//! Transcripts are mostly long strings that nobody asks for, their fields change type between
//! releases, and they hold lone surrogates, which strict parsers refuse. So a string is skipped
//! until it is wanted, and a field of the wrong type is simply absent. Every value knows its
//! place, which lets `compact` change one and leave every other byte alone.

use std::borrow::Cow;
use std::ops::Range;

use muster_events::Timestamp;

#[derive(Clone, Copy)]
struct Token {
    start: u32,
    end: u32,
    /// How many tokens it spans, with everything inside it.
    size: u32,
}

/// Keeps its buffers from one text to the next.
#[derive(Default)]
pub struct Parser {
    tokens: Vec<Token>,
    open: Vec<usize>,
}

/// A value, or the absence of one.
#[derive(Clone, Copy)]
pub struct Json<'a> {
    bytes: &'a [u8],
    tokens: &'a [Token],
}

impl Parser {
    /// The value that `bytes` start with. Its span tells where the rest begins.
    pub fn parse<'a>(&'a mut self, bytes: &'a [u8]) -> Option<Json<'a>> {
        u32::try_from(bytes.len()).ok()?;
        self.tokens.clear();
        self.open.clear();
        let mut at = if bytes.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        let mut closer = 0;
        loop {
            at = skip_space(bytes, at);
            if closer == b'}' {
                (bytes.get(at) == Some(&b'"')).then_some(())?;
                at = skip_space(bytes, self.push(at, string_end(bytes, at)?));
                (bytes.get(at) == Some(&b':')).then_some(())?;
                at = skip_space(bytes, at + 1);
            }
            match *bytes.get(at)? {
                opener @ (b'{' | b'[') => {
                    self.open.push(self.tokens.len());
                    closer = opener + 2;
                    at = skip_space(bytes, self.push(at, at + 1));
                    if bytes.get(at) != Some(&closer) {
                        continue;
                    }
                }
                b'"' => at = self.push(at, string_end(bytes, at)?),
                _ => at = self.push(at, scalar_end(bytes, at)?),
            }
            loop {
                let Some(&innermost) = self.open.last() else {
                    return Some(Json { bytes, tokens: &self.tokens });
                };
                closer = bytes[self.tokens[innermost].start as usize] + 2;
                at = skip_space(bytes, at) + 1;
                match *bytes.get(at - 1)? {
                    b',' => break,
                    byte if byte == closer => self.open.pop(),
                    _ => return None,
                };
                self.tokens[innermost].end = at as u32;
                self.tokens[innermost].size = (self.tokens.len() - innermost) as u32;
            }
        }
    }

    fn push(&mut self, start: usize, end: usize) -> usize {
        self.tokens.push(Token { start: start as u32, end: end as u32, size: 1 });
        end
    }
}

fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while matches!(bytes.get(at), Some(b' ' | b'\t' | b'\r' | b'\n')) {
        at += 1;
    }
    at
}

fn string_end(bytes: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])?;
        let backslashes = bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count();
        at += 1;
        if backslashes % 2 == 0 {
            return Some(at);
        }
    }
}

fn scalar_end(bytes: &[u8], start: usize) -> Option<usize> {
    let rest = &bytes[start..];
    let word = [&b"true"[..], b"false", b"null"].into_iter().find(|word| rest.starts_with(word));
    let is_numeric = |byte: &&u8| matches!(byte, b'0'..=b'9' | b'-' | b'+' | b'.' | b'e' | b'E');
    let length = word.map_or_else(|| rest.iter().take_while(is_numeric).count(), <[u8]>::len);
    (length > 0).then_some(start + length)
}

impl<'a> Json<'a> {
    pub const ABSENT: Self = Self { bytes: &[], tokens: &[] };

    pub fn span(self) -> Range<usize> {
        self.tokens.first().map_or(0..0, |token| token.start as usize..token.end as usize)
    }

    fn source(self) -> &'a [u8] {
        &self.bytes[self.span()]
    }

    /// It is there, and not null.
    pub fn exists(self) -> bool {
        !matches!(self.source().first(), None | Some(b'n'))
    }

    pub fn is_object(self) -> bool {
        self.source().starts_with(b"{")
    }

    pub fn is_true(self) -> bool {
        self.source() == b"true"
    }

    fn children(self, opener: &[u8]) -> impl Iterator<Item = Self> + use<'a> {
        let mut rest = if self.source().starts_with(opener) { &self.tokens[1..] } else { &[] };
        std::iter::from_fn(move || {
            let tokens = rest.split_off(..rest.first()?.size as usize)?;
            Some(Self { tokens, ..self })
        })
    }

    pub fn items(self) -> impl Iterator<Item = Self> + use<'a> {
        self.children(b"[")
    }

    /// Keys and values.
    pub fn fields(self) -> impl Iterator<Item = (Self, Self)> + use<'a> {
        let mut children = self.children(b"{");
        std::iter::from_fn(move || Some((children.next()?, children.next()?)))
    }

    pub fn get(self, key: &str) -> Self {
        self.fields().find(|(name, _)| name.is(key)).map_or(Self::ABSENT, |(_, value)| value)
    }

    pub fn at(self, keys: &[&str]) -> Self {
        keys.iter().fold(self, |value, key| value.get(key))
    }

    pub fn or(self, other: Self) -> Self {
        if self.exists() { self } else { other }
    }

    pub fn is(self, word: &str) -> bool {
        self.escaped() == Some(word.as_bytes())
    }

    /// A string's bytes between its quotes.
    pub fn escaped(self) -> Option<&'a [u8]> {
        self.source().strip_prefix(b"\"")?.strip_suffix(b"\"")
    }

    /// A string that needs no decoding, such as a record's type. Empty for anything else.
    pub fn word(self) -> &'a str {
        self.escaped().and_then(|bytes| str::from_utf8(bytes).ok()).unwrap_or_default()
    }

    pub fn text(self) -> Option<Cow<'a, str>> {
        let text = String::from_utf8_lossy(self.escaped()?);
        Some(if text.contains('\\') { unescape(&text).into() } else { text })
    }

    /// A string with something in it.
    pub fn name(self) -> Option<String> {
        self.text().filter(|text| !text.is_empty()).map(Cow::into_owned)
    }

    pub fn number(self) -> Option<f64> {
        str::from_utf8(self.source()).ok()?.parse().ok().filter(|it: &f64| it.is_finite())
    }

    /// Zero for anything but a positive number.
    pub fn count(self) -> u64 {
        self.number().map_or(0, |number| number as u64)
    }

    /// RFC 3339, or a number of seconds or of milliseconds.
    pub fn time(self) -> Option<Timestamp> {
        /// As seconds this is the year 5138, and as milliseconds 1973.
        const SECONDS_MAX: f64 = 1e11;
        let time = match self.number() {
            Some(number) if number <= 0.0 => return None,
            Some(number) => {
                let milliseconds = if number < SECONDS_MAX { number * 1000.0 } else { number };
                jiff::Timestamp::from_millisecond(milliseconds as i64)
            }
            None => self.word().parse(),
        };
        time.ok().map(Timestamp::from)
    }

    /// Every string at any depth, less the keys.
    pub fn strings(self) -> impl Iterator<Item = Self> + use<'a> {
        let values = self.tokens.chunks(1).map(move |tokens| Self { tokens, ..self });
        values.filter(move |value| {
            let next = self.bytes.get(skip_space(self.bytes, value.span().end));
            value.escaped().is_some() && next != Some(&b':')
        })
    }
}

fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut rest = text;
    while let Some((before, escape)) = rest.split_once('\\') {
        plain.push_str(before);
        let mut chars = escape.chars();
        let letter = chars.next().unwrap_or_default();
        rest = chars.as_str();
        plain.push(match letter {
            'n' => '\n',
            't' => '\t',
            'r' => '\r',
            'b' => '\x08',
            'f' => '\x0c',
            'u' => code_point(&mut rest).unwrap_or(char::REPLACEMENT_CHARACTER),
            other => other,
        });
    }
    plain + rest
}

/// Takes the digits of a `\u` escape, and those of its second half if it has one.
fn code_point(rest: &mut &str) -> Option<char> {
    let unit = |text: &str| u16::from_str_radix(text.get(..4)?, 16).ok();
    let first = unit(rest)?;
    *rest = &rest[4..];
    let second = rest.strip_prefix("\\u").and_then(unit);
    let point = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
    *rest = &rest[(point.len_utf16() - 1) * 6..];
    Some(point)
}
