use terrane_lang::References;

use crate::scope::body;

#[test]
fn bound_names_are_left_out() {
    let cases = [
        ("a = x.y[0][z.k].w", "x.y[0] z.k"),
        ("a = [for k, v in v.list : k + v + w if v.ok]", "v.list w"),
        ("a = { key = 1, (name) = convert(x, list(string)) }", "name x"),
        ("a = provider::p::west::f(x)", "x provider::p::west::f"),
        ("dynamic \"b\" {\nfor_each = b.all\nlabels = [b.key]\ncontent { v = b.value + x }\n}", "b.all x"),
        ("dynamic \"b\" {\nfor_each = x\niterator = it\ncontent { v = it.value + b.y }\n}", "x b.y"),
        (r#"{"//": "${no}", "a": {"${k}": ["${x}"]}}"#, "k x"),
        (r#"{"b": [{"dynamic": {"c": {"for_each": "${x}", "content": {"v": "${c.value}${y}"}}}}]}"#, "x y"),
        (r#"{"tags": {"dynamic": {"c": {"v": "${c.value}"}}}}"#, "c.value"),
        (r#"{"dynamic": "${x}"}"#, "x"),
    ];
    for (source, wanted) in cases {
        let found = References::of_body(&body(source));
        let names =
            found.traversals.iter().map(ToString::to_string).chain(found.functions.iter().map(ToString::to_string));
        assert_eq!(names.collect::<Vec<_>>().join(" "), wanted, "{source}");
    }
}

#[test]
fn dynamic_content_is_told_apart() {
    let native = "dynamic \"b\" {\nfor_each = x\ncontent { v = y }\n}";
    for source in [native, r#"{"dynamic": {"b": {"for_each": "${x}", "content": {"v": "${y}"}}}}"#] {
        let found = References::of_body(&body(source));
        let inside: Vec<bool> = found.traversals.iter().map(|it| found.in_dynamic_content(it.span)).collect();
        assert_eq!(inside, [false, true], "{source}");
    }
}
