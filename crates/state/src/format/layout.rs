//! The space between the tokens of valid JSON.

/// Calls `visit` with each string, whole, and each other byte that is not space.
fn tokens<'a>(json: &'a str, mut visit: impl FnMut(&'a [u8])) {
    let bytes = json.as_bytes();
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        let start = at;
        at += 1;
        if first == b'"' {
            while let Some(&next) = bytes.get(at) {
                at += if next == b'\\' { 2 } else { 1 };
                if next == b'"' {
                    break;
                }
            }
        } else if first.is_ascii_whitespace() {
            continue;
        }
        visit(&bytes[start..at.min(bytes.len())]);
    }
}

pub fn compact(json: &str) -> Box<str> {
    let mut out = Vec::with_capacity(json.len());
    tokens(json, |token| out.extend_from_slice(token));
    String::from_utf8(out).expect("only ASCII space was removed").into()
}

/// As Go's `json.Indent` with two spaces, which keeps `[]` and `{}` on one line.
pub fn indent(json: &str) -> Vec<u8> {
    fn new_line(out: &mut Vec<u8>, depth: usize) {
        out.push(b'\n');
        out.resize(out.len() + 2 * depth, b' ');
    }
    let mut out = Vec::with_capacity(json.len() * 2);
    let (mut depth, mut just_opened) = (0_usize, false);
    tokens(json, |token| {
        let closes = matches!(token, b"}" | b"]");
        depth = depth.saturating_sub(closes.into());
        if just_opened != closes {
            new_line(&mut out, depth);
        }
        out.extend_from_slice(token);
        just_opened = matches!(token, b"{" | b"[");
        depth += usize::from(just_opened);
        match token {
            b"," => new_line(&mut out, depth),
            b":" => out.push(b' '),
            _ => {}
        }
    });
    out
}
