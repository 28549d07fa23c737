use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Path, Type, Value, json};

use super::*;

fn schema() -> Block {
    let inner = Block::new()
        .attribute("a", Attribute::optional(Type::String))
        .attribute("c", Attribute::optional_computed(Type::String));
    let tags = Attribute::optional(Type::map(Type::String));
    Block::new()
        .attribute("id", Attribute::computed(Type::String))
        .attribute("name", Attribute::optional(Type::String))
        .attribute("tags", tags.clone())
        .attribute("secret", tags.sensitive())
        .attribute("once", Attribute::optional(Type::String).write_only())
        .attribute("part", Attribute::optional_computed(Type::Dynamic).nest(Nesting::Single, inner.clone()))
        .block("list", NestedBlock::new(Nesting::List, inner.clone()))
        .block("set", NestedBlock::new(Nesting::Set, inner))
}

/// An object of `schema()` from JSON in single quotes. A string that starts with "?" is unknown.
fn raw(text: &str) -> Value {
    let value = json::decode(&text.replace('\'', "\""), schema().implied_type()).unwrap();
    value.transform(|_, part| {
        if part.as_str().is_some_and(|it| it.starts_with('?')) { Value::unknown(Type::String) } else { part }
    })
}

fn value(text: &str) -> Value {
    normalize_legacy(&schema(), &raw(text))
}

fn listed(violations: Vec<Violation>) -> String {
    violations.iter().map(Violation::to_string).collect::<Vec<_>>().join("; ")
}

#[test]
fn proposals_keep_what_the_provider_computed() {
    for (prior, config, expected) in [
        ("null", "{'name':'n'}", "{'name':'n'}"),
        ("{'id':'1'}", "null", "null"),
        ("{'id':'1','name':'old'}", "{}", "{'id':'1'}"),
        ("{'list':[{'a':'1','c':'x'}]}", "{'list':[{'a':'2'},{'a':'1'}]}", "{'list':[{'a':'2','c':'x'},{'a':'1'}]}"),
        (
            "{'set':[{'a':'1','c':'x'},{'a':'2','c':'y'}]}",
            "{'set':[{'a':'2'},{'a':'3'}]}",
            "{'set':[{'a':'2','c':'y'},{'a':'3'}]}",
        ),
        ("{'set':[{'a':'1','c':'x'}]}", "{'set':[{'a':'1','c':'y'}]}", "{'set':[{'a':'1','c':'y'}]}"),
        ("{'set':[{'a':'1','c':'x'}]}", "{'set':[{'a':'?'}]}", "{'set':[{'a':'?'}]}"),
        ("{'part':{'c':'x'}}", "{}", "{'part':{'c':'x'}}"),
        ("{'part':{'a':'1','c':'x'}}", "{}", "{}"),
        ("{'part':{'a':'1','c':'x'}}", "{'part':{'a':'2'}}", "{'part':{'a':'2','c':'x'}}"),
    ] {
        assert_eq!(proposed(&schema(), &value(prior), &value(config)), value(expected), "{prior} and {config}");
    }
}

#[test]
fn a_deferred_read_leaves_computed_attributes_unknown() {
    let planned = planned_data(&schema(), &value("{'name':'n','part':{},'list':[{}],'set':[{}]}"));
    assert_eq!(planned, value("{'id':'?','name':'n','part':{'c':'?'},'list':[{'c':'?'}],'set':[{}]}"));
}

#[test]
fn plans_must_follow_the_configuration() {
    for (prior, config, planned, expected) in [
        ("null", "{'name':'n','once':'w','list':[{}]}", "{'id':'?','name':'n','list':[{'c':'?'}]}", ""),
        ("{'name':'N'}", "{'name':'n'}", "{'name':'N'}", ""),
        ("null", "{}", "null", "the object is in the configuration, but not in the plan"),
        ("null", "{'name':'n'}", "{'name':'m'}", ".name is planned as neither its configured nor its prior value"),
        ("{'name':'n'}", "{}", "{'name':'n'}", ".name has a planned value, but is neither configured nor computed"),
        ("null", "{'list':[{}]}", "{}", ".list has 0 elements in the plan, but 1 in the configuration"),
        (
            "null",
            "{'part':{'c':'x'}}",
            "{'part':{'c':'?'}}",
            ".part.c is planned as neither its configured nor its prior value",
        ),
    ] {
        assert_eq!(listed(check_plan(&schema(), &value(prior), &value(config), &value(planned))), expected);
    }
}

#[test]
fn results_must_keep_what_was_known() {
    for (planned, actual, expected) in [
        ("{'id':'?','name':'?','set':[{'a':'1','c':'?'}]}", "{'id':'1','set':[{'a':'1','c':'x'}]}", ""),
        ("{'set':[{'a':'?1'},{'a':'?2'}]}", "{'set':[{'a':'1'}]}", ""),
        ("{}", "null", "the object was planned to have a value, but is null"),
        ("{'name':'n'}", "{'name':'m'}", ".name differs from its planned value"),
        ("{'name':'n'}", "{'name':'?'}", ".name was known in the plan, but is now unknown"),
        (
            "{'tags':{'a':'1'}}",
            "{'tags':{'b':'1'}}",
            ".tags[\"a\"] was planned, but is missing; .tags[\"b\"] was not in the plan",
        ),
        ("{'secret':{'a':'1'}}", "{'secret':{'b':'1'}}", ".secret is sensitive, and differs from the plan"),
        ("{'set':[{'a':'1','c':'?'}]}", "{'set':[{'a':'2'}]}", ".set lacks 1 of its planned elements"),
        ("{'set':[{'a':'?'}]}", "{'set':[{'a':'1'},{'a':'2'}]}", ".set grew from 1 to 2 elements"),
    ] {
        assert_eq!(listed(check_compatible(&schema(), &value(planned), &value(actual))), expected);
    }
}

#[test]
fn long_sets_are_paired_by_content() {
    let set = |computed: fn(usize) -> String| {
        let items: Vec<String> = (0..2000).map(|n| format!("{{'a':'{n}','c':{}}}", computed(n))).collect();
        value(&format!("{{'set':[{}]}}", items.join(",")))
    };
    let (prior, config, planned) = (set(|n| format!("'c{n}'")), set(|_| "null".into()), set(|_| "'?'".into()));
    assert!(proposed(&schema(), &prior, &config) == prior);
    assert_eq!(check_compatible(&schema(), &planned, &prior), []);
}

#[test]
fn legacy_blocks_become_known() {
    assert_eq!(value("{}"), raw("{'list':[],'set':[]}"));
    let unknown = value("{}").with_attribute("list", Value::unknown(schema().blocks["list"].implied_type()));
    assert_eq!(normalize_legacy(&schema(), &unknown), value("{'list':[{'a':'?','c':'?'}]}"));
}

#[test]
fn ignored_parts_keep_their_prior_value() {
    let tags = Path::root().attr("tags");
    for (path, prior, config, expected) in [
        (Path::root().attr("name"), "{'name':'a'}", "{'name':'?'}", "{'name':'a'}"),
        (Path::root().attr("name"), "null", "{'name':'b'}", "{'name':'b'}"),
        (tags.key("k"), "{'tags':{'k':'1','o':'1'}}", "{'tags':{'k':'2','o':'2'}}", "{'tags':{'k':'1','o':'2'}}"),
        (tags.key("k"), "{'tags':{'k':'1','o':'1'}}", "{}", "{'tags':{'k':'1'}}"),
        (tags.key("k"), "{}", "{'tags':{'k':'2'}}", "{'tags':{}}"),
        (tags.key("k"), "{'tags':{'o':'1'}}", "{}", "{}"),
        (tags.attr("k"), "{'tags':{'k':'1'}}", "{'tags':{'k':'2'}}", "{'tags':{'k':'2'}}"),
        (Path::root().attr("list").index(0).attr("a"), "{'list':[{'a':'1'}]}", "{'list':[{}]}", "{'list':[{'a':'1'}]}"),
        (Path::root().attr("list").index(0), "{'list':[{'a':'1'}]}", "{}", "{}"),
    ] {
        let ignored =
            ignore_changes(&schema(), &value(prior), &value(config), Ignore::Paths(std::slice::from_ref(&path)));
        assert_eq!(ignored, value(expected), "{path} of {prior} and {config}");
    }
    let prior = value("{'id':'1','name':'a','part':{'c':'x'}}");
    assert_eq!(ignore_changes(&schema(), &prior, &value("{}"), Ignore::All), value("{'name':'a','part':{'c':'x'}}"));
    assert_eq!(ignore_changes_in_plan(&prior, &value("{}"), Ignore::All), prior);
}
