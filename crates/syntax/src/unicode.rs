//! Classes of characters in Unicode 15, which the peers follow. Rust's own tables change with the compiler, and a
//! result that changed with them could replace users' resources.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// Whether Unicode 15 gives the character a meaning.
pub fn is_assigned(c: char) -> bool {
    static ASSIGNED: LazyLock<ClassUnicode> = LazyLock::new(|| class(r"\p{Age=15.0}"));
    holds(&ASSIGNED, c)
}

/// Whether the peers write a character as itself: a letter, mark, number, punctuation, symbol, or the ASCII space.
pub fn is_printable(c: char) -> bool {
    static VISIBLE: LazyLock<ClassUnicode> = LazyLock::new(|| class(r"[\pL\pM\pN\pP\pS]"));
    if c.is_ascii() { !c.is_ascii_control() } else { holds(&VISIBLE, c) && is_assigned(c) }
}

fn class(pattern: &str) -> ClassUnicode {
    match regex_syntax::parse(pattern).map(|parsed| parsed.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(class))) => class,
        _ => unreachable!("{pattern} is a class"),
    }
}

fn holds(class: &ClassUnicode, c: char) -> bool {
    let ranges = class.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn marks_are_printable_and_later_characters_are_not() {
        let printable = |text: &str| text.chars().filter(|&c| is_printable(c)).collect::<String>();
        let shown = " ~¡\u{301}\u{3164}\u{fe0f}\u{1f6dc}\u{323af}";
        assert_eq!(printable(shown), shown);
        assert_eq!(printable("\x7f\u{a0}\u{ad}\u{200d}\u{e000}\u{10ffff}"), "");
        assert_eq!(printable("\u{2ffc}\u{a7cb}\u{1fae9}"), "");
    }
}
