//! Simplifies a message to words, so that one phrase fits prose and error codes alike, and no name can pass for one.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Failure;

/// Longer messages are dumps of a request or a page. Their cause is at one end.
const MAX_LENGTH: usize = 16 << 10;

pub const THIS: &str = "<self>";
pub const OTHER: &str = "<name>";
pub const URL: &str = "<url>";
/// Stands between clauses in [`Wording::tokens`].
pub const BREAK: &str = ";";

pub struct Wording {
    /// The summary and the detail as they came.
    pub text: String,
    pub tokens: Vec<String>,
    /// The tokens without breaks, joined by spaces.
    pub words: String,
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is a tested constant")
}

/// What a provider adds to every error, whatever its cause.
static BOILERPLATE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?m)^\s*(Suggestion|Documentation|API Reference|Provider version|Service):.*$",
        r"|exceeded maximum number of attempts, [0-9]+",
        r"|com(\.[a-z]+)+\.errors\.",
    ))
});
static HTML_TAG: LazyLock<Regex> = LazyLock::new(|| regex(r"</?(span|div|h[1-6]|p|a|b|title|center|small)( [^<>]*)?>"));
/// A URL, or a path after a word that shows it to be a request's.
static ADDRESS: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?<before>(?-u:\b)(?:GET|PUT|POST|PATCH|DELETE|HEAD|Get|Put|Post|Patch|Delete",
        r#"|URL|URI|url|uri|request to|endpoint):? ["'\[]?)/[^\s"'<>\]]*[^\s"'<>\]:,.]"#,
        r#"|[a-z]+://[^\s"'<>]*[^\s"'<>:,.)\]]"#,
    ))
});
static LOGIN: LazyLock<Regex> =
    LazyLock::new(|| regex(r"(?i)(/(oauth2?|openid-connect)(/v[0-9.]+)?/token|/login)(\?|/?$)"));
/// A marker, a word or identifier with any quotes around it, or a break.
static PIECE: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"[\x01-\x03]",
        r#"|(?<open>["'`(])?(?<word>/?[\p{L}0-9](?:[\p{L}0-9_@/.|-]|:[0-9a-z:/])*)(?<close>["'`)])?"#,
        r"|[:;,.!?\n{}\[\]*]",
    ))
});
/// A field as Go prints it, "Code:taken", which would otherwise pass for one identifier.
static FIELD: LazyLock<Regex> = LazyLock::new(|| regex(r"([ {][A-Z][a-z]+:)([a-z0-9])"));
static CAMEL_HUMP: LazyLock<Regex> = LazyLock::new(|| regex("([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})"));
/// Ordinary words that are written with a hyphen or a slash.
static COMPOUND: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"(?i)^(in-(use|progress)|rate-limit(ed|ing|-exceeded)?|not-(found|empty|ready)|timed?-out|too-many-requests",
        r"|already-exists|shutting-down|backing-up|soft-deleted|long-running|(non|re)-[a-z]+|[a-z]+-failed",
        r"|[a-z]+ing/[a-z]+ing|[45][0-9]{2}-[a-z]+|(127\.0\.0\.1|localhost):80)$",
    ))
});

/// After these, a quoted word is a code or a state and not a name.
const BEFORE_CODE: &str = "\
    code type error errors status state reason message msg target become request is title kind subcode";
const BEFORE_STATUS: &str = "\
    status code error err http response returned got received with responded failed <url> <login>";
const AFTER_STATUS: &str = "\
    bad unauthorized forbidden not conflict too internal service gateway precondition locked gone unprocessable \
    method request server client error";

pub fn is_among(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

impl Wording {
    pub fn of(failure: &Failure) -> Self {
        let mut text = format!("{}\n{}", failure.summary, failure.detail).trim_end().to_owned();
        if text.len() > MAX_LENGTH {
            text.replace_range(
                text.floor_char_boundary(MAX_LENGTH / 2)..text.floor_char_boundary(text.len() - MAX_LENGTH / 2),
                "\n",
            );
        }
        let mut tokens = tokenize(&marked(&text, failure), failure);
        mark_statuses(&mut tokens);
        let words: Vec<&str> = tokens.iter().map(String::as_str).filter(|token| *token != BREAK).collect();
        Self { words: words.join(" "), text, tokens }
    }
}

/// Replaces addresses, and this object's id and name, with control characters that the tokenizer knows.
fn marked(text: &str, failure: &Failure) -> String {
    let text = text
        .replace(['\x01', '\x02', '\x03'], " ")
        .replace("\\n", "\n")
        .replace('\\', "")
        .replace('’', "'")
        .replace("n`t", "n't");
    let text = BOILERPLATE.replace_all(&text, "");
    let text = HTML_TAG.replace_all(&text, "\n");
    let text = ADDRESS.replace_all(&text, |found: &Captures| {
        let before = found.name("before").map_or("", |before| before.as_str());
        match &found[0] {
            address if failure.id == Some(address) => "\x01".to_owned(),
            address if LOGIN.is_match(address) => format!("{before}\x03"),
            _ => format!("{before}\x02"),
        }
    });
    let own = [failure.id, failure.name].into_iter().flatten().filter(|own| !own.trim().is_empty());
    let text = own.fold(text.into_owned(), |text, own| replace_whole(&text, own));
    let text = FIELD.replace_all(&text, "$1 $2").into_owned();
    [
        ("i/o", "io"),
        ("(s)", "s"),
        ("can't", "can not"),
        ("Can't", "can not"),
        ("cannot", "can not"),
        ("Cannot", "can not"),
        ("n't", " not"),
    ]
    .iter()
    .fold(text, |text, (short, long)| text.replace(short, long))
}

/// Replaces `own` wherever it is not part of a longer identifier.
fn replace_whole(text: &str, own: &str) -> String {
    let continues = |mut rest: Box<dyn Iterator<Item = char> + '_>| match rest.next() {
        Some('.' | ':' | '|' | '@') => rest.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(|next| next.is_alphanumeric() || "-_/".contains(next)),
    };
    let (mut result, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(own) {
        let end = start + own.len();
        if !continues(Box::new(text[..start].chars().rev())) && !continues(Box::new(text[end..].chars())) {
            result += &text[copied..start];
            result.push('\x01');
            copied = end;
        }
    }
    result + &text[copied..]
}

fn tokenize(text: &str, failure: &Failure) -> Vec<String> {
    let mut tokens: Vec<String> = Vec::new();
    for piece in PIECE.captures_iter(text) {
        let Some(whole) = piece.name("word").map(|word| word.as_str()) else {
            let markers = [("\x01", THIS), ("\x02", URL), ("\x03", "<login>")];
            tokens.push(markers.iter().find(|(mark, _)| *mark == &piece[0]).map_or(BREAK, |(_, token)| token).into());
            continue;
        };
        let word = whole.trim_end_matches(['.', '-', '|', ':']);
        let previous = tokens.iter().rfind(|token| *token != BREAK).map_or("", String::as_str);
        let is_json_key = text[piece.get_match().end()..].trim_start().starts_with(':') && piece[0].ends_with('"');
        let is_quoted = piece.name("open").is_some() && piece.name("close").is_some() && !is_json_key;
        if is_identifier(word, is_quoted && !is_among(previous, BEFORE_CODE)) {
            tokens.push(if names_this(word, failure) { THIS } else { OTHER }.into());
        } else if word.len() > 2 && word.contains(|c: char| c.is_ascii_digit()) && names_this(word, failure) {
            tokens.push(THIS.into());
        } else {
            let spaced = CAMEL_HUMP.replace_all(word, "$1$3 $2$4").to_lowercase();
            tokens
                .extend(spaced.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty()).map(String::from));
        }
        if word.len() < whole.len() {
            tokens.push(BREAK.into());
        }
    }
    tokens
}

fn is_identifier(word: &str, is_quoted: bool) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_code = word.contains("Not") || word.contains("NOT_") || word.ends_with("Exception");
    let is_host_or_file = word.contains('.') && !word.contains(char::is_uppercase);
    match () {
        _ if COMPOUND.is_match(word) => false,
        _ if digits == word.len() => false,
        _ => word.contains(['-', '/', '@', '|', ':']) || is_host_or_file || digits > 4 || (is_quoted && !is_code),
    }
}

/// Whether an identifier is another spelling of this object's id: a longer path to it, or the end of its path.
fn names_this(identifier: &str, failure: &Failure) -> bool {
    let segments = |path: &str| -> Vec<String> {
        path.split(['/', ':', '|']).filter(|part| !part.is_empty()).map(str::to_lowercase).collect()
    };
    let (found, id) = (segments(identifier), segments(failure.id.unwrap_or_default()));
    let within = |some: &[String], all: &[String]| some.iter().all(|segment| all.contains(segment));
    let is_request_path = identifier.starts_with('/');
    let ends_in_name = found.last().zip(failure.name).is_some_and(|(last, name)| last.eq_ignore_ascii_case(name));
    (found.last() == id.last() && (within(&found, &id) || (within(&id, &found) && !is_request_path)))
        || (ends_in_name && id.len() <= 1 && !is_request_path)
}

fn mark_statuses(tokens: &mut [String]) {
    let words: Vec<usize> = (0..tokens.len()).filter(|position| tokens[*position] != BREAK).collect();
    for (number, &position) in words.iter().enumerate() {
        if !matches!(tokens[position].as_bytes(), [b'4' | b'5', b'0'..=b'9', b'0'..=b'9']) {
            continue;
        }
        let follows_cue = number.checked_sub(1).is_none_or(|before| is_among(&tokens[words[before]], BEFORE_STATUS));
        let stands_alone =
            position > 0 && tokens[position - 1] == BREAK && number > 0 && tokens[words[number - 1]].starts_with('<');
        let has_reason = words.get(number + 1).is_some_and(|after| is_among(&tokens[*after], AFTER_STATUS));
        if follows_cue || stands_alone || has_reason {
            tokens[position] = format!("<{}>", tokens[position]);
        }
    }
}
