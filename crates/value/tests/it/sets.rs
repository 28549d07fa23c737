use terrane_value::{Bound, Refinements, Type, Value};

use crate::{typed, value};

#[test]
fn members_are_in_the_peers_order() {
    for (members, ordered) in [
        ("['b','B','a10','a2','','é','z']", "['','B','a10','a2','b','z','é']"),
        ("[10, 9, -1, 2.5, 9.0]", "[-1, 2.5, 9, 10]"),
        ("[0, -0, 0]", "[-0, 0]"),
        ("[true, false]", "[false, true]"),
        ("['e\\u0301', '\\u00e9']", "['é']"),
        ("[[2], [10], [1]]", "[[10], [1], [2]]"),
        ("[{'n':'a'}, {'n':'a b'}, {'n':'a\\n'}]", "[{'n':'a b'}, {'n':'a'}, {'n':'a\\n'}]"),
        ("[[12345678902], [12345678901], [12345678902]]", "[[12345678902], [12345678901]]"),
    ] {
        assert_eq!(typed(members, "['set','dynamic']").items(), value(ordered).items(), "{members}");
    }
}

#[test]
fn unknown_members_are_all_kept_and_come_before_null() {
    let set = typed("[null, '?', 'a', '?', null]", "['set','string']");
    assert_eq!(format!("{set:?}"), r#"set(string)["a", unknown(string), unknown(string), null(string)]"#);
    assert_eq!(set.length_range(), (1, Some(4)));
    assert_eq!(set.has_element(&"a".into()), Value::TRUE);
    assert!(set.has_element(&"b".into()).is_unknown());
    assert_eq!(set.has_element(&1.into()), Value::FALSE);
}

#[test]
fn equality_answers_as_soon_as_it_can() {
    let prefixed = Value::refined(Type::String, Refinements { prefix: Some("arn:".into()), ..Refinements::NOT_NULL });
    let positive = Value::refined(Type::Number, Refinements { min: Some(Bound::inclusive(1)), ..Refinements::NONE });
    let set = |text| typed(text, "['set','dynamic']");
    for (a, b, answer) in [
        (value("[1]"), value("[1.0]"), Some(true)),
        (value("1"), value("'1'"), Some(false)),
        (value("['!a']"), value("['!a']").unmarked(), Some(true)),
        (Value::NULL, Value::null(Type::String), Some(true)),
        (typed("['a']", "['list','string']"), value("['a']"), Some(false)),
        (set("[[12345678902], [12345678901]]"), set("[[12345678901], [12345678902]]"), Some(true)),
        (set("[1, '?']"), set("[1]"), None),
        (typed("[['?']]", "['set',['list','bool']]"), typed("[]", "['set',['list','bool']]"), Some(false)),
        (value("['?']"), value("[1]"), None),
        (value("['?']"), value("[1, 2]"), Some(false)),
        (prefixed.clone(), value("'arn:x'"), None),
        (prefixed.clone(), value("'x'"), Some(false)),
        (prefixed, Value::NULL, Some(false)),
        (positive.clone(), value("0"), Some(false)),
        (positive, Value::NULL, None),
    ] {
        assert_eq!((a.known_equal(&b), b.known_equal(&a)), (answer, answer), "{a:?} == {b:?}");
    }
}
