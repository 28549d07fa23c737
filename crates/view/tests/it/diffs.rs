//! Shapes that the lab's providers don't have. `lab/formats` compares the rest with OpenTofu.

use insta::assert_snapshot;
use terrane_plan::Action;
use terrane_value::schema::{Attribute, Block, NestedBlock, Nesting};
use terrane_value::{Path, Type, Value, json};
use terrane_view::Options;

use crate::{change, plain, plan_of, plan_text};

fn item() -> Block {
    Block::new().attribute("a", Attribute::optional(Type::String)).attribute("b", Attribute::optional(Type::Number))
}

fn nested(nesting: Nesting) -> Block {
    Block::new().attribute("x", Attribute::optional(Type::Dynamic).nest(nesting, item()))
}

fn blocks(nesting: Nesting) -> Block {
    Block::new().attribute("id", Attribute::computed(Type::String)).block("x", NestedBlock::new(nesting, item()))
}

fn of_type(ty: Type) -> Block {
    Block::new().attribute("x", Attribute::optional(ty))
}

/// In the JSON, `"?"` is unknown and a string that starts with `!` is sensitive.
fn object(schema: &Block, x: &str) -> Value {
    let value = json::decode(&format!("{{\"x\": {x}}}"), schema.implied_type()).unwrap();
    schema.mark_sensitive(&value.transform(|_, part| match part.as_str() {
        Some("?") => Value::unknown(Type::String),
        Some(text) if text.starts_with('!') => Value::string(&text[1..]).sensitive(),
        _ => part,
    }))
}

/// The diff of an object whose `x` changes, which forces replacement if `action` is one.
fn diff_with(options: Options, action: Action, schema: Block, before: &str, after: &str) -> String {
    let mut change = change(action, object(&schema, before), object(&schema, after));
    change.replace_paths.extend(action.is_replace().then(|| Path::root().attr("x")));
    let text = plan_text(options, &plan_of(vec![change]), schema);
    text.split("\n\n")
        .skip_while(|part| !part.contains("# x_y"))
        .take_while(|part| !part.contains("Plan:"))
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn diff(schema: Block, before: &str, after: &str) -> String {
    diff_with(plain(), Action::Update, schema, before, after)
}

fn replacement(schema: Block, before: &str, after: &str) -> String {
    diff_with(plain(), Action::DeleteThenCreate, schema, before, after)
}

#[test]
fn nested_attributes() {
    assert_snapshot!(diff(nested(Nesting::Single), r#"{"a":"x","b":1}"#, r#"{"a":"?"}"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = {
            ~ a = "x" -> (known after apply)
            - b = 1 -> null
          }
      }
    "#);
    assert_snapshot!(diff(nested(Nesting::List), r#"[{"b":1},{"b":2}]"#, r#"[{"b":1},{"b":3},{"b":4}]"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = [
            ~ {
                ~ b = 2 -> 3
              },
            + {
                + b = 4
              },
              # (1 unchanged element hidden)
          ]
      }
    "#);
    assert_snapshot!(replacement(nested(Nesting::Set), r#"[{"b":1},{"b":2}]"#, r#"[{"b":1},{"b":3}]"#), @r#"
      # x_y.a must be replaced
    -/+ resource "x_y" "a" {
          ~ x = [
              - { # forces replacement
                  - b = 2 -> null
                },
              + { # forces replacement
                  + b = 3
                },
                # (1 unchanged element hidden)
            ]
        }
    "#);
    assert_snapshot!(diff(nested(Nesting::Map), r#"{"k":{"b":1},"gone":{"b":2}}"#, r#"{"k":{"b":1}}"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = {
            - "gone" = {
                - b = 2 -> null
              },
              # (1 unchanged element hidden)
          }
      }
    "#);
}

#[test]
fn nested_blocks() {
    assert_snapshot!(diff(blocks(Nesting::Single), r#"{"a":"x"}"#, "null"), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        - x {
            - a = "x" -> null
          }
      }
    "#);
    assert_snapshot!(replacement(blocks(Nesting::Set), r#"[{"b":1},{"b":2}]"#, r#"[{"b":1},{"b":3}]"#), @r#"
      # x_y.a must be replaced
    -/+ resource "x_y" "a" {
          - x { # forces replacement
              - b = 2 -> null
            }
          + x { # forces replacement
              + b = 3
            }

            # (1 unchanged block hidden)
        }
    "#);
    assert_snapshot!(diff(blocks(Nesting::Map), r#"{"k":{"a":"x","b":1}}"#, r#"{"k":{"a":"x","b":2}}"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x "k" {
            ~ b = 1 -> 2
              # (1 unchanged attribute hidden)
          }
      }
    "#);
}

#[test]
fn a_list_shows_the_neighbours_of_a_change() {
    assert_snapshot!(diff(of_type(Type::list(Type::Number)), "[1,2,3,4,5,6,7]", "[1,2,3,0,5,6,7]"), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = [
              # (2 unchanged elements hidden)
              3,
            - 4,
            + 0,
              5,
              # (2 unchanged elements hidden)
          ]
      }
    "#);
}

#[test]
fn a_long_list_still_shows_only_its_changes() {
    let list = |skipped: [i32; 2]| format!("{:?}", (0..5000).filter(|n| !skipped.contains(n)).collect::<Vec<_>>());
    assert_snapshot!(diff(of_type(Type::list(Type::Number)), &list([0, -1]), &list([4999, -1])), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = [
            + 0,
              1,
              # (4996 unchanged elements hidden)
              4998,
            - 4999,
          ]
      }
    "#);
}

#[test]
fn strings_of_json_and_of_lines() {
    assert_snapshot!(diff(of_type(Type::String), r#""{\"a\":1,\"b\":2}""#, r#""{\"a\":1,\"b\":[]}""#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = jsonencode(
            ~ {
                ~ b = 2 -> []
                  # (1 unchanged attribute hidden)
              }
          )
      }
    "#);
    assert_snapshot!(replacement(of_type(Type::String), r#""a\nb\n""#, r#""a\n\u001b[2Jc\n""#), @r#"
      # x_y.a must be replaced
    -/+ resource "x_y" "a" {
          ~ x = <<-EOT # forces replacement
                a
              - b
              + \x1b[2Jc
            EOT
        }
    "#);
}

#[test]
fn text_after_json_is_not_hidden() {
    assert_snapshot!(diff(of_type(Type::String), r#""[1] a""#, r#""[1] b""#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = "[1] a" -> "[1] b"
      }
    "#);
}

#[test]
fn secrets() {
    assert_snapshot!(diff(of_type(Type::map(Type::String)), r#"{"a":"x","b":"!y"}"#, r#"{"a":"!x","b":"!z"}"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = {
            # Warning: this attribute value will be marked as sensitive and will not
            # display in UI output after applying this change. The value is unchanged.
            ~ "a" = (sensitive value)
            ~ "b" = (sensitive value)
          }
      }
    "#);
    assert_snapshot!(diff(blocks(Nesting::Set), r#"[{"a":"!x"}]"#, r#"[{"a":"!y"}]"#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        - x {
            # At least one attribute in this block is (or was) sensitive,
            # so its contents will not be displayed.
          }
        + x {
            # At least one attribute in this block is (or was) sensitive,
            # so its contents will not be displayed.
          }
      }
    "#);
    let shown = Options { show_sensitive: true, ..plain() };
    assert_snapshot!(diff_with(shown, Action::Update, of_type(Type::String), r#""!x""#, r#""!y""#), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ x = "x" -> "y"
      }
    "#);
}

#[test]
fn write_only_attributes_follow_the_rest() {
    let schema = of_type(Type::Number).attribute("token", Attribute::optional(Type::String).write_only());
    assert_snapshot!(diff(schema, "1", "2"), @r#"
    # x_y.a will be updated in-place
    ~ resource "x_y" "a" {
        ~ token = (write-only attribute)
        ~ x     = 1 -> 2
      }
    "#);
}

#[test]
fn colours() {
    let text = diff_with(Options::default(), Action::CreateThenDelete, of_type(Type::Number), "1", "2");
    assert_snapshot!(text.replace('\x1b', "␛"), @r#"
    ␛[1m  # x_y.a␛[0m must be ␛[1;31mreplaced␛[0m
    ␛[32m+␛[0m/␛[31m-␛[0m resource "x_y" "a" {
          ␛[33m~␛[0m x = 1 ␛[33m->␛[0m 2 ␛[31m# forces replacement␛[0m
        }
    "#);
}
