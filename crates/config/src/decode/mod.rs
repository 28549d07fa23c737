//! Turns the parsed files of one folder into a [`Module`], with every check that needs no other module.

mod arguments;
mod call;
mod overrides;
mod provider;
mod provisioner;
mod refactor;
mod resource;
mod settings;
mod values;

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use terrane_syntax::{Block, Body, Diagnostic, Diagnostics, Shape, Sources, Span, just_attributes};

use crate::address::Mode;
use crate::{Dialect, Local, Module};

const NAME: &[&str] = &["name"];
const TYPE_AND_NAME: &[&str] = &["type", "name"];

const FILE: Shape = Shape {
    attributes: &[],
    blocks: &[
        ("terraform", &[]),
        ("provider", NAME),
        ("variable", NAME),
        ("locals", &[]),
        ("output", NAME),
        ("module", NAME),
        ("resource", TYPE_AND_NAME),
        ("data", TYPE_AND_NAME),
        ("ephemeral", TYPE_AND_NAME),
        ("check", NAME),
        ("moved", &[]),
        ("import", &[]),
        ("removed", &[]),
        // Known only to be refused by name.
        ("required_providers", &[]),
        ("action", TYPE_AND_NAME),
        ("list", TYPE_AND_NAME),
    ],
};

/// Builds a module from its ordinary files and its override files, each in order of name.
pub(crate) fn module(files: &[Body], overrides: &[Body], dialect: Dialect, sources: &Sources) -> (Module, Diagnostics) {
    let mut decoder = Decoder::new(dialect, sources);
    let mut blocks: Vec<Block> = files.iter().flat_map(|file| decoder.read(file, FILE).blocks).collect();
    let overrides: Vec<Block> = overrides.iter().flat_map(|file| decoder.read(file, FILE).blocks).collect();

    // Settings come first, because they say what each provider's name means.
    decoder.settings(&blocks, &overrides);
    let unsupported = settings::check_version(&decoder.module);
    if unsupported.has_errors() {
        // Whatever else is wrong may be right in the version that the module asks for.
        return (decoder.module, unsupported);
    }
    decoder.apply_overrides(&mut blocks, &overrides);
    blocks.iter().for_each(|block| decoder.declare(block));
    overrides.iter().filter(|block| &*block.name == "locals").for_each(|block| decoder.override_locals(block));
    decoder.check_provider_use();
    decoder.check_imports();
    (decoder.module, decoder.diagnostics)
}

pub(crate) struct Decoder<'a> {
    pub module: Module,
    pub diagnostics: Diagnostics,
    pub sources: &'a Sources,
}

/// Adds a declaration to its table, unless the name is taken. Then it gives the earlier declaration.
fn insert_new<K: Ord, V>(value: V, key: K, table: &mut BTreeMap<K, V>) -> Option<&V> {
    match table.entry(key) {
        Entry::Occupied(first) => Some(first.into_mut()),
        Entry::Vacant(place) => {
            place.insert(value);
            None
        }
    }
}

impl<'a> Decoder<'a> {
    pub fn new(dialect: Dialect, sources: &'a Sources) -> Decoder<'a> {
        Decoder { module: Module { dialect, ..Module::default() }, diagnostics: Diagnostics::new(), sources }
    }

    fn declare(&mut self, block: &Block) {
        let name = || block.labels[0].text.clone();
        let (summary, first) = match &*block.name {
            "variable" => (
                "Duplicate variable declaration",
                insert_new(self.variable(block), name(), &mut self.module.variables).map(|it| it.span),
            ),
            "output" => (
                "Duplicate output definition",
                insert_new(self.output(block), name(), &mut self.module.outputs).map(|it| it.span),
            ),
            "module" => (
                "Duplicate module call",
                insert_new(self.call(block), name(), &mut self.module.calls).map(|it| it.span),
            ),
            "check" => (
                "Duplicate check configuration",
                insert_new(self.check(block), name(), &mut self.module.checks).map(|it| it.span),
            ),
            "resource" => return drop(self.declare_resource(block, Mode::Managed, None)),
            "data" => return drop(self.declare_resource(block, Mode::Data, None)),
            "ephemeral" => return drop(self.declare_resource(block, Mode::Ephemeral, None)),
            "provider" => return self.declare_provider(block),
            "locals" => return self.declare_locals(block),
            "moved" => return self.declare_moved(block),
            "import" => return self.declare_import(block),
            "removed" => return self.declare_removed(block),
            "required_providers" => {
                return self.error(
                    block.span,
                    "Invalid required_providers block",
                    "This block belongs inside a terraform block.",
                );
            }
            "action" => return self.refuse(block.span, "actions"),
            "list" => return self.refuse(block.span, "queries"),
            _ => return,
        };
        if let Some(first) = first {
            self.duplicate(block.span, summary, &format!("{} {:?}", block.name, name()), first);
        }
    }

    fn locals(&mut self, block: &Block) -> Vec<Local> {
        let attributes = just_attributes(&block.body, &mut self.diagnostics);
        attributes.iter().for_each(|it| self.check_name(&it.name, it.name_span, "Invalid local value name"));
        attributes.into_iter().map(|it| Local { span: it.span(), name: it.name, expr: it.expr }).collect()
    }

    fn declare_locals(&mut self, block: &Block) {
        for local in self.locals(block) {
            let (name, span) = (local.name.clone(), local.span);
            if let Some(first) = insert_new(local, name.clone(), &mut self.module.locals).map(|it| it.span) {
                self.duplicate(span, "Duplicate local value definition", &format!("local.{name}"), first);
            }
        }
    }

    pub fn error(&mut self, span: Span, summary: impl Into<String>, detail: impl Into<String>) {
        self.diagnostics.error(span, summary, detail);
    }

    pub fn duplicate(&mut self, span: Span, summary: &str, what: &str, first: Span) {
        let detail =
            format!("There is already one {what}, at {}. Rename or remove one of the two.", self.sources.locate(first));
        self.error(span, summary, detail);
    }

    fn refuse(&mut self, span: Span, feature: &str) {
        self.diagnostics.push(unsupported_feature(feature).at(span));
    }
}

/// For a feature of Terraform's that is refused by name.
pub(crate) fn unsupported_feature(feature: &str) -> Diagnostic {
    let detail = format!(
        "terrane does not support Terraform's {feature}. Run this configuration with Terraform, or remove them."
    );
    Diagnostic::error(format!("Terraform's {feature} are not supported"), detail)
}
