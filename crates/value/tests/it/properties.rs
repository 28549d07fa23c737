use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use terrane_value::{Number, Type, Value, can_convert, convert, json, msgpack};

fn any_type() -> impl Strategy<Value = Type> {
    prop::sample::select(vec![Type::Dynamic, Type::Bool, Type::Number, Type::String]).prop_recursive(3, 8, 2, |inner| {
        prop_oneof![
            inner.clone().prop_map(Type::list),
            inner.clone().prop_map(Type::set),
            inner.clone().prop_map(Type::map),
            vec(inner.clone(), 0..3).prop_map(Type::tuple),
            btree_map("[ab]", inner, 0..3).prop_map(Type::object),
        ]
    })
}

fn any_value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        1 => any_type().prop_map(Value::null),
        1 => any_type().prop_map(Value::unknown_not_null),
        1 => any::<bool>().prop_map(Value::from),
        2 => "-?[0-9]{1,22}(\\.[0-9]{1,3})?".prop_map(|text| Number::parse(&text).unwrap().into()),
        2 => "1|true|.{0,4}".prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 3, |inner| {
        let collected = |value: Value, kind: fn(Type) -> Type| convert(&value, &kind(Type::Dynamic)).unwrap_or(value);
        let tuple = vec(inner.clone(), 0..4).prop_map(Value::tuple);
        let object = btree_map("[ab]", inner, 0..3).prop_map(Value::object);
        prop_oneof![
            tuple.clone().prop_map(move |value| collected(value, Type::list)),
            tuple.clone().prop_map(move |value| collected(value, Type::set)),
            object.clone().prop_map(move |value| collected(value, Type::map)),
            tuple,
            object,
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn codecs_round_trip(value in any_value()) {
        let known = value.unknown_as_null();
        for ty in [value.ty(), &Type::Dynamic] {
            prop_assert_eq!(&msgpack::decode(&msgpack::encode(&value, ty)?, ty)?, &value);
            prop_assert_eq!(&json::decode(&json::encode(&known, ty)?, ty)?, &known);
        }
    }

    #[test]
    fn conversion_meets_the_type_and_then_changes_nothing(value in any_value(), types in vec(any_type(), 20)) {
        for ty in &types {
            if let Ok(converted) = convert(&value, ty) {
                prop_assert!(converted.ty().conforms_to(ty) && can_convert(value.ty(), ty), "{:?} is no {:?}", converted, ty);
                prop_assert_eq!(convert(&converted, ty)?, converted);
            }
        }
    }

    #[test]
    fn a_set_ignores_order_and_repeats(rows in vec((0..20, "[a-c ]{0,2}"), 0..12)) {
        let ty = Type::tuple([Type::Number, Type::String]);
        let members: Vec<_> = rows.into_iter().map(|(n, s)| Value::tuple([Value::number(n), Value::string(s)])).collect();
        let set = Value::set(ty.clone(), members.clone());
        prop_assert_eq!(&Value::set(ty, members.iter().rev().chain(&members).cloned()), &set);
        prop_assert!(members.iter().all(|member| set.has_element(member) == Value::TRUE));
    }

    #[test]
    fn doubles_compute_as_the_hardware_does(a in -1e9..1e9, b in 1e-9..1e9, any in prop::num::f64::ANY) {
        let (x, y) = (Number::from_f64(a).unwrap(), Number::from_f64(b).unwrap());
        prop_assert_eq!([x.add(&y)?, x.sub(&y)?, x.div(&y)?].map(|it| it.to_f64()), [a + b, a - b, a / b]);
        prop_assert_eq!(x.mul(&y)?.to_f64(), a * b);
        prop_assert_eq!(x.format('f', Some(3)), format!("{a:.3}"));
        prop_assert_eq!(Number::parse(&x.to_string())?.to_f64(), a);
        prop_assert_eq!(Number::from_f64(any).map(|it| it.to_f64()), Some(any).filter(|it| !it.is_nan()));
    }
}
