//! Reads one body of a settings file into Rust values, and reports each mistake at its position.

use serde::de::DeserializeOwned;
use terrane_syntax::{Block, Body, Content, Diagnostics, Span, did_you_mean};
use terrane_value::json;

pub struct Section<'a> {
    content: Content,
    opening: Span,
    /// The name of each kind of block that may appear, and how many labels it takes.
    blocks: &'a [(&'a str, usize)],
    asked: Vec<String>,
    diagnostics: &'a mut Diagnostics,
}

impl<'a> Section<'a> {
    pub fn new(body: &Body, blocks: &'a [(&'a str, usize)], diagnostics: &'a mut Diagnostics) -> Self {
        let content = body.content(&|_| None).into_owned();
        Self { content, opening: body.open_span(), blocks, asked: Vec::new(), diagnostics }
    }

    pub fn names(&self) -> Vec<String> {
        self.content.attributes.iter().map(|attribute| attribute.name.to_string()).collect()
    }

    pub fn optional<T: DeserializeOwned>(&mut self, name: &str) -> Option<T> {
        self.checked(name, Ok)
    }

    pub fn required<T: DeserializeOwned, U>(
        &mut self,
        name: &str,
        check: impl FnOnce(T) -> Result<U, String>,
    ) -> Option<U> {
        if self.content.attribute(name).is_none() {
            self.diagnostics.error(self.opening, "Missing required argument", format!("This block needs {name:?}."));
        }
        self.checked(name, check)
    }

    /// An optional argument that must also pass `check`.
    pub fn checked<T: DeserializeOwned, U>(
        &mut self,
        name: &str,
        check: impl FnOnce(T) -> Result<U, String>,
    ) -> Option<U> {
        self.asked.push(name.to_owned());
        let expr = &self.content.attribute(name)?.expr;
        let value = self.diagnostics.ok(terrane_lang::evaluate_constant(expr))?;
        let convert = || -> Result<T, Box<dyn std::error::Error>> {
            // Going through a tree keeps a position in the JSON text out of the message.
            Ok(serde_json::from_value(serde_json::from_str(&json::encode_plain(&value)?)?)?)
        };
        let result = convert().map_err(|error| error.to_string()).and_then(check);
        result
            .map_err(|reason| {
                self.diagnostics.error(expr.span, "Invalid setting", format!("{name} is not valid: {reason}."))
            })
            .ok()
    }

    /// Reports whatever was not asked for, and returns the well-formed blocks.
    pub fn finish(self) -> Vec<Block> {
        let Self { content, blocks, asked, diagnostics, .. } = self;
        for attribute in
            content.attributes.iter().filter(|attribute| !asked.iter().any(|name| *name == *attribute.name))
        {
            let hint = did_you_mean(&attribute.name, &asked);
            diagnostics.error(
                attribute.name_span,
                "Unsupported argument",
                format!("{:?} is not a setting here.{hint}", attribute.name),
            );
        }
        let is_well_formed = |block: &Block| {
            let (summary, detail) = match blocks.iter().find(|(name, _)| **name == *block.name) {
                Some((_, labels)) if *labels == block.labels.len() => return true,
                Some((name, 0)) => ("Extraneous label", format!("A {name} block takes no label.")),
                Some((name, _)) => ("Wrong number of labels", format!("A {name} block takes one label.")),
                None => {
                    let hint = did_you_mean(&block.name, blocks.iter().map(|(name, _)| name));
                    ("Unsupported block type", format!("A {:?} block does not belong here.{hint}", block.name))
                }
            };
            diagnostics.error(block.name_span, summary, detail);
            false
        };
        let mut found = content.blocks;
        found.retain(is_well_formed);
        found
    }
}
