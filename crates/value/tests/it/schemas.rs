use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Path, Type};

use crate::{show, value};

fn login() -> Block {
    Block::new()
        .attribute("key", Attribute::optional(Type::String).sensitive())
        .attribute("once", Attribute::optional(Type::String).write_only())
}

fn schema() -> Block {
    Block::new()
        .attribute("name", Attribute::required(Type::String))
        .attribute("admin", Attribute::optional(Type::Dynamic).nest(Nesting::Single, login()))
        .block("user", NestedBlock::new(Nesting::List, login()))
}

#[test]
fn coercion_fills_in_what_is_absent() {
    let coerced = schema().coerce(&value("{'name':1,'admin':{}}")).unwrap();
    assert_eq!(coerced.ty(), schema().implied_type());
    let expected = schema().empty_value().with_attribute("name", "1".into());
    assert_eq!(coerced, expected.with_attribute("admin", login().empty_value()));
    assert_eq!(show(schema().coerce(&value("{}"))), "error .name: this attribute is required");
    let stray = schema().coerce(&value("{'name':'a','user':[{'x':1}]}"));
    assert_eq!(show(stray), "error .user[0]: there is no attribute named 'x'");
}

#[test]
fn sensitive_and_write_only_attributes_are_found_at_any_depth() {
    let object = |text| schema().coerce(&value(text)).unwrap();
    let full = object("{'name':'a','admin':{'once':'x'},'user':[{'key':'k','once':'y'}]}");
    let paths = |name| [Path::root().attr("admin").attr(name), Path::root().attr("user").index(0).attr(name)];
    assert_eq!(schema().sensitive_paths(&full), paths("key"));
    assert_eq!(schema().write_only_paths(&full), paths("once"));
    assert_eq!(schema().null_write_only(&full), object("{'name':'a','admin':{},'user':[{'key':'k'}]}"));
}

#[test]
fn a_secret_in_a_set_marks_the_set() {
    let schema = Block::new().block("user", NestedBlock::new(Nesting::Set, login()));
    let marked = schema.mark_sensitive(&schema.coerce(&value("{'user':[{'key':'k'}]}")).unwrap());
    assert_eq!(format!("{marked:?}"), r#"{"user": (sensitive)}"#);
}

#[test]
fn blocks_with_an_open_type_are_a_tuple() {
    let open = NestedBlock::new(Nesting::List, Block::new().attribute("a", Attribute::optional(Type::Dynamic)));
    assert_eq!((open.implied_type(), open.empty_value()), (Type::Dynamic, value("[]")));
}
