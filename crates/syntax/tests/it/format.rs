use terrane_syntax::{Sources, format};

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let formatted = format("main.tf", text.as_bytes(), &Sources::new()).unwrap();
        assert_eq!(String::from_utf8(formatted).unwrap(), *expected);
    }
}

#[test]
fn spaces_between_tokens() {
    check(&[
        ("a=[ 1,-2 ,b . c [0],f ( x ... ) ]", "a = [1, -2, b.c[0], f(x...)]"),
        ("a={for k,v in[1]:k=>-v if!b}", "a = { for k, v in [1] : k => - v if !b }"),
        ("a=b?{}:c - 1", "a = b ? {} : c - 1"),
        ("a=\"${ b } %{ if c ~} ${ {d=1} }%{ endif }\"", "a = \"${b} %{if c~} ${ { d = 1 } }%{endif}\""),
        ("a=provider :: p :: f ()", "a = provider::p::f()"),
    ]);
}

#[test]
fn indentation_and_alignment() {
    check(&[
        ("b {\n\ta=f({\nc=1\n},[\n2\n])\n   \n}\n", "b {\n  a = f({\n    c = 1\n    }, [\n    2\n  ])\n\n}\n"),
        ("a=1 # x\néé=22 // y\n\nccc=3\nd={\n}\n", "a  = 1  # x\néé = 22 // y\n\nccc = 3\nd = {\n}\n"),
        ("a=<<-E\n   ${ b }\n   E\nccc=1\n", "a   = <<-E\n   ${b}\n   E\nccc = 1\n"),
        ("\u{feff}b {\r\na=1\r\n}\r\n", "b {\r\n  a = 1\r\n}\r\n"),
    ]);
}

#[test]
fn outdated_spellings() {
    check(&[
        ("a = \"${b}\"\nc = [\"${d}\"]\ne = \"${f}${g}\"\n", "a = b\nc = [\"${d}\"]\ne = \"${f}${g}\"\n"),
        ("a = \"${\nb ?\nc : d\n}\"\n", "a = (b ?\nc : d)\n"),
        ("variable a {\ntype = \"list\"\n}\n", "variable \"a\" {\n  type = list(string)\n}\n"),
        ("variable a { type = map }\nb { type = map }\n", "variable \"a\" { type = map(any) }\nb { type = map }\n"),
    ]);
}

#[test]
fn comments_in_another_encoding_survive() {
    assert_eq!(
        format("main.tf", b"a=1 # \xe9 \xef\xbf\xbd \xfc\n", &Sources::new()).unwrap(),
        b"a = 1 # \xe9 \xef\xbf\xbd \xfc\n"
    );
}
