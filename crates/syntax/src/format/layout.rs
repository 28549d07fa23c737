//! Sets the spaces between tokens: indentation, gaps, and the alignment of `=` signs and trailing comments.
//!
//! The rules look only at neighbouring tokens, never at the tree. That is how the peers' output comes about, oddities
//! included, such as the space in `k => - 1` and the indentation of a line that both closes and opens brackets.

use unicode_segmentation::UnicodeSegmentation;

use crate::BinaryOp;
use crate::lexer::{Kind, Lexer, Token};

/// A heredoc, however long, lies within one of these.
struct Line<'a, 't> {
    tokens: &'t [Token<'a>],
    /// The spaces before each token.
    gaps: &'t mut [usize],
    /// The position of an `=` whose value ends on this line.
    equals: Option<usize>,
    /// The position of a comment that follows other tokens.
    comment: Option<usize>,
}

pub(super) fn apply(text: &str) -> String {
    let tokens: Vec<Token> = Lexer::new(text).tokens().collect();
    let mut gaps = vec![0; tokens.len()];
    let mut unassigned = &mut gaps[..];
    let mut lines: Vec<Line> = tokens
        .split_inclusive(Token::ends_line)
        .map(|tokens| Line::new(tokens, unassigned.split_off_mut(..tokens.len()).unwrap_or_default()))
        .collect();
    indent(&mut lines);
    align(&mut lines, |line| line.equals);
    align(&mut lines, |line| line.comment);

    let mut out = String::with_capacity(text.len() + text.len() / 8);
    for (token, gap) in tokens.iter().zip(gaps) {
        out.extend(std::iter::repeat_n(' ', gap));
        out.push_str(token.text);
    }
    let trailing = text[tokens.last().map_or(0, Token::end)..].bytes().filter(u8::is_ascii).count();
    out + &" ".repeat(trailing)
}

fn net_brackets<'a>(tokens: impl IntoIterator<Item = &'a Token<'a>>) -> isize {
    tokens.into_iter().map(|token| token.kind.bracket_change()).sum()
}

impl<'a, 't> Line<'a, 't> {
    fn new(tokens: &'t [Token<'a>], gaps: &'t mut [usize]) -> Line<'a, 't> {
        let last = tokens.len() - 1;
        let comment = (last > 0 && matches!(tokens[last].kind, Kind::LineComment | Kind::BlockComment)).then_some(last);
        let equals = (1..tokens.len())
            .find(|&at| tokens[at].kind == Kind::Equals)
            .filter(|&at| net_brackets(&tokens[at..]) == 0);
        for at in 1..tokens.len() {
            let before = at.checked_sub(2).map(|before| tokens[before].kind);
            gaps[at] = usize::from(is_spaced(before, tokens[at - 1], tokens[at].kind));
        }
        Line { tokens, gaps, equals, comment }
    }

    /// The width of what comes before a token.
    fn width(&self, end: usize) -> usize {
        let columns = |text: &str| {
            if text.is_ascii() && !text.contains('\r') { text.len() } else { text.graphemes(true).count() }
        };
        self.tokens[..end].iter().map(|token| columns(token.text)).chain(self.gaps[..end].iter().copied()).sum()
    }
}

/// A line that opens brackets, however many, indents what follows by one step until all of them have closed.
fn indent(lines: &mut [Line]) {
    let mut steps: Vec<isize> = vec![];
    for line in lines.iter_mut().filter(|line| line.tokens[0].kind != Kind::Newline) {
        let before_value = &line.tokens[..line.equals.unwrap_or(line.tokens.len())];
        let mut change = net_brackets(before_value.iter().take_while(|token| token.kind != Kind::OpenHeredoc));
        while change < 0
            && let Some(open) = steps.pop()
        {
            let still_open = open + change;
            change = still_open.min(0);
            steps.extend(Some(still_open).filter(|open| *open > 0));
        }
        line.gaps[0] = 2 * steps.len();
        steps.extend(Some(change).filter(|opened| *opened > 0));
    }
}

/// Puts one token of each line in the same column as those of the adjacent lines that also have one.
fn align(lines: &mut [Line], position: impl Fn(&Line) -> Option<usize>) {
    for run in lines.split_mut(|line| position(line).is_none()) {
        let widest = run.iter().filter_map(|line| Some(line.width(position(line)?))).max().unwrap_or(0);
        for line in run {
            if let Some(at) = position(line) {
                line.gaps[at] = widest - line.width(at) + 1;
            }
        }
    }
}

/// Whether a space goes between `left` and `right`. `before` is the token ahead of `left` on its line.
fn is_spaced(before: Option<Kind>, left: Token, right: Kind) -> bool {
    use Kind::*;
    match (left.kind, right) {
        (_, Newline | Dot | Comma | Ellipsis) | (Dot, _) => false,
        (Ident, OpenParen | DoubleColon) | (DoubleColon, Ident) => false,
        (Comma, _) => true,
        (Text | OpenQuote | OpenHeredoc, _) | (_, Text | CloseQuote | CloseHeredoc) => false,
        // `for x in [1]` is not an index into something called `in`.
        (Ident, _) if left.text == "in" && before == Some(Ident) => true,
        (Ident | Number | CloseBrace | CloseBracket | CloseParen | SequenceEnd, OpenBracket) | (Bang, _) => false,
        (Operator(BinaryOp::Subtract), _) => !matches!(
            before,
            None | Some(OpenParen | OpenBrace | OpenBracket | Equals | Colon | Comma | Question | Operator(_) | Bang)
        ),
        (OpenBrace, CloseBrace) | (SequenceEnd, Interpolation | Directive) => false,
        (OpenBrace, _) | (_, CloseBrace) | (Interpolation | Directive, OpenBrace) | (CloseBrace, SequenceEnd) => true,
        (left, right) => left.bracket_change() <= 0 && right.bracket_change() >= 0,
    }
}
