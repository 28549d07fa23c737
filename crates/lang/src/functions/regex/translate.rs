//! Rewrites a pattern in RE2's syntax, which the peers use, for the `regex` crate.
//!
//! In RE2 `\d`, `\w`, `\s` and `\b` are ASCII, stray braces and brackets are literal, and classes have no set
//! operations. What only the crate would accept is refused, so that a configuration works on every engine.

use std::fmt::Write;

type Result<T> = std::result::Result<T, &'static str>;

const MAX_REPEAT: usize = 1000;

/// The pattern with its groups unnamed, and the name that each had.
pub(super) fn from_re2(pattern: &str) -> Result<(String, Vec<Option<String>>)> {
    let mut translator = Translator { rest: pattern, out: String::new(), groups: Vec::new() };
    translator.run()?;
    Ok((translator.out, translator.groups))
}

struct Translator<'a> {
    rest: &'a str,
    out: String,
    groups: Vec<Option<String>>,
}

/// What an escape or a member of a class stands for.
enum Item {
    Char(char),
    /// In the crate's syntax, valid both inside brackets and outside.
    Class(String),
}

impl Translator<'_> {
    fn next(&mut self) -> Option<char> {
        let c = self.rest.chars().next()?;
        self.rest = &self.rest[c.len_utf8()..];
        Some(c)
    }

    fn eat(&mut self, text: &str) -> bool {
        self.rest.strip_prefix(text).map(|rest| self.rest = rest).is_some()
    }

    /// The text before `end`, which is skipped too.
    fn until(&mut self, end: &str) -> Option<String> {
        let (text, rest) = self.rest.split_once(end)?;
        self.rest = rest;
        Some(text.to_owned())
    }

    fn emit(&mut self, item: Item) {
        match item {
            Item::Char(c) if c.is_ascii_punctuation() => _ = write!(self.out, "\\x{:02x}", c as u32),
            Item::Char(c) => self.out.push(c),
            Item::Class(class) => self.out.push_str(&class),
        }
    }

    fn run(&mut self) -> Result<()> {
        let mut after_repeat = false;
        loop {
            let repeat = self.repeat()?;
            if repeat && after_repeat {
                return Err("one repetition follows another");
            }
            after_repeat = repeat;
            if repeat {
                continue;
            }
            match self.next() {
                None => return Ok(()),
                Some('(') => self.group()?,
                Some('[') => self.class()?,
                Some('\\') => self.outer_escape()?,
                Some(c @ (')' | '|' | '^' | '$' | '.')) => self.out.push(c),
                Some(c) => self.emit(Item::Char(c)),
            }
        }
    }

    /// Copies a repetition operator, if one comes next.
    fn repeat(&mut self) -> Result<bool> {
        let length = if self.rest.starts_with(['*', '+', '?']) { Some(1) } else { counted_repeat(self.rest)? };
        let Some(length) = length else { return Ok(false) };
        let (operator, rest) = self.rest.split_at(length + usize::from(self.rest[length..].starts_with('?')));
        self.out.push_str(operator);
        self.rest = rest;
        Ok(true)
    }

    fn group(&mut self) -> Result<()> {
        if ["?=", "?!", "?<=", "?<!"].iter().any(|start| self.rest.starts_with(start)) {
            return Err("look-ahead and look-behind are not supported");
        }
        self.out.push('(');
        if self.eat("?P<") || self.eat("?<") {
            let is_name =
                |name: &String| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            let name = self.until(">").filter(is_name).ok_or("a group's name may hold only letters, digits and _")?;
            self.groups.push(Some(name));
        } else if self.eat("?") {
            let (flags, rest) = self.rest.split_at(self.rest.find([':', ')']).ok_or("a group is not closed")?);
            let (on, off) = flags.split_once('-').unwrap_or((flags, ""));
            if flags.ends_with('-') || !on.chars().chain(off.chars()).all(|flag| "imsU".contains(flag)) {
                return Err("the flags are i, m, s and U");
            }
            // The crate takes no flag twice, and no empty list of them.
            let off: String = "imsU".chars().filter(|flag| off.contains(*flag)).collect();
            let on: String = "imsU".chars().filter(|flag| on.contains(*flag) && !off.contains(*flag)).collect();
            _ = write!(self.out, "?{on}-x{off}{}", &rest[..1]);
            self.rest = &rest[1..];
        } else {
            self.groups.push(None);
        }
        Ok(())
    }

    fn class(&mut self) -> Result<()> {
        let open = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(open);
        let mut first = true;
        while std::mem::take(&mut first) || !self.eat("]") {
            let low = self.member()?;
            let is_range = matches!(low, Item::Char(_)) && !self.rest.starts_with("-]") && self.eat("-");
            self.emit(low);
            if is_range {
                let high = if self.eat("[") { Item::Char('[') } else { self.member()? };
                let Item::Char(_) = high else { return Err("a range must end in one character") };
                self.out.push('-');
                self.emit(high);
            }
        }
        self.out.push(']');
        Ok(())
    }

    fn member(&mut self) -> Result<Item> {
        const NAMED: &str = "alnum alpha ascii blank cntrl digit graph lower print punct space upper word xdigit";
        if self.rest.starts_with("[:") && self.rest[2..].contains(":]") {
            self.eat("[:");
            let is_known = |name: &String| NAMED.split(' ').any(|known| known == name.trim_prefix('^'));
            let name = self.until(":]").filter(is_known).ok_or("there is no character class of this name")?;
            return Ok(Item::Class(format!("[:{name}:]")));
        }
        match self.next().ok_or("a bracket is not closed")? {
            '\\' => self.escape(),
            c => Ok(Item::Char(c)),
        }
    }

    /// The escapes that only mean something outside a class, then the others.
    fn outer_escape(&mut self) -> Result<()> {
        const ANCHORS: [(&str, &str); 4] = [("A", r"\A"), ("z", r"\z"), ("b", r"(?-u:\b)"), ("B", r"(?-u:\B)")];
        if let Some((_, anchor)) = ANCHORS.iter().find(|(letter, _)| self.eat(letter)) {
            self.out.push_str(anchor);
        } else if self.eat("Q") {
            let literal = self.until(r"\E").unwrap_or_else(|| std::mem::take(&mut self.rest).to_owned());
            literal.chars().for_each(|c| self.emit(Item::Char(c)));
        } else {
            let item = self.escape()?;
            self.emit(item);
        }
        Ok(())
    }

    fn escape(&mut self) -> Result<Item> {
        const INVALID: &str = "it has an escape that RE2 does not know";
        let c = self.next().ok_or("it ends in a backslash")?;
        let class = |members| Item::Class(format!("[{}{members}]", if c.is_uppercase() { "^" } else { "" }));
        let code = |digits: &str, radix| {
            let number = u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'));
            number.and_then(char::from_u32).map(Item::Char).ok_or(INVALID)
        };
        let octal_digits = self.rest.bytes().take(2).take_while(|byte| (b'0'..=b'7').contains(byte)).count();
        match c {
            'd' | 'D' => Ok(class("0-9")),
            'w' | 'W' => Ok(class("0-9A-Za-z_")),
            's' | 'S' => Ok(class("\t\n\x0c\r ")),
            'p' | 'P' => {
                let name =
                    if self.eat("{") { self.until("}") } else { self.next().map(String::from) }.ok_or(INVALID)?;
                let letter = if (c == 'P') == name.starts_with('^') { 'p' } else { 'P' };
                Ok(Item::Class(format!("\\{letter}{{{}}}", name.trim_prefix('^'))))
            }
            'x' if self.eat("{") => code(&self.until("}").ok_or(INVALID)?, 16),
            'x' => code(&String::from_iter([self.next().ok_or(INVALID)?, self.next().ok_or(INVALID)?]), 16),
            '1'..='9' if octal_digits == 0 => Err("back references are not supported"),
            '0'..='7' => {
                let (digits, rest) = self.rest.split_at(octal_digits);
                self.rest = rest;
                code(&format!("{c}{digits}"), 8)
            }
            _ if c.is_ascii() && !c.is_ascii_alphanumeric() => Ok(Item::Char(c)),
            _ => "afnrtv".find(c).map(|at| Item::Char(b"\x07\x0c\n\r\t\x0b"[at].into())).ok_or(INVALID),
        }
    }
}

/// The length of `{n}`, `{n,}` or `{n,m}` at the start of `text`. Any other brace is a literal.
fn counted_repeat(text: &str) -> Result<Option<usize>> {
    let counts = text.strip_prefix('{').and_then(|rest| {
        let (inside, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit() && c != ',')?);
        after.starts_with('}').then_some(inside)
    });
    let Some(inside) = counts else { return Ok(None) };
    let (least, most) = inside.split_once(',').unwrap_or((inside, ""));
    let is_number = |digits: &str| {
        !digits.is_empty()
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && (digits == "0" || !digits.starts_with('0'))
    };
    if !is_number(least) || !most.is_empty() && !is_number(most) {
        return Ok(None);
    }
    if [least, most].iter().any(|digits| !digits.is_empty() && digits.parse().unwrap_or(usize::MAX) > MAX_REPEAT) {
        return Err("a repetition may count to at most 1000");
    }
    Ok(Some(inside.len() + 2))
}
