use terrane_lang::{Environment, TypeConstraint, evaluate, evaluate_constant};
use terrane_syntax::Diagnostic;
use terrane_value::literal;

use crate::cases::mismatch;
use crate::scope::{Variables, expr};

#[test]
fn values_take_defaults_and_convert() {
    let cases = r#"
        list | [1, "a"] | tolist([ "1", "a", ])
        object({ a = optional(number, "1") }) | { a = null, b = 2 } | { "a" = 1 }
        object({ a = optional(number, 1) }) | null | null /* object */
        object({ a = optional(object({ b = optional(bool, true) }), {}) }) | {} | { "a" = { "b" = true } }
        object({ a = optional(object({ b = optional(bool, true) })) }) | {} | { "a" = null /* object */ }
        map(object({ a = optional(string, "x") })) | { k = {}, n = null } | tomap({ "k" = { "a" = "x" } "n" = null /* object */ })
        set(object({ a = optional(string, "x") })) | toset([{}]) | toset([ { "a" = "x" }, ])
        tuple([object({ a = optional(string, "x") })]) | [sensitive({})] | [ (sensitive value), ]
        object({ a = optional(string, "x"), b = optional(list(string), []) }) | tomap({ a = "y" }) | { "a" = "y" "b" = tolist([]) }
        map(number) | { a = "x" } | error: .a: a number is required
        map(number) | sensitive({ hunter2 = "x" }) | error: a number is required
        "string" | 1 | error: Invalid quoted type constraints
        list(strnig) | 1 | error: Did you mean "string"?
        list(list) | 1 | error: Give one element type
        optional(string) | 1 | error: Only the type of an object's attribute
        object({ a = optional(number, "x") }) | 1 | error: Invalid default value for optional attribute
        object({ a = optional(number, var.number) }) | 1 | error: Variables not allowed
    "#;
    let scope = Variables::load();
    for case in cases.trim().lines() {
        let [ty, value, wanted] = case.trim().split(" | ").collect::<Vec<_>>()[..] else { panic!("{case}") };
        let value = evaluate(&expr(value).unwrap(), &scope, &Environment::default()).unwrap();
        let applied = TypeConstraint::parse(&expr(ty).unwrap())
            .and_then(|ty| ty.apply(&value).map_err(|problem| Diagnostic::error("Unsuitable", problem).into()));
        assert_eq!(mismatch(applied.map(|value| literal::console(&value)), wanted), None, "{case}");
    }
}

#[test]
fn constants_call_no_function() {
    let errors = evaluate_constant(&expr("true ? 1 : max(1)").unwrap()).unwrap_err();
    assert_eq!(errors[0].summary, "Function calls not allowed");
}
