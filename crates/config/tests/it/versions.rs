use terrane_config::{Constraints, Version};

#[test]
fn constraints_allow_versions() {
    let cases = [
        ("", "9.0.0", true),
        (">= 1.2, < 2", "1.10.0", true),
        ("~> 1.2", "1.9.0", true),
        ("~> 1.2", "2.0.0", false),
        ("~>1.2.3", "1.3.0", false),
        ("!= 1.0", "1.0.0", false),
        (">= 1.0", "2.0.0-rc.1", false),
        ("2.0.0-rc.1", "2.0.0-rc.1", true),
        ("= v1.0.0", "1.0.0+build", true),
    ];
    for (constraints, version, allowed) in cases {
        assert_eq!(
            constraints.parse::<Constraints>().unwrap().allows(&version.parse().unwrap()),
            allowed,
            "{constraints} {version}"
        );
    }
    for text in ["=> 1", "1.x", "1,", "> 1 < 2", "1.2.3.4"] {
        assert!(text.parse::<Constraints>().is_err(), "{text}");
    }
}

#[test]
fn constraints_print_as_in_a_lock_file() {
    let constraints: Constraints = "<4, =3.3, ~>3.2, !=3.1, ~>3, >=3, >= 3.0.0".parse().unwrap();
    assert_eq!(constraints.to_string(), ">= 3.0.0, ~> 3.0, != 3.1.0, ~> 3.2, 3.3.0, < 4.0.0");
}

#[test]
fn versions_sort_by_precedence() {
    let versions = ["1.0.0-2", "1.0.0-10", "1.0.0-alpha", "1.0.0-alpha.1", "1.0.0", "1.2.0", "1.10.0"];
    assert!(versions.map(|text| text.parse::<Version>().unwrap()).is_sorted());
}
