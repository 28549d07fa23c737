//! Splits native syntax into tokens, for the parser and the formatter. Only spaces and tabs fall between tokens.

use crate::text::{continues_identifier, starts_identifier};
use crate::{BinaryOp, MAX_DEPTH, MAX_TOKENS};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Ident,
    Number,
    Newline,
    /// `#` or `//`, with the line's ending.
    LineComment,
    BlockComment,
    OpenBrace,
    CloseBrace,
    OpenBracket,
    CloseBracket,
    OpenParen,
    CloseParen,
    OpenQuote,
    CloseQuote,
    /// `<<EOT`, with the line's ending.
    OpenHeredoc,
    /// The closing marker with its indentation, without the line's ending.
    CloseHeredoc,
    /// Literal text in a template, at most one line of it, with escapes as written.
    Text,
    /// `${` or `${~`
    Interpolation,
    /// `%{` or `%{~`
    Directive,
    /// The `}` or `~}` that ends an interpolation or a directive.
    SequenceEnd,
    /// A line ending inside quotes. It closes the string, so that one mistake gives one error.
    QuotedNewline,
    Operator(BinaryOp),
    Bang,
    Equals,
    Arrow,
    Question,
    Colon,
    DoubleColon,
    Comma,
    Dot,
    Ellipsis,
    /// A character with no meaning here, a comment that never ends, or with no text, one token too many.
    Invalid,
    End,
}

impl Kind {
    /// 1 for what opens a bracketed part, and -1 for what closes one.
    pub(crate) fn bracket_change(self) -> isize {
        match self {
            Kind::OpenBrace | Kind::OpenBracket | Kind::OpenParen | Kind::Interpolation | Kind::Directive => 1,
            Kind::CloseBrace | Kind::CloseBracket | Kind::CloseParen | Kind::SequenceEnd => -1,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token<'a> {
    pub kind: Kind,
    pub start: usize,
    pub text: &'a str,
}

impl Token<'_> {
    pub(crate) fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub(crate) fn ends_line(&self) -> bool {
        matches!(self.kind, Kind::Newline | Kind::LineComment) && self.text.ends_with('\n')
    }
}

#[derive(Clone, Copy)]
enum Mode<'a> {
    /// Inside `${…}` or `%{…}`, with this many braces of its own open.
    Sequence(usize),
    Quoted,
    Heredoc(&'a str),
    /// A template that is the whole text.
    Bare,
}

pub(crate) struct Lexer<'a> {
    text: &'a str,
    at: usize,
    pub count: usize,
    /// Empty outside templates.
    modes: Vec<Mode<'a>>,
}

impl<'a> Lexer<'a> {
    pub(crate) fn new(text: &'a str) -> Lexer<'a> {
        Lexer { text, at: text.len() - text.trim_prefix('\u{feff}').len(), count: 0, modes: vec![] }
    }

    pub(crate) fn for_template(text: &'a str) -> Lexer<'a> {
        Lexer { modes: vec![Mode::Bare], ..Lexer::new(text) }
    }

    /// After the last token, gives `End` for ever.
    pub(crate) fn next(&mut self) -> Token<'a> {
        let mode = self.modes.last().copied();
        if matches!(mode, None | Some(Mode::Sequence(_))) {
            self.at += self.rest().bytes().take_while(|b| matches!(b, b' ' | b'\t')).count();
        }
        self.count += 1;
        let (kind, length) = match mode {
            _ if self.count == MAX_TOKENS => (Kind::Invalid, 0),
            _ if self.count > MAX_TOKENS => (Kind::End, 0),
            // The parser has refused such nesting by now, and is only looking for more errors.
            _ if self.rest().is_empty() || self.modes.len() > 4 * MAX_DEPTH => (Kind::End, 0),
            None | Some(Mode::Sequence(_)) => self.code(),
            Some(Mode::Quoted) => self.quoted(),
            Some(Mode::Heredoc(marker)) => self.heredoc(marker),
            Some(Mode::Bare) => self.template(false),
        };
        let token = Token { kind, start: self.at, text: &self.rest()[..length] };
        self.at += length;
        token
    }

    pub(crate) fn tokens(mut self) -> impl Iterator<Item = Token<'a>> {
        std::iter::from_fn(move || Some(self.next()).filter(|token| token.kind != Kind::End))
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn code(&mut self) -> (Kind, usize) {
        use BinaryOp::*;
        let rest = self.rest();
        match rest.as_bytes() {
            [b'\n', ..] => (Kind::Newline, 1),
            [b'\r', b'\n', ..] => (Kind::Newline, 2),
            [b'#', ..] | [b'/', b'/', ..] => (Kind::LineComment, rest.find('\n').map_or(rest.len(), |end| end + 1)),
            [b'/', b'*', ..] => {
                rest[2..].find("*/").map_or((Kind::Invalid, rest.len()), |end| (Kind::BlockComment, end + 4))
            }
            [b'0'..=b'9', ..] => (Kind::Number, number_length(rest.as_bytes())),
            [b'"', ..] => {
                self.modes.push(Mode::Quoted);
                (Kind::OpenQuote, 1)
            }
            [b'<', b'<', ..] if let Some((marker, length)) = heredoc_opening(rest) => {
                self.modes.push(Mode::Heredoc(marker));
                (Kind::OpenHeredoc, length)
            }
            [b'{', ..] => {
                if let Some(Mode::Sequence(braces)) = self.modes.last_mut() {
                    *braces += 1;
                }
                (Kind::OpenBrace, 1)
            }
            [b'}', ..] => (self.close_brace(Kind::CloseBrace), 1),
            [b'~', b'}', ..] => (self.close_brace(Kind::Invalid), 2),
            [b'=', b'=', ..] => (Kind::Operator(Equal), 2),
            [b'!', b'=', ..] => (Kind::Operator(NotEqual), 2),
            [b'<', b'=', ..] => (Kind::Operator(LessOrEqual), 2),
            [b'>', b'=', ..] => (Kind::Operator(GreaterOrEqual), 2),
            [b'&', b'&', ..] => (Kind::Operator(And), 2),
            [b'|', b'|', ..] => (Kind::Operator(Or), 2),
            [b'=', b'>', ..] => (Kind::Arrow, 2),
            [b':', b':', ..] => (Kind::DoubleColon, 2),
            [b'.', b'.', b'.', ..] => (Kind::Ellipsis, 3),
            [byte, ..] if let Some(kind) = punctuation(*byte) => (kind, 1),
            _ => match identifier_length(rest) {
                0 => (Kind::Invalid, rest.ceil_char_boundary(1)),
                length => (Kind::Ident, length),
            },
        }
    }

    fn close_brace(&mut self, otherwise: Kind) -> Kind {
        match self.modes.last_mut() {
            Some(Mode::Sequence(0)) => {
                self.modes.pop();
                return Kind::SequenceEnd;
            }
            Some(Mode::Sequence(braces)) => *braces -= 1,
            _ => {}
        }
        otherwise
    }

    fn quoted(&mut self) -> (Kind, usize) {
        let closing = match self.rest().as_bytes() {
            [b'"', ..] => (Kind::CloseQuote, 1),
            // Left in place, to end the line as well.
            [b'\r' | b'\n', ..] => (Kind::QuotedNewline, 0),
            _ => return self.template(true),
        };
        self.modes.pop();
        closing
    }

    fn heredoc(&mut self, marker: &str) -> (Kind, usize) {
        if self.text[..self.at].ends_with('\n')
            && let Some(line) = self.rest().lines().next().filter(|line| line.trim() == marker)
        {
            self.modes.pop();
            return (Kind::CloseHeredoc, line.len());
        }
        self.template(false)
    }

    fn template(&mut self, quoted: bool) -> (Kind, usize) {
        let bytes = self.rest().as_bytes();
        if let [sign @ (b'$' | b'%'), b'{', after @ ..] = bytes {
            self.modes.push(Mode::Sequence(0));
            let kind = if *sign == b'$' { Kind::Interpolation } else { Kind::Directive };
            return (kind, 2 + usize::from(after.first() == Some(&b'~')));
        }
        let mut length = 0;
        loop {
            length += match &bytes[length..] {
                [b'$', b'$', b'{', ..] | [b'%', b'%', b'{', ..] => 3,
                [] | [b'$' | b'%', b'{', ..] => return (Kind::Text, length),
                [b'"' | b'\r' | b'\n', ..] if quoted => return (Kind::Text, length),
                [b'\n', ..] => return (Kind::Text, length + 1),
                [b'\\', b'"' | b'\\', ..] if quoted => 2,
                _ => 1,
            };
        }
    }
}

/// Whether a bracket, an interpolation or a heredoc is still open at the end of `text`, so that more lines may follow.
pub fn is_unfinished(text: &str) -> bool {
    let change = |token: Token| match token.kind {
        Kind::OpenHeredoc => 1,
        Kind::CloseHeredoc => -1,
        kind => kind.bracket_change(),
    };
    Lexer::new(text).tokens().map(change).sum::<isize>() > 0
}

fn punctuation(byte: u8) -> Option<Kind> {
    Some(match byte {
        b'[' => Kind::OpenBracket,
        b']' => Kind::CloseBracket,
        b'(' => Kind::OpenParen,
        b')' => Kind::CloseParen,
        b'=' => Kind::Equals,
        b'!' => Kind::Bang,
        b'?' => Kind::Question,
        b':' => Kind::Colon,
        b',' => Kind::Comma,
        b'.' => Kind::Dot,
        b'<' => Kind::Operator(BinaryOp::Less),
        b'>' => Kind::Operator(BinaryOp::Greater),
        b'+' => Kind::Operator(BinaryOp::Add),
        b'-' => Kind::Operator(BinaryOp::Subtract),
        b'*' => Kind::Operator(BinaryOp::Multiply),
        b'/' => Kind::Operator(BinaryOp::Divide),
        b'%' => Kind::Operator(BinaryOp::Modulo),
        _ => return None,
    })
}

fn identifier_length(text: &str) -> usize {
    if !text.starts_with(starts_identifier) {
        return 0;
    }
    text.find(|c| !continues_identifier(c)).unwrap_or(text.len())
}

/// Takes in malformed numbers such as `1.2.3` whole, so that the parser can name them.
fn number_length(bytes: &[u8]) -> usize {
    let (mut at, mut length) = (0, 0);
    loop {
        at += match &bytes[at..] {
            [b'0'..=b'9' | b'.', ..] => 1,
            [b'e' | b'E', b'0'..=b'9', ..] => 2,
            [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 3,
            _ => return length,
        };
        if bytes[at - 1] != b'.' {
            length = at;
        }
    }
}

/// The marker of the heredoc that `text` opens, and the length of the opening line.
fn heredoc_opening(text: &str) -> Option<(&str, usize)> {
    let name = text[2..].trim_prefix('-');
    let (marker, after) = name.split_at(identifier_length(name));
    // Trailing spaces are an error, but the parser can say so only if it sees a heredoc.
    let after = after.trim_start_matches([' ', '\t']);
    let body = after.strip_prefix('\n').or_else(|| after.strip_prefix("\r\n"))?;
    (!marker.is_empty()).then_some((marker, text.len() - body.len()))
}
