//! Reads a body whose arguments and blocks are fixed by the language, and not by a provider's schema.

use crate::{Attribute, Block, Body, Content, Diagnostics, did_you_mean};

/// The names that a body may hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Shape<'a> {
    pub attributes: &'a [&'a str],
    /// Each block type, with what its labels are called.
    pub blocks: &'a [(&'a str, &'a [&'a str])],
}

impl Shape<'_> {
    /// The members that fit. Each of the others is an error.
    pub fn read(&self, body: &Body, diagnostics: &mut Diagnostics) -> Content {
        let (content, others) = self.split(body, diagnostics);
        let block_types = || self.blocks.iter().map(|(name, _)| *name);
        for attribute in &others.attributes {
            let name = &*attribute.name;
            let hint = match self.labels(name) {
                Some(_) => format!(" It is a block: write {name} {{ … }}, with no equals sign."),
                None => {
                    did_you_mean(name, self.attributes.iter().copied().chain(block_types().filter(|_| body.has_json())))
                }
            };
            diagnostics.error(
                attribute.name_span,
                "Unsupported argument",
                format!("There is no argument named {name:?} here.{hint}"),
            );
        }
        for block in &others.blocks {
            let name = &*block.name;
            let hint = match self.attributes.contains(&name) {
                true => format!(" It is an argument: write {name} = …, with an equals sign."),
                false => did_you_mean(name, block_types()),
            };
            diagnostics.error(
                block.name_span,
                "Unsupported block type",
                format!("There is no block of type {name:?} here.{hint}"),
            );
        }
        content
    }

    /// The members that fit, and a body of the others.
    pub fn read_some(&self, body: &Body, diagnostics: &mut Diagnostics) -> (Content, Body) {
        if !body.has_json() {
            let (content, others) = self.split(body, diagnostics);
            return (content, Body::new(others.attributes, others.blocks, body.span()));
        }
        // The rest of a JSON body must stay unread until a schema says which names are blocks.
        let is_ours = |name: &str| self.attributes.contains(&name) || self.labels(name).is_some();
        let (content, others) = self.split(&body.without(&|name| !is_ours(name)), diagnostics);
        (content, body.without(&is_ours).overridden_by(&Body::new(others.attributes, others.blocks, body.span())))
    }

    fn labels(&self, block_type: &str) -> Option<&[&str]> {
        self.blocks.iter().find(|(name, _)| *name == block_type).map(|(_, labels)| *labels)
    }

    fn split(&self, body: &Body, diagnostics: &mut Diagnostics) -> (Content, Content) {
        let all = body.content(&|name| self.labels(name).map(<[_]>::len)).into_owned();
        let (mut ours, mut others) = (Content::default(), Content::default());
        diagnostics.extend(all.errors);
        (ours.attributes, others.attributes) =
            all.attributes.into_iter().partition(|it| self.attributes.contains(&&*it.name));
        (ours.blocks, others.blocks) = all.blocks.into_iter().partition(|it| self.labels(&it.name).is_some());
        ours.blocks.retain(|block| has_labels(block, self.labels(&block.name).unwrap_or_default(), diagnostics));
        (ours, others)
    }
}

fn has_labels(block: &Block, labels: &[&str], diagnostics: &mut Diagnostics) -> bool {
    if block.labels.len() == labels.len() {
        return true;
    }
    let form: String = labels.iter().map(|label| format!(" \"{}\"", label.to_uppercase())).collect();
    let detail = format!("This block's first line is written {}{form} {{.", block.name);
    match block.labels.get(labels.len()) {
        Some(extra) => diagnostics.error(extra.span, format!("Extraneous label for {}", block.name), detail),
        None => {
            diagnostics.error(block.span, format!("Missing {} for {}", labels[block.labels.len()], block.name), detail)
        }
    }
    false
}

/// The attributes of a body that may hold any, and no blocks.
pub fn just_attributes(body: &Body, diagnostics: &mut Diagnostics) -> Vec<Attribute> {
    let content = body.content(&|_| None).into_owned();
    diagnostics.extend(content.errors);
    for block in &content.blocks {
        let detail = format!("Only arguments belong here. To set one to an object, write {} = {{ … }}.", block.name);
        diagnostics.error(block.name_span, format!("Unexpected {:?} block", block.name), detail);
    }
    content.attributes
}
