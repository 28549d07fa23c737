//! What people write.

use std::fmt::{Debug, Display};
use std::path::Path;
use std::str::FromStr;

use terrane_config::address::{InstanceAddr, ModuleAddr, ProviderAddr, ProviderSource, Target};
use terrane_config::{Loader, Snapshot};
use terrane_lang::{Environment, Scope, evaluate};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, SourceFile, Sources, Traversal, parse_expression, parse_template};
use terrane_value::{Type, Value, convert, json, literal};

fn load(name: &str, bytes: &[u8]) -> bool {
    let snapshot = Snapshot::from_files([(name, &*String::from_utf8_lossy(bytes))]);
    let mut diagnostics = Diagnostics::new();
    Loader::from_snapshot(&Sources::new(), &snapshot).config(Path::new("."), &mut diagnostics);
    !diagnostics.has_errors()
}

pub fn hcl(bytes: &[u8]) -> bool {
    let format = |bytes| terrane_syntax::format("main.tf", bytes, &Sources::new());
    if let Ok(formatted) = &format(bytes) {
        format(formatted).expect("formatted text parses");
    }
    load("main.tf", bytes)
}

pub fn hcl_json(bytes: &[u8]) -> bool {
    load("main.tf.json", bytes)
}

/// Gives `input` the input's text, and `var.NAME` an unknown of the type that it names.
struct Names<'a>(&'a str);

impl Scope for Names<'_> {
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic> {
        if &*reference.root == "input" {
            return Ok((self.0.into(), 0));
        }
        let text = reference.to_string();
        let kinds = [("string", Type::String), ("number", Type::Number), ("bool", Type::Bool)];
        let collections = [Type::list, Type::set, Type::map].map(|of| of(Type::String));
        let mut types = kinds.into_iter().chain(["list", "set", "map"].into_iter().zip(collections));
        let ty = types.find(|(name, _)| text.contains(name)).map_or(Type::Dynamic, |(_, ty)| ty);
        Ok((Value::unknown(ty), reference.steps.len().min(1)))
    }
}

/// Also puts the result through what any value may meet later.
fn run(expr: &Expr, input: &str) -> bool {
    let Ok(value) = evaluate(expr, &Names(input), &Environment { pure_only: true, ..Environment::default() }) else {
        return false;
    };
    literal::console(&value);
    let value = value.unmarked();
    assert_eq!(convert(&value, value.ty()).as_ref(), Ok(&value));
    let bytes = terrane_value::msgpack::encode(&value, &Type::Dynamic).expect("an unmarked value encodes");
    let decoded = terrane_value::msgpack::decode(&bytes, &Type::Dynamic).expect("and decodes");
    assert_eq!(decoded.ty(), value.ty());
    if let Ok(text) = json::encode(&value, &Type::Dynamic) {
        assert_eq!(json::decode(&text, &Type::Dynamic).expect("what was written reads").ty(), value.ty());
    }
    true
}

fn parse_and_run(bytes: &[u8], parse: fn(&SourceFile) -> Result<Expr, Diagnostics>) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // Every function that reads the disk has this in its name.
    let reads_disk = text.contains("file");
    parse(&SourceFile::detached(&*text)).is_ok_and(|expr| !reads_disk && run(&expr, &text))
}

pub fn expression(bytes: &[u8]) -> bool {
    parse_and_run(bytes, parse_expression)
}

pub fn template(bytes: &[u8]) -> bool {
    parse_and_run(bytes, parse_template)
}

/// YAML, JSON or CSV.
pub fn document(bytes: &[u8]) -> bool {
    let calls = ["yamldecode(yamlencode(yamldecode(input)))", "jsondecode(input)", "csvdecode(input)"];
    let parse = |call| parse_expression(&SourceFile::detached(call)).expect("the call is valid");
    calls.map(|call| run(&parse(call), &String::from_utf8_lossy(bytes))).contains(&true)
}

pub fn address(bytes: &[u8]) -> bool {
    fn reads_back<T: FromStr + Display + Debug + PartialEq>(text: &str) -> bool {
        let Ok(parsed) = text.parse::<T>() else { return false };
        assert_eq!(parsed.to_string().parse::<T>().ok(), Some(parsed));
        true
    }
    let checks = [
        reads_back::<InstanceAddr>,
        reads_back::<ModuleAddr>,
        reads_back::<ProviderAddr>,
        reads_back::<ProviderSource>,
        reads_back::<Target>,
    ];
    checks.map(|check| check(&String::from_utf8_lossy(bytes))).contains(&true)
}
