use terrane_syntax::{Body, SourceFile, parse_json};

use crate::{parse, tree};

/// The members of a body in which `b` is a block with one label, and `c` one with none.
fn outline(body: &Body) -> String {
    let content = body.content(&|name| ["c", "b"].iter().position(|block| *block == name));
    let attributes = content.attributes.iter().map(|it| format!("{}={}", it.name, tree(&it.expr)));
    let blocks = content.blocks.iter().map(|block| {
        let labels: String = block.labels.iter().map(|label| format!(":{}", label.text)).collect();
        format!("{}{labels}{{{}}}", block.name, outline(&block.body))
    });
    attributes
        .chain(blocks)
        .chain(content.errors.iter().map(|it| format!("<{}>", it.summary)))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn the_reader_says_which_properties_are_blocks() {
    let cases = [
        (r#"{"//": "note", "a": {"//": -1.0}}"#, r#"a=(Object "//" #-1.0)"#),
        (r#"{"b": {"x": {"a": 1}, "y": [{}, {"c": {}}]}}"#, "b:x{a=1} b:y{} b:y{c{}}"),
        (r#"[{"c": {}, "c": null}, {"b": [{"x": {}}]}]"#, "c{} b:x{}"),
        (r#"{"a": "${x}", "d": "\u00e9 $${x}", "e": "${"}"#, r#"a=(TemplateWrap x) d="é ${x}" e=<Missing expression>"#),
        (r#"{"a": 1, "a": 2}"#, "a=1 <Duplicate argument>"),
        (r#"{"c": 1, "b": {}}"#, "<Incorrect JSON value type> <Missing block label>"),
    ];
    for (text, expected) in cases {
        assert_eq!(outline(&parse("main.tf.json", text).0), expected, "{text}");
    }
}

#[test]
fn malformed_json_is_refused() {
    let cases = [
        ("", "1:1 Missing value"),
        ("1", "1:1 Root value must be object"),
        (r#"{"a": 1,}"#, "1:9 Trailing comma in object"),
        (r#"{"a": 01}"#, "1:7 Invalid start of value"),
        (r#"{"a": [1 2]}"#, "1:10 Missing separator comma"),
        (r#"{a: 1}"#, "1:2 Invalid object property name"),
        (r#"{"a": "\x"}"#, "1:7 Invalid JSON string"),
        ("{} {}", "1:4 Extraneous data after value"),
    ];
    for (text, expected) in cases {
        assert_eq!(parse("main.tf.json", text).1, [expected], "{text}");
    }
}

#[test]
fn a_string_can_be_read_as_native_syntax_or_as_plain_text() {
    let read = |text| parse_json(&SourceFile::detached(text)).unwrap();
    assert_eq!(tree(&read(r#""list(string)""#).as_native()), "(list string)");
    assert_eq!(read(r#""a.b[\"k\"]""#).as_traversal().unwrap().to_string(), r#"a.b["k"]"#);
    assert_eq!(tree(&read(r#"["${a}"]"#).without_json_templates()), r#"(Tuple "${a}")"#);
}

#[test]
fn an_override_replaces_attributes_and_whole_block_types() {
    let base = parse("main.tf", "a = 1\nd = 1\nc {}\nb x {}\ndynamic b {}\n").0;
    let over = parse("override.tf.json", r#"{"a": 2, "b": {"y": {}}}"#).0;
    assert_eq!(outline(&base.overridden_by(&over)), "d=1 a=2 c{} b:y{}");
}
