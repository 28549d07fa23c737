use terrane_syntax::{SourceFile, is_unfinished, parse_template};

use crate::{parse, tree};

fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let (body, errors) = parse("main.tf", &format!("x = {text}\n"));
        assert_eq!(errors, [""; 0], "{text}");
        assert_eq!(tree(&body.content(&|_| None).attributes[0].expr), *expected, "{text}");
    }
}

#[test]
fn operators_bind_by_precedence_then_from_the_left() {
    check(&[
        ("1 + 2 * 3 - 4", "(Subtract (Add 1 (Multiply 2 3)) 4)"),
        ("a || b && c == d < e", "(Or a (And b (Equal c (Less d e))))"),
        ("-a.b + !c[0]", "(Add (Negate a.b) (Not c[0]))"),
        ("a ? b : c ? d : e", "(Conditional a b (Conditional c d e))"),
        ("(\n a # why\n % 2\n)", "(Parens (Modulo a 2))"),
        ("a-b - c", "(Subtract a-b c)"),
    ]);
}

#[test]
fn numbers_keep_their_digits() {
    check(&[("007", "7"), ("1.50", "#1.50"), ("1e+3", "#1e+3"), ("9223372036854775808", "#9223372036854775808")]);
}

#[test]
fn static_steps_join_the_traversal() {
    check(&[
        (r#"a.b[0]["k"].0.c"#, r#"a.b[0]["k"][0].c"#),
        ("a[i].b[0]", "(Index (.b (Index a i)) 0)"),
        ("f().a", "(.a (f))"),
        ("a[*].b[0].c", "(Splat a (.c (Index (.b *) 0)))"),
        ("a.*.b[0].c", "(.c (Index (Splat a (.b *)) 0))"),
        ("a[*].b[*].c", "(Splat a (Splat (.b *) (.c *)))"),
    ]);
}

#[test]
fn collections_and_calls() {
    check(&[
        ("[\n1,\n2,\n]", "(Tuple 1 2)"),
        ("{ a = 1, (b) = 2\n \"c\": 3\n null = d.e, }", r#"(Object :a 1 (Parens b) 2 "c" 3 :null d.e)"#),
        ("[for k, v in m : v if k]", "(For:k,v m v k)"),
        ("{\n for v in m :\n v.k => v...\n}", "(For:v... m v.k v)"),
        ("provider::aws::f(1, rest...)", "(provider::aws::f... 1 rest)"),
        ("f(1...)", "(f... 1)"),
    ]);
}

#[test]
fn quoted_templates() {
    check(&[
        (r#""a\n\"\\\u00e9\U0001F600""#, r#""a\n\"\\é😀""#),
        (r#""$${a} %%{b} $ % $$ $$${c}""#, r#""${a} %{b} $ % $$ $${c}""#),
        (r#""${a}""#, "(TemplateWrap a)"),
        (r#"" ${~ a ~} b""#, r#"(Template "" a "b")"#),
        (r#""${{ a = "}" }.a}!""#, r#"(Template (.a (Object :a "}")) "!")"#),
        (r#""%{ if a }x%{ else }${b}%{ endif }""#, r#"(Template (Conditional a "x" (Template b)))"#),
        (r#""%{ for v in l }${v},%{ endfor }""#, r#"(Template (TemplateJoin (For:v l (Template v ","))))"#),
    ]);
}

#[test]
fn heredocs() {
    check(&[
        ("<<EOT\n  a\\n\"\n EOT x\n  EOT", r#""  a\\n\"\n EOT x\n""#),
        ("<<EOT\nEOT", r#""""#),
        ("<<EOT\r\na\r\nEOT\r", r#""a\r\n""#),
        ("<<-EOT\n    a\n\n \n      b\n  EOT", r#""a\n\n \n  b\n""#),
        ("<<-EOT\n  a\n${b}\nEOT", r#"(Template "  a\n" b "\n")"#),
        ("<<-EOT\n  ${a}\n    b\nEOT", r#"(Template "" a "\n  b\n")"#),
        // A strip marker reaches to the end of its line, and no further.
        ("<<EOT\n${a ~} \n  b\nEOT", r#"(Template a "  b\n")"#),
        ("<<EOT\na\n  ${~ b}\nEOT", r#"(Template "a\n" b "\n")"#),
    ]);
}

#[test]
fn a_template_file_has_no_backslash_escapes() {
    let template = parse_template(&SourceFile::detached("\"a\\n\" ${b}\n")).unwrap();
    assert_eq!(tree(&template), r#"(Template "\"a\\n\" " b "\n")"#);
}

#[test]
fn open_brackets_and_heredocs_want_more_lines() {
    for (text, unfinished) in [("f(1,", true), ("\"${a", true), ("<<A\nx\n", true), ("\"(\"", false), ("a)", false)] {
        assert_eq!(is_unfinished(text), unfinished, "{text}");
    }
}
