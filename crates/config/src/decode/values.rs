//! `variable`, `output` and `check` blocks.

use terrane_lang::{References, TypeConstraint, evaluate_constant};
use terrane_syntax::{Block, Content, Expr, Shape};
use terrane_value::{Type, Value};

use super::call::CALL;
use super::{Decoder, TYPE_AND_NAME};
use crate::address::Mode;
use crate::{Check, Output, Variable};

pub(super) const VARIABLE: Shape = Shape {
    attributes: &["description", "default", "type", "sensitive", "ephemeral", "deprecated", "nullable", "const"],
    blocks: &[("validation", &[])],
};

pub(super) const OUTPUT: Shape = Shape {
    attributes: &["description", "value", "type", "depends_on", "sensitive", "ephemeral", "deprecated"],
    blocks: &[("precondition", &[]), ("postcondition", &[])],
};

const CHECK: Shape = Shape { attributes: &[], blocks: &[("data", TYPE_AND_NAME), ("assert", &[])] };

impl Decoder<'_> {
    pub fn variable(&mut self, block: &Block) -> Variable {
        let (name, name_span) = (block.labels[0].text.clone(), block.labels[0].span);
        self.check_name(&name, name_span, "Invalid variable name");
        if CALL.attributes.contains(&&*name) || CALL.blocks.iter().any(|(reserved, _)| **reserved == *name) {
            let detail =
                format!("{name:?} has its own meaning in a module block, so no caller could set this variable.");
            self.error(name_span, "Invalid variable name", detail);
        }
        let content = self.read(&block.body, VARIABLE);
        let mut variable = Variable {
            name,
            description: self.text(&content, "description"),
            constraint: self.constraint(&content).unwrap_or_default(),
            has_type: content.expr("type").is_some(),
            default: None,
            nullable: self.flag(&content, "nullable").unwrap_or(true),
            sensitive: self.flag(&content, "sensitive").unwrap_or(false),
            ephemeral: self.flag(&content, "ephemeral").unwrap_or(false),
            constant: self.flag(&content, "const").unwrap_or(false),
            deprecated: self.deprecation(&content),
            validations: self.conditions(&content, "validation"),
            span: block.span,
        };
        // A broken default still makes the variable optional, so that callers get no errors of their own for it.
        variable.default = content.expr("default").map(|expr| self.default(&variable, expr).unwrap_or(Value::DYNAMIC));
        if variable.constant && (variable.sensitive || variable.ephemeral) {
            let detail =
                "A const variable is used while the configuration loads, so it can be neither sensitive nor ephemeral.";
            self.error(block.span, "Invalid const variable", detail);
        }
        for validation in &variable.validations {
            let references = References::of_expr(&validation.condition).traversals;
            if !references.is_empty()
                && !references.iter().any(|it| &*it.root == "var" && it.attr(0) == Some(&variable.name))
            {
                let detail = format!("This condition is there to test var.{}, so it must refer to it.", variable.name);
                self.error(validation.condition.span, "Invalid variable validation condition", detail);
            }
        }
        variable
    }

    fn constraint(&mut self, content: &Content) -> Option<TypeConstraint> {
        self.diagnostics.ok(TypeConstraint::parse(content.expr("type")?))
    }

    fn default(&mut self, variable: &Variable, expr: &Expr) -> Option<Value> {
        let value = self.diagnostics.ok(evaluate_constant(expr))?;
        let detail = match variable.constraint.apply(&value) {
            Ok(value) if value.is_null() && !variable.nullable => {
                "With nullable = false, the default cannot be null.".to_owned()
            }
            Ok(converted) => {
                self.warn_of_dropped_attributes(expr, &variable.constraint.ty);
                return Some(converted);
            }
            Err(problem) => format!("This default does not fit the variable's type: {problem}."),
        };
        self.error(expr.span, "Invalid default value for variable", detail);
        None
    }

    /// Conversion drops attributes that an object type lacks, which hides misspellings.
    fn warn_of_dropped_attributes(&mut self, expr: &Expr, ty: &Type) {
        for (position, item) in expr.as_list().unwrap_or_default().iter().enumerate() {
            if let Some(ty) = ty.element().or_else(|| ty.as_tuple()?.get(position)) {
                self.warn_of_dropped_attributes(item, ty);
            }
        }
        for item in expr.as_map().unwrap_or_default() {
            let Some(key) = item.key.as_str() else { continue };
            match ty.element().or_else(|| ty.attribute(key)) {
                Some(ty) => self.warn_of_dropped_attributes(&item.value, ty),
                None if ty.is_object() => {
                    let detail =
                        format!("The variable's type has no attribute {key:?} here, so this value is dropped.");
                    self.diagnostics.warning(item.key.span, "Object attribute is ignored", detail);
                }
                None => {}
            }
        }
    }

    fn deprecation(&mut self, content: &Content) -> Option<String> {
        let message = self.text(content, "deprecated")?;
        if message.trim().is_empty() {
            self.error(
                content.expr("deprecated")?.span,
                "Invalid `deprecated` value",
                "This message cannot be empty. Say what to use instead.",
            );
        }
        Some(message)
    }

    pub(super) fn output(&mut self, block: &Block) -> Output {
        self.check_name(&block.labels[0].text, block.labels[0].span, "Invalid output name");
        let content = self.read(&block.body, OUTPUT);
        for postcondition in content.blocks_of("postcondition") {
            self.error(
                postcondition.name_span,
                "Postconditions are not allowed",
                "An output can have only preconditions.",
            );
        }
        Output {
            name: block.labels[0].text.clone(),
            description: self.text(&content, "description"),
            value: self.required(block, &content, "value"),
            constraint: self.constraint(&content),
            sensitive: self.flag(&content, "sensitive").unwrap_or(false),
            ephemeral: self.flag(&content, "ephemeral").unwrap_or(false),
            deprecated: self.deprecation(&content),
            depends_on: self.traversals(&content, "depends_on"),
            preconditions: self.conditions(&content, "precondition"),
            span: block.span,
        }
    }

    pub(super) fn check(&mut self, block: &Block) -> Check {
        let name = block.labels[0].text.clone();
        self.check_name(&name, block.labels[0].span, "Invalid check block name");
        let content = self.read(&block.body, CHECK);
        let data =
            self.single(&content, "data").map(|data| self.declare_resource(data, Mode::Data, Some(name.clone())));
        let asserts = self.conditions(&content, "assert");
        if asserts.is_empty() {
            self.error(block.span, "Zero assert blocks", "A check block needs at least one assert block.");
        }
        Check { name, data, asserts, span: block.span }
    }
}
