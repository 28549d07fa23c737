//! Prints scalars, among them strings that hold several lines or JSON.

use terrane_value::text::quote;
use terrane_value::{Data, Type, Value, json};

use super::{Edit, Look, Node, Printer, Shape, align};
use crate::text::{Style, printable};

fn embedded_json(value: Option<&Value>) -> Option<Value> {
    json::decode_plain(value?.as_str().filter(|text| text.starts_with(['{', '[']))?).ok()
}

fn is_multiline(value: Option<&Value>) -> bool {
    value.and_then(Value::as_str).is_some_and(|text| text.contains('\n'))
}

fn lines(value: Option<&Value>) -> Vec<&str> {
    match value.map(|value| value.as_str().unwrap_or("null")) {
        None => Vec::new(),
        Some(text) if text.contains('\n') => text.trim().split('\n').collect(),
        Some(text) => vec![text],
    }
}

impl Printer<'_> {
    pub(super) fn scalar(&mut self, node: &Node<'_>, before: Option<&Value>, after: Option<&Value>, look: Look) {
        let forces = node.forces_replacement || look.forced;
        match (embedded_json(before), embedded_json(after)) {
            (None, None) if is_multiline(before) || is_multiline(after) => self.heredoc(node, before, after, look),
            (None, None) => {
                let value = before.or(after).unwrap_or(&Value::NULL).clone();
                self.literal(&value);
                if let (Edit::Change, Some(after)) = (node.edit, after) {
                    self.arrow().literal(after);
                }
                self.null_suffix(node, Look { no_null: look.no_null || value.is_null(), ..look }).forces(forces);
            }
            (old, new) if node.edit == Edit::Change && old.is_some() != new.is_some() => {
                let side = |edit, before, after| Node {
                    edit,
                    forces_replacement: false,
                    shape: Shape::Scalar { before, after },
                };
                self.retyped(&side(Edit::Remove, before, None), &side(Edit::Add, None, after), look);
            }
            (old, new) => self.json(node, &old.unwrap_or(Value::NULL), &new.unwrap_or(Value::NULL), look),
        }
    }

    fn literal(&mut self, value: &Value) {
        match value.data() {
            Data::Bool(value) => self.out.put(value),
            Data::Number(number) if number.is_zero() => self.out.push("0"),
            Data::Number(number) => self.out.put(number),
            Data::String(text) => self.out.push(&quote(text)),
            _ => self.out.paint(Style::Grey, "null"),
        };
    }

    fn heredoc(&mut self, node: &Node<'_>, before: Option<&Value>, after: Option<&Value>, look: Look) {
        let (old, new) = (lines(before), lines(after));
        self.push("<<-EOT").forces(node.forces_replacement || look.forced).push("\n");
        for slot in align::lines((&old, &new)) {
            let (edit, line) = match slot {
                (Some(at), Some(_)) => (Edit::Keep, old[at]),
                (Some(at), None) => (Edit::Remove, old[at]),
                (None, at) => (Edit::Add, at.map_or("", |at| new[at])),
            };
            let edit = if node.edit == Edit::Change { edit } else { Edit::Keep };
            self.start(look.inner(), edit).push(&printable(line)).push("\n");
        }
        self.start(look, Edit::Keep).push("EOT").null_suffix(node, look);
    }

    fn json(&mut self, node: &Node<'_>, before: &Value, after: &Value, look: Look) {
        let document = Node::of_value(before, after, &Type::Dynamic);
        let only_layout = node.edit == Edit::Change && document.edit == Edit::Keep;
        let remark = match (only_layout, node.forces_replacement) {
            (true, true) => " # whitespace changes force replacement",
            (true, false) => " # whitespace changes",
            (false, _) => "",
        };
        let forces = !only_layout && (node.forces_replacement || look.forced);
        let inner = Look { no_null: true, everything: look.everything || only_layout, ..look.inner() };
        if before.children().chain(after.children()).next().is_none() {
            self.push("jsonencode(").node(&document, inner);
            self.push(")").push(remark).forces(forces);
        } else {
            let edit = if document.edit == Edit::Change { Edit::Change } else { Edit::Keep };
            self.push("jsonencode(").push(remark).push("\n").start(inner, edit).node(&document, inner);
            self.forces(forces).push("\n").start(look, Edit::Keep).push(")").null_suffix(node, look);
        }
    }
}
