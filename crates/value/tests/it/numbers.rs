use terrane_value::{Number, NumberError};

fn number(text: &str) -> Number {
    Number::parse(text).unwrap()
}

#[test]
fn text_reads_and_prints_as_in_the_peers() {
    for (text, printed) in [
        ("007", "7"),
        ("+1.50", "1.5"),
        (".5", "0.5"),
        ("5.", "5"),
        ("-0", "-0"),
        ("1E3", "1000"),
        ("1p3", "8"),
        ("1e-7", "0.0000001"),
        ("0e99999999", "0"),
        ("inf", "+Inf"),
        ("123456789012345678901234567890.1", "123456789012345678901234567890.1"),
    ] {
        assert_eq!(number(text).to_string(), printed);
    }
    for text in ["", ".", "-", " 1", "1 ", "0x10", "1_000", "1e", "1.2.3", "NaN", "Infinity", "--1"] {
        assert_eq!(Number::parse(text), Err(NumberError::Syntax), "{text}");
    }
}

#[test]
fn sizes_that_would_exhaust_memory_are_refused() {
    for text in ["1e1000000000", "1e-1000000000", "1e40000"] {
        assert_eq!(Number::parse(text), Err(NumberError::Range), "{text}");
    }
    assert_eq!(number("1e30000").mul(&number("1e30000")), Err(NumberError::Range));
}

#[test]
fn arithmetic() {
    type Operation = fn(&Number, &Number) -> Result<Number, NumberError>;
    let cases: [(&str, Operation, &str, &str); 11] = [
        ("0.1", Number::add, "0.2", "0.3"),
        ("9223372036854775807", Number::add, "1", "9223372036854775808"),
        ("-9223372036854775808", Number::div, "-1", "9223372036854775808"),
        ("1e30", Number::mul, "10", "10000000000000000000000000000000"),
        ("0", Number::mul, "-5", "-0"),
        ("1.5", Number::sub, "1.5", "0"),
        ("-7", Number::rem, "3", "-1"),
        ("7.5", Number::rem, "2", "1.5"),
        ("7", Number::rem, "0", "7"),
        ("-1", Number::div, "0", "-Inf"),
        ("1", Number::div, "8", "0.125"),
    ];
    for (a, operation, b, result) in cases {
        assert_eq!(operation(&number(a), &number(b)).unwrap().to_string(), result, "{a} and {b}");
    }
    assert_eq!(number("0").div(&number("0")), Err(NumberError::Undefined));
    assert_eq!([number("-1.5").floor(), number("-1.5").ceil(), number("-0.5").ceil()], [-2, -1, 0].map(Number::from));
}

#[test]
fn the_origin_of_a_number_decides_its_digits() {
    assert_eq!(Number::from(1).div(&Number::from(3)).unwrap().to_string(), "0.33333333333333333334");
    assert_eq!(Number::from(1).div(&number("3")).unwrap().to_string().len(), 157);
    assert_eq!(Number::from_f64(2f64.powi(60)).unwrap().to_string(), "1152921504606847000");
    assert_eq!(Number::from_f64(0.1).unwrap(), number("0.1"));
    assert!(Number::from_f64(0.1).unwrap().compare(&number("0.1")).is_gt());
}

#[test]
fn formats() {
    for (text, verb, precision, printed) in [
        ("0.5", 'f', Some(0), "0"),
        ("1.5", 'f', Some(0), "2"),
        ("0.004", 'f', Some(2), "0.00"),
        ("0.006", 'f', Some(2), "0.01"),
        ("99.996", 'f', Some(2), "100.00"),
        ("12345.678", 'e', Some(6), "1.234568e+04"),
        ("0.00012", 'E', None, "1.2E-04"),
        ("0", 'e', Some(2), "0.00e+00"),
        ("100000", 'g', None, "100000"),
        ("1000000", 'g', None, "1e+06"),
        ("12345678901", 'g', Some(10), "1.23456789e+10"),
        ("0.0001", 'g', Some(3), "0.0001"),
    ] {
        assert_eq!(number(text).format(verb, precision), printed);
    }
}
