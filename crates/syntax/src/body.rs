//! The inside of a file or block, the same for native, JSON and overridden input.
//!
//! JSON cannot tell a block from an attribute, so a body is read by saying which names are blocks.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Arc;

use crate::{Diagnostic, Expr, ExprKind, Name, ObjectItem, Span};

#[derive(Clone, Debug)]
pub struct Attribute {
    pub name: Name,
    pub name_span: Span,
    pub expr: Expr,
}

impl Attribute {
    pub fn span(&self) -> Span {
        self.name_span.to(self.expr.span)
    }
}

#[derive(Clone, Debug)]
pub struct Label {
    pub text: Name,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Block {
    /// The block type.
    pub name: Name,
    pub name_span: Span,
    pub labels: Vec<Label>,
    pub body: Body,
    /// The type and labels: where to report a problem with the block as a whole.
    pub span: Span,
}

/// A body's members in source order. No two attributes have the same name.
#[derive(Clone, Debug, Default)]
pub struct Content {
    pub attributes: Vec<Attribute>,
    pub blocks: Vec<Block>,
    /// What was wrong with the shape of a JSON body. The reader must report these.
    pub errors: Vec<Diagnostic>,
}

impl Content {
    pub fn attribute(&self, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|attribute| &*attribute.name == name)
    }

    pub fn expr(&self, name: &str) -> Option<&Expr> {
        self.attribute(name).map(|attribute| &attribute.expr)
    }

    pub fn blocks_of<'a>(&'a self, block_type: &'a str) -> impl Iterator<Item = &'a Block> {
        self.blocks.iter().filter(move |block| &*block.name == block_type)
    }
}

#[derive(Clone, Debug)]
pub struct Body {
    members: Arc<Members>,
    span: Span,
}

#[derive(Debug)]
enum Members {
    Native(Content),
    Json(Vec<ObjectItem>),
    Overridden { base: Body, over: Body },
}

impl Default for Body {
    fn default() -> Body {
        Body::new(vec![], vec![], Span::default())
    }
}

impl Body {
    pub fn new(attributes: Vec<Attribute>, blocks: Vec<Block>, span: Span) -> Body {
        Body { members: Arc::new(Members::Native(Content { attributes, blocks, errors: vec![] })), span }
    }

    /// Reads a JSON object, or an array of them, as one body.
    pub fn from_json(value: &Expr) -> Result<Body, Diagnostic> {
        let items = json_properties(value)?.into_iter().cloned().collect();
        Ok(Body { members: Arc::new(Members::Json(items)), span: value.span })
    }

    /// From the opening brace to the closing one.
    pub fn span(&self) -> Span {
        self.span
    }

    /// Where to report that something is missing: the opening brace.
    pub fn open_span(&self) -> Span {
        Span { end: self.span.end.min(self.span.start + 1), ..self.span }
    }

    /// Whether any part is JSON, where a nested block looks like an attribute until the reader names it.
    pub fn has_json(&self) -> bool {
        match &*self.members {
            Members::Native(_) => false,
            Members::Json(_) => true,
            Members::Overridden { base, over } => base.has_json() || over.has_json(),
        }
    }

    /// The attributes and blocks. `labels` gives the number of labels for each name that is a block type.
    ///
    /// A native body is returned as written, whatever `labels` says, so the reader checks names and label counts.
    pub fn content(&self, labels: &dyn Fn(&str) -> Option<usize>) -> Cow<'_, Content> {
        match &*self.members {
            Members::Native(content) => Cow::Borrowed(content),
            Members::Json(items) => Cow::Owned(json_content(items, labels)),
            Members::Overridden { base, over } => {
                Cow::Owned(override_content(base.content(labels).into_owned(), &over.content(labels)))
            }
        }
    }

    /// The body less the members that `remove` picks by name.
    pub fn without(&self, remove: &dyn Fn(&str) -> bool) -> Body {
        let members = match &*self.members {
            Members::Native(Content { attributes, blocks, .. }) => {
                if !attributes.iter().any(|it| remove(&it.name)) && !blocks.iter().any(|it| remove(&it.name)) {
                    return self.clone();
                }
                Members::Native(Content {
                    attributes: attributes.iter().filter(|it| !remove(&it.name)).cloned().collect(),
                    blocks: blocks.iter().filter(|it| !remove(&it.name)).cloned().collect(),
                    errors: vec![],
                })
            }
            Members::Json(items) => Members::Json(items.iter().filter(|it| !remove(&json_key(it))).cloned().collect()),
            Members::Overridden { base, over } => {
                Members::Overridden { base: base.without(remove), over: over.without(remove) }
            }
        };
        Body { members: Arc::new(members), span: self.span }
    }

    /// This body with `over` laid on top: its attributes win, and its blocks replace all those of their type.
    pub fn overridden_by(&self, over: &Body) -> Body {
        Body { members: Arc::new(Members::Overridden { base: self.clone(), over: over.clone() }), span: self.span }
    }
}

fn override_content(mut base: Content, over: &Content) -> Content {
    // A `dynamic` block counts as the blocks that it generates.
    fn generated(block: &Block) -> &str {
        block.labels.first().filter(|_| &*block.name == "dynamic").map_or(&block.name, |label| &label.text)
    }
    let replaced: HashSet<&str> =
        over.blocks.iter().map(generated).chain(over.attributes.iter().map(|it| &*it.name)).collect();
    base.attributes.retain(|attribute| !replaced.contains(&*attribute.name));
    base.blocks.retain(|block| !replaced.contains(generated(block)));
    base.attributes.extend_from_slice(&over.attributes);
    base.blocks.extend_from_slice(&over.blocks);
    base.errors.extend_from_slice(&over.errors);
    base
}

fn json_key(item: &ObjectItem) -> Name {
    match &item.key.kind {
        ExprKind::JsonString(key) => key.text.clone(),
        _ => item.key.as_str().cloned().unwrap_or_default(),
    }
}

fn wrong_json_type(value: &Expr) -> Diagnostic {
    let detail = "This place holds a block or its labels, so it takes a JSON object or an array of objects.";
    Diagnostic::error("Incorrect JSON value type", detail).at(value.span)
}

fn json_properties(value: &Expr) -> Result<Vec<&ObjectItem>, Diagnostic> {
    match &value.kind {
        ExprKind::Null => Ok(vec![]),
        ExprKind::Object(items) => Ok(items.iter().collect()),
        ExprKind::Tuple(objects) => objects.iter().try_fold(vec![], |mut items, object| {
            items.extend(object.as_map().ok_or_else(|| wrong_json_type(object))?);
            Ok(items)
        }),
        _ => Err(wrong_json_type(value)),
    }
}

fn json_content(items: &[ObjectItem], labels: &dyn Fn(&str) -> Option<usize>) -> Content {
    let mut content = Content::default();
    let mut seen = HashSet::new();
    for item in items {
        let (name, name_span) = (json_key(item), item.key.span);
        if &*name == "//" {
            continue;
        }
        if let Some(count) = labels(&name) {
            let header = Block { name, name_span, labels: vec![], body: Body::default(), span: name_span };
            if let Err(error) = json_blocks(header, count, &item.value, &mut content.blocks) {
                content.errors.push(error);
            }
        } else if seen.insert(name.clone()) {
            content.attributes.push(Attribute { name, name_span, expr: item.value.clone() });
        } else {
            let detail = format!("The argument {name:?} is set twice in this object. Keep one.");
            content.errors.push(Diagnostic::error("Duplicate argument", detail).at(name_span));
        }
    }
    content
}

/// Each of the `missing` labels is one level of nested objects; below them is a body, or an array of bodies.
fn json_blocks(header: Block, missing: usize, value: &Expr, blocks: &mut Vec<Block>) -> Result<(), Diagnostic> {
    if missing == 0 {
        let bodies = match &value.kind {
            ExprKind::Null => &[],
            ExprKind::Tuple(bodies) => &bodies[..],
            _ => std::slice::from_ref(value),
        };
        for body in bodies {
            blocks.push(Block { body: Body::from_json(body)?, ..header.clone() });
        }
        return Ok(());
    }
    let properties = json_properties(value)?;
    if properties.is_empty() {
        let detail =
            format!("A {:?} block needs a label, written as the name of a property of this object.", header.name);
        return Err(Diagnostic::error("Missing block label", detail).at(value.span));
    }
    for property in properties {
        let mut header = Block { span: property.key.span, ..header.clone() };
        header.labels.push(Label { text: json_key(property), span: property.key.span });
        json_blocks(header, missing - 1, &property.value, blocks)?;
    }
    Ok(())
}
