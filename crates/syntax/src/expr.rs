//! The expression tree, and the readings of an expression that need no evaluation.

use std::sync::Arc;

use crate::{Diagnostic, Name, Span, Step, StepKind, Traversal};

/// An expression. Cloning it copies no children.
#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Null,
    Bool(bool),
    /// A number written as digits alone that fits.
    Int(i64),
    /// Any other number, as written. It has a sign only in JSON.
    Number(Name),
    /// Text with escapes, strip markers and heredoc indentation resolved, but not normalised.
    String(Name),
    /// A bare name as an object key, which means that string.
    Keyword(Name),
    /// A string in a JSON file, whose meaning depends on where it is used.
    JsonString(JsonString),
    /// Parts that are each converted to a string, then joined. `%{if}` is a `Conditional` part.
    Template(Arc<[Expr]>),
    /// `"${x}"`, which is `x` unconverted.
    TemplateWrap(Arc<Expr>),
    /// `%{for}`: a `For` that makes a tuple, whose elements are joined as strings.
    TemplateJoin(Arc<Expr>),
    /// A variable with all the static steps that follow it.
    Traversal(Traversal),
    /// `.name` after something that is not a `Traversal`.
    GetAttr {
        object: Arc<Expr>,
        name: Name,
        name_span: Span,
    },
    Index {
        collection: Arc<Expr>,
        key: Arc<Expr>,
    },
    /// `each` is evaluated for every element of `source`, which its innermost `SplatItem` stands for.
    Splat {
        source: Arc<Expr>,
        each: Arc<Expr>,
    },
    SplatItem,
    Call(Arc<Call>),
    Tuple(Arc<[Expr]>),
    /// Items in source order. A key that is a bare `Traversal` (`a.b = 1`) is ambiguous, and an error to evaluate.
    Object(Arc<[ObjectItem]>),
    For(Arc<For>),
    Conditional {
        condition: Arc<Expr>,
        then: Arc<Expr>,
        otherwise: Arc<Expr>,
    },
    Unary {
        op: UnaryOp,
        operand: Arc<Expr>,
    },
    Binary {
        op: BinaryOp,
        left: Arc<Expr>,
        right: Arc<Expr>,
    },
    Parens(Arc<Expr>),
    /// Text that did not parse. Evaluating it gives this error.
    Invalid(Diagnostic),
}

#[derive(Clone, Debug)]
pub struct JsonString {
    pub text: Name,
    /// What to evaluate. It is absent when `text` has no template syntax, and so means itself.
    pub template: Option<Arc<Expr>>,
}

#[derive(Clone, Debug)]
pub struct Call {
    /// With its namespaces, as in `provider::aws::arn_parse`.
    pub name: Name,
    pub name_span: Span,
    pub args: Vec<Expr>,
    /// Whether `...` follows the last argument.
    pub expand_final: bool,
}

#[derive(Clone, Debug)]
pub struct ObjectItem {
    pub key: Expr,
    pub value: Expr,
}

#[derive(Clone, Debug)]
pub struct For {
    pub key_var: Option<Name>,
    pub value_var: Name,
    pub collection: Expr,
    /// Present when the result is an object.
    pub key: Option<Expr>,
    pub value: Expr,
    /// Whether `...` follows the value.
    pub group: bool,
    pub condition: Option<Expr>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Negate,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    Or,
    And,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Modulo,
}

impl Expr {
    pub fn new(kind: ExprKind, span: Span) -> Expr {
        Expr { kind, span }
    }

    /// Calls `visit` on each direct child, in source order.
    pub fn for_each_child<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        use ExprKind::*;
        match &self.kind {
            Null | Bool(_) | Int(_) | Number(_) | String(_) | Keyword(_) | Traversal(_) | SplatItem | Invalid(_) => {}
            JsonString(string) => string.template.as_deref().into_iter().for_each(visit),
            Template(items) | Tuple(items) => items.iter().for_each(visit),
            TemplateWrap(inner) | TemplateJoin(inner) | Parens(inner) => visit(inner),
            GetAttr { object: inner, .. } | Unary { operand: inner, .. } => visit(inner),
            Index { collection: a, key: b } | Splat { source: a, each: b } | Binary { left: a, right: b, .. } => {
                visit(a);
                visit(b);
            }
            Call(call) => call.args.iter().for_each(visit),
            Object(items) => items.iter().flat_map(|item| [&item.key, &item.value]).for_each(visit),
            For(it) => [Some(&it.collection), it.key.as_ref(), Some(&it.value), it.condition.as_ref()]
                .into_iter()
                .flatten()
                .for_each(visit),
            Conditional { condition, then, otherwise } => [&**condition, then, otherwise].into_iter().for_each(visit),
        }
    }

    /// For arguments that are read and not evaluated (types, `depends_on`), which JSON writes as native syntax inside a
    /// string. Parses such a string, and leaves anything else as it is.
    pub fn as_native(&self) -> Expr {
        match &self.kind {
            ExprKind::JsonString(string) => crate::parse::embedded_expression(&string.text, self.span),
            _ => self.clone(),
        }
    }

    /// For arguments that allow no references (defaults, `.tfvars.json`), where JSON strings are not templates.
    pub fn without_json_templates(&self) -> Expr {
        let kind = match &self.kind {
            ExprKind::JsonString(string) => ExprKind::JsonString(JsonString { template: None, ..string.clone() }),
            ExprKind::Tuple(items) => ExprKind::Tuple(items.iter().map(Expr::without_json_templates).collect()),
            ExprKind::Object(items) => ExprKind::Object(
                items
                    .iter()
                    .map(|item| ObjectItem {
                        key: item.key.without_json_templates(),
                        value: item.value.without_json_templates(),
                    })
                    .collect(),
            ),
            other => other.clone(),
        };
        Expr::new(kind, self.span)
    }

    /// The expression as a static reference, in either syntax.
    pub fn as_traversal(&self) -> Option<Traversal> {
        let bare = |name: &str| Some(Traversal { root: name.into(), steps: Arc::new([]), span: self.span });
        match &self.kind {
            ExprKind::Traversal(traversal) => Some(traversal.clone()),
            ExprKind::Keyword(name) => bare(name),
            ExprKind::Null => bare("null"),
            ExprKind::Bool(value) => bare(if *value { "true" } else { "false" }),
            ExprKind::JsonString(_) => self.as_native().as_traversal(),
            // The provider `null` is spelled like the literal, so `null.east` parses as an attribute of that.
            ExprKind::GetAttr { object, name, name_span } if matches!(object.kind, ExprKind::Null) => {
                let step = Step { kind: StepKind::Attr(name.clone()), span: *name_span };
                Some(Traversal { root: "null".into(), steps: Arc::new([step]), span: self.span })
            }
            _ => None,
        }
    }

    /// The expression as a single bare name, in either syntax.
    pub fn as_keyword(&self) -> Option<Name> {
        self.as_traversal().filter(|traversal| traversal.steps.is_empty()).map(|traversal| traversal.root)
    }

    /// The text of a string with no template in it, or of a bare object key.
    pub fn as_str(&self) -> Option<&Name> {
        match &self.kind {
            ExprKind::String(text) | ExprKind::Keyword(text) => Some(text),
            ExprKind::JsonString(JsonString { text, template: None }) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Expr]> {
        match &self.kind {
            ExprKind::Tuple(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&[ObjectItem]> {
        match &self.kind {
            ExprKind::Object(items) => Some(items),
            _ => None,
        }
    }
}
