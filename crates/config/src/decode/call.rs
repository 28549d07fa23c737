//! `module` blocks.

use terrane_syntax::{Block, Content, Shape, just_attributes};

use super::Decoder;
use crate::{ModuleCall, PassedProvider};

pub(super) const CALL: Shape = Shape {
    attributes: &["source", "version", "count", "for_each", "depends_on", "providers", "ignore_nested_deprecations"],
    blocks: &[("_", &[]), ("lifecycle", &[]), ("locals", &[]), ("provider", &["type"])],
};

const LIFECYCLE: Shape = Shape { attributes: &["enabled"], blocks: &[] };

impl Decoder<'_> {
    pub(super) fn call(&mut self, block: &Block) -> ModuleCall {
        self.check_name(&block.labels[0].text, block.labels[0].span, "Invalid module instance name");
        let (content, rest) = self.read_meta(block, CALL, &["locals", "provider"]);
        let lifecycle = self.single(&content, "lifecycle").map(|it| self.read(&it.body, LIFECYCLE)).unwrap_or_default();
        ModuleCall {
            name: block.labels[0].text.clone(),
            source: self.required(block, &content, "source"),
            version: content.expr("version").cloned(),
            arguments: just_attributes(&rest, &mut self.diagnostics)
                .into_iter()
                .map(|it| (it.name.clone(), it))
                .collect(),
            providers: self.passed_providers(&content),
            repetition: self.repetition(&content, &lifecycle),
            depends_on: self.traversals(&content, "depends_on"),
            ignore_nested_deprecations: self.flag(&content, "ignore_nested_deprecations").unwrap_or(false),
            span: block.span,
        }
    }

    pub fn passed_providers(&mut self, content: &Content) -> Vec<PassedProvider> {
        let mut passed: Vec<PassedProvider> = vec![];
        let Some(expr) = content.expr("providers") else { return passed };
        let Some(items) = expr.as_map() else {
            self.error(
                expr.span,
                "Invalid expression",
                "providers takes a map written out in braces, as in { aws = aws.west }.",
            );
            return passed;
        };
        for item in items {
            let (Some(in_child), Some(in_parent)) = (self.provider_ref(&item.key), self.provider_ref(&item.value))
            else {
                continue;
            };
            if in_child.key.is_some() {
                let detail = "An instance key belongs on the right, where it picks what to pass.";
                self.error(in_child.span, "Invalid module provider configuration", detail);
            }
            if let Some(first) = passed.iter().find(|it| (&it.name, &it.alias) == (&in_child.name, &in_child.alias)) {
                self.duplicate(
                    in_child.span,
                    "Duplicate provider address",
                    &format!("entry for {in_child}"),
                    first.span,
                );
                continue;
            }
            passed.push(PassedProvider { name: in_child.name, alias: in_child.alias, span: in_child.span, in_parent });
        }
        passed
    }
}
