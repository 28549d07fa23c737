use terrane_config::Reference;
use terrane_config::address::{ProviderAddr, Target};
use terrane_syntax::{SourceFile, parse_traversal};

#[test]
fn addresses_read_back() {
    for text in
        ["t_r.a", "data.t_d.a[0]", r#"module.a["x\"$${é\n"].module.b[1]"#, r#"module.module.ephemeral.t_e.data["k"]"#]
    {
        assert_eq!(text.parse::<Target>().unwrap().to_string(), text);
    }
    for text in [r#"provider["a.example/b/c"]"#, r#"module.a.provider["a.example:8443/b/c"].east["k"]"#] {
        assert_eq!(text.parse::<ProviderAddr>().unwrap().to_string(), text);
    }
}

#[test]
fn malformed_addresses_are_refused() {
    for text in ["", "t_r", "module", "data.t_d", "t_r.a.id", "t_r.a[k]", "t_r.a[-1]", "t_r.a[0][1]", "t_r.a[*]"] {
        assert!(text.parse::<Target>().is_err(), "{text}");
    }
}

#[test]
fn a_reference_takes_only_the_steps_that_name_it() {
    let cases = [
        ("var.a.b", Ok(1)),
        ("self.id", Ok(0)),
        ("t_r.a[0].id", Ok(2)),
        ("data.t_d.a.id", Ok(2)),
        (r#"module.a["k"].out.x"#, Ok(3)),
        ("tofu.workspace", Ok(1)),
        ("var", Err("Invalid reference")),
        ("string", Err("Invalid reference")),
        ("each.index", Err("Invalid \"each\" attribute")),
    ];
    for (text, expected) in cases {
        let parsed = Reference::parse(&parse_traversal(&SourceFile::detached(text)).unwrap());
        assert_eq!(parsed.as_ref().map(|(_, used)| *used).map_err(|error| &*error.summary), expected, "{text}");
    }
}
