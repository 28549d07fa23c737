use terrane_value::{Bound, Refinements, Type, Value, json, literal, msgpack};

use crate::{show, ty, typed, value};

#[test]
fn msgpack_bytes() {
    let prefix = Refinements { prefix: Some("a".into()), ..Refinements::NOT_NULL };
    let range = Refinements { min: Some(Bound::inclusive(1)), ..Refinements::NONE };
    let cases: [(Value, &str, &[u8]); 11] = [
        (value("200"), "number", b"\xcc\xc8"),
        (value("-200"), "number", b"\xd1\xff\x38"),
        (value("0.5"), "number", b"\xcb\x3f\xe0\0\0\0\0\0\0"),
        (value("0.1"), "number", b"\xa30.1"),
        (value("1e19"), "number", b"\xb410000000000000000000"),
        (value("{'a':[true]}"), "['object',{'a':['tuple',['bool']]}]", b"\x81\xa1a\x91\xc3"),
        (value("true"), "dynamic", b"\x92\xc4\x06\"bool\"\xc3"),
        (Value::NULL, "dynamic", b"\xc0"),
        (Value::DYNAMIC, "dynamic", b"\xd4\0\0"),
        (Value::refined(Type::String, prefix), "string", b"\xc7\x06\x0c\x82\x01\xc2\x02\xa1a"),
        (Value::refined(Type::Number, range), "number", b"\xc7\x05\x0c\x81\x03\x92\x01\xc3"),
    ];
    for (value, type_text, bytes) in cases {
        assert_eq!(msgpack::encode(&value, &ty(type_text)).unwrap(), bytes, "{value:?}");
        assert_eq!(msgpack::decode(bytes, &ty(type_text)).unwrap(), value);
    }
}

#[test]
fn msgpack_of_the_wrong_shape_is_refused() {
    let cases: [(&[u8], &str, &str); 4] = [
        (b"\x91\xc3", "['list','string']", "error [0]: a value of the type string is required"),
        (b"\x81\xa1b\xc3", "['object',{'a':'bool'}]", "error unsupported attribute 'b'"),
        (b"\x80", "['object',{'a':'bool'}]", "error an object with 1 attributes is required, not with 0"),
        (b"\xdd\xff\xff\xff\xff", "['list','string']", "error the msgpack data is damaged or cut short"),
    ];
    for (bytes, type_text, result) in cases {
        assert_eq!(show(msgpack::decode(bytes, &ty(type_text))), result);
    }
}

#[test]
fn json_bytes() {
    let text = Value::from("<a&b>\u{2028}é€\n\x01\x08\x7f");
    assert_eq!(json::encode_plain(&text).unwrap(), "\"\\u003ca\\u0026b\\u003e\\u2028é€\\n\\u0001\\b\x7f\"");
    let open = json::encode(&value("{'a':[1e21],'b':null}"), &ty("['object',{'a':'dynamic','b':'dynamic'}]"));
    assert_eq!(open.unwrap(), r#"{"a":{"value":[1000000000000000000000],"type":["tuple",["number"]]},"b":null}"#);
    let constraint = r#"["object",{"a":["set","dynamic"],"b":["map","bool"]},["b"]]"#;
    assert_eq!(json::encode_type(&ty(constraint)), constraint);
}

#[test]
fn json_is_read_against_a_type() {
    let object = "['object',{'a':'string','b':'number','c':'bool'}]";
    for (text, type_text, result) in [
        (r#"{"c":"true","a":1.50}"#, object, "{'a': '1.50', 'b': null(number), 'c': true}"),
        (r#"{"z":1}"#, object, "error unsupported attribute 'z'"),
        (r#"{"b":[]}"#, object, "error .b: a value of the type number is required"),
        (r#""\ud83d\ude00\ud83d""#, "string", "'😀\u{fffd}'"),
        ("[1,]", "['list','number']", "error [1]: invalid JSON at line 1, column 4: expected a value"),
        ("01", "number", "error invalid JSON at line 1, column 2: expected nothing after the value"),
    ] {
        assert_eq!(show(json::decode(text, &ty(type_text))), result);
    }
    assert_eq!(json::decode_lenient(r#"{"z":[{}]}"#, &Type::empty_object()), Ok(Value::empty_object()));
}

#[test]
fn deep_nesting_is_refused() {
    let error = json::decode_plain(&"[".repeat(100_000)).unwrap_err();
    assert_eq!(error.message, "the value is nested more than 512 levels deep");
    assert!(msgpack::decode(&b"\x92\xa9\"dynamic\"".repeat(100_000), &Type::Dynamic).is_err());
}

#[test]
fn notations() {
    let lines = typed("['a\\nEOT', null]", "['list','string']");
    let shown = "tolist([\n  <<-EOT_\n  a\n  EOT\n  EOT_,\n  tostring(null),\n])";
    assert_eq!(literal::console(&lines), shown);
    assert_eq!(literal::console(&"\x01é\u{301}\u{a0}\u{e000}".into()), "\"\\x01é\u{301}\\u00a0\\ue000\"");
    let source = "{\n  a     = \"$${x}\"\n  \"b c\" = []\n  d = [{\n    e = 1\n  }, {}]\n}";
    assert_eq!(literal::expression(&value("{'a':'${x}','b c':[],'d':[{'e':1},{}]}")), source);
}
