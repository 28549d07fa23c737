//! Prints a tree of nodes.

use std::borrow::Cow;

use terrane_syntax::is_identifier;
use terrane_value::text::quote;

use super::{BlockGroup, Edit, Members, Node, Shape};
use crate::text::{Style, Text, counted};

/// What a node inherits from those around it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Look {
    pub depth: usize,
    /// Shows what doesn't change, too.
    pub everything: bool,
    /// Leaves out `-> null`, since an outer line says it.
    pub no_null: bool,
    /// The container's `# forces replacement` is shown on this node.
    pub forced: bool,
}

impl Look {
    pub(super) fn inner(self) -> Look {
        Look { depth: self.depth + 1, forced: false, ..self }
    }
}

pub(crate) struct Printer<'a> {
    pub out: &'a mut Text,
    /// Whether lines have a column for `+`, `-` and `~`.
    pub symbols: bool,
    pub show_sensitive: bool,
}

/// These identify an object, so they are shown even when they don't change.
const ALWAYS_SHOWN: [&str; 3] = ["id", "name", "tags"];

fn attribute_name(name: &str) -> Cow<'_, str> {
    if is_identifier(name) { name.into() } else { quote(name).into() }
}

impl Printer<'_> {
    pub fn node(&mut self, node: &Node<'_>, look: Look) {
        let forces = node.forces_replacement || look.forced;
        match &node.shape {
            Shape::Scalar { before, after } => self.scalar(node, *before, *after, look),
            Shape::Unknown { before } => {
                if let Some(before) = before {
                    self.node(before, Look { no_null: true, ..look });
                    self.out.push(" -> ");
                }
                self.push("(known after apply)").forces(forces);
            }
            Shape::Secret { inner, .. } if self.show_sensitive => self.node(inner, look),
            Shape::Secret { is_block: false, .. } => {
                _ = self.push("(sensitive value)").null_suffix(node, look).forces(forces)
            }
            Shape::Secret { is_block: true, .. } => {
                self.push("{").forces(forces).push("\n");
                self.start(look, Edit::Keep).push("  # At least one attribute in this block is (or was) sensitive,\n");
                self.start(look, Edit::Keep).push("  # so its contents will not be displayed.\n");
                self.start(look, Edit::Keep).push("}");
            }
            Shape::WriteOnly => _ = self.push("(write-only attribute)").forces(forces).null_suffix(node, look),
            Shape::Retyped(sides) => self.retyped(&sides[0], &sides[1], look),
            Shape::List { items, nested } => self.enclose(node, look, ["[", "]"], items.is_empty(), forces, |this| {
                this.items(items, Look { no_null: true, ..look.inner() }, !nested);
            }),
            Shape::Set { items, nested } => {
                let forced = *nested && node.forces_replacement;
                self.enclose(node, look, ["[", "]"], items.is_empty(), forces && !forced, |this| {
                    this.items(items, Look { no_null: true, forced, ..look.inner() }, false);
                });
            }
            Shape::Map { entries, nested } => {
                let forced = *nested && node.forces_replacement;
                self.enclose(node, look, ["{", "}"], entries.is_empty(), forces && !forced, |this| {
                    let no_null = *nested || node.edit == Edit::Remove;
                    this.entries(entries, Look { no_null, forced, ..look.inner() }, !nested);
                });
            }
            Shape::Object { attributes, nested } => {
                self.enclose(node, look, ["{", "}"], attributes.is_empty(), forces, |this| {
                    this.attributes(attributes, Look { no_null: !nested, ..look.inner() });
                });
            }
            Shape::Block { attributes, groups } => {
                let empty = attributes.is_empty() && groups.is_empty();
                self.enclose(node, Look { no_null: true, ..look }, ["{", "}"], empty, forces, |this| {
                    this.attributes(attributes, look.inner());
                    this.blocks(groups, look.inner(), !attributes.is_empty());
                });
            }
        }
    }

    pub(super) fn retyped(&mut self, before: &Node<'_>, after: &Node<'_>, look: Look) {
        self.node(before, Look { no_null: true, ..look });
        self.arrow().node(after, look);
    }

    fn enclose(
        &mut self,
        node: &Node<'_>,
        look: Look,
        [open, close]: [&str; 2],
        empty: bool,
        forces: bool,
        body: impl FnOnce(&mut Self),
    ) {
        if empty {
            self.push(open).push(close).null_suffix(node, look).forces(forces);
        } else {
            body(self.push(open).forces(forces).push("\n"));
            self.start(look, Edit::Keep).push(close).null_suffix(node, look);
        }
    }

    /// With `context`, the unchanged neighbours of each change are shown, and the others are counted where they stand.
    fn items(&mut self, items: &[Node<'_>], look: Look, context: bool) {
        let changes = |at: usize| items.get(at).is_some_and(|item| item.edit != Edit::Keep);
        let mut hidden = 0;
        for (at, item) in items.iter().enumerate() {
            let is_neighbour = context && (changes(at + 1) || (at > 0 && changes(at - 1)));
            if !(changes(at) || is_neighbour || look.everything) {
                hidden += 1;
                continue;
            }
            if context {
                self.hidden(std::mem::take(&mut hidden), "element", look);
            }
            self.line(item, look).node(item, Look { everything: look.everything || !changes(at), ..look });
            self.push(",\n");
        }
        self.hidden(hidden, "element", look);
    }

    fn entries(&mut self, entries: &Members<'_>, look: Look, aligned: bool) {
        let keys: Vec<_> = entries.iter().map(|(key, _)| quote(key)).collect();
        let width = keys.iter().map(String::len).max().filter(|_| aligned).unwrap_or(0);
        let mut hidden = 0;
        for (key, (_, entry)) in keys.iter().zip(entries) {
            if entry.edit == Edit::Keep && !look.everything {
                hidden += 1;
            } else {
                self.line(entry, look).assign(key, width).node(entry, look);
                self.push(if matches!(entry.shape, Shape::Object { .. }) { ",\n" } else { "\n" });
            }
        }
        self.hidden(hidden, "element", look);
    }

    fn attributes(&mut self, attributes: &Members<'_>, look: Look) {
        let names: Vec<_> = attributes.iter().map(|(name, _)| attribute_name(name)).collect();
        let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
        let mut hidden = 0;
        for (name, (_, attribute)) in names.iter().zip(attributes) {
            let look = Look { everything: look.everything || ALWAYS_SHOWN.contains(&&**name), ..look };
            if attribute.edit == Edit::Keep && !look.everything {
                hidden += 1;
            } else {
                self.line(attribute, look).assign(name, width).node(attribute, look);
                self.push("\n");
            }
        }
        self.hidden(hidden, "attribute", look);
    }

    fn blocks(&mut self, groups: &[BlockGroup<'_>], look: Look, spaced: bool) {
        let mut hidden = 0;
        for group in groups {
            let shown: Vec<_> =
                group.blocks.iter().filter(|(_, block)| block.edit != Edit::Keep || look.everything).collect();
            hidden += group.blocks.len() - shown.len();
            if spaced && !shown.is_empty() {
                self.push("\n");
            }
            for (label, block) in shown {
                self.line(block, look).push(&attribute_name(group.name)).push(" ");
                if let Some(label) = label {
                    self.push(&quote(label)).push(" ");
                }
                self.node(block, Look { forced: group.forces_replacement, ..look });
                self.push("\n");
            }
        }
        if hidden > 0 {
            self.push("\n").hidden(hidden, "block", look);
        }
    }

    /// Starts a node's line, after a warning if it becomes or stops being sensitive.
    fn line(&mut self, node: &Node<'_>, look: Look) -> &mut Self {
        if let Shape::Secret { inner, before, after, is_block } = &node.shape
            && before != after
            && matches!(inner.edit, Edit::Keep | Edit::Change)
        {
            let subject = if *is_block { "block" } else { "attribute value" };
            let (first, second) = match after {
                true => ("be marked as sensitive and will not", "display in UI output "),
                false => ("no longer be marked as sensitive", ""),
            };
            let unchanged = if inner.edit == Edit::Keep && !is_block { " The value is unchanged." } else { "" };
            self.out.spaces(look.depth * 4).push("  # ").paint(Style::Yellow, "Warning");
            self.out.put(format_args!(": this {subject} will {first}\n")).spaces(look.depth * 4);
            self.out.put(format_args!("  # {second}after applying this change.{unchanged}\n"));
        }
        self.start(look, node.edit)
    }

    pub fn start(&mut self, look: Look, edit: Edit) -> &mut Self {
        self.out.spaces(look.depth * 4);
        if self.symbols {
            match edit {
                Edit::Keep => self.out.push("    "),
                Edit::Add => self.out.push("  ").paint(Style::Green, '+').push(" "),
                Edit::Remove => self.out.push("  ").paint(Style::Red, '-').push(" "),
                Edit::Change => self.out.push("  ").paint(Style::Yellow, '~').push(" "),
            };
        }
        self
    }

    pub fn assign(&mut self, name: &str, width: usize) -> &mut Self {
        self.out.push(name).spaces(width.saturating_sub(name.chars().count())).push(" = ");
        self
    }

    fn hidden(&mut self, count: usize, noun: &str, look: Look) {
        if count > 0 {
            let what = counted(count, &format!("unchanged {noun}"));
            self.start(look, Edit::Keep).out.paint(Style::Grey, format_args!("# ({what} hidden)")).push("\n");
        }
    }

    pub(super) fn push(&mut self, text: &str) -> &mut Self {
        self.out.push(text);
        self
    }

    pub(super) fn arrow(&mut self) -> &mut Self {
        self.out.push(" ").paint(Style::Yellow, "->").push(" ");
        self
    }

    pub(super) fn null_suffix(&mut self, node: &Node<'_>, look: Look) -> &mut Self {
        if node.edit == Edit::Remove && !look.no_null {
            self.out.push(" ").paint(Style::Grey, "-> null");
        }
        self
    }

    pub(super) fn forces(&mut self, forces: bool) -> &mut Self {
        if forces {
            self.out.push(" ").paint(Style::Red, "# forces replacement");
        }
        self
    }
}
