//! A name followed by steps that need no evaluation: `aws_vpc.main[0].tags["Name"]`.

use std::fmt;
use std::sync::Arc;

use crate::{Expr, ExprKind, Name, Span, quote};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum StepKind {
    /// `.name`
    Attr(Name),
    /// `[0]`, or the older `.0`
    Int(i64),
    /// `["key"]`
    Str(Name),
}

#[derive(Clone, Debug)]
pub struct Step {
    pub kind: StepKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Traversal {
    pub root: Name,
    pub steps: Arc<[Step]>,
    pub span: Span,
}

impl Step {
    /// The step's key or name as a literal expression.
    pub fn key_expr(&self) -> Expr {
        let kind = match &self.kind {
            StepKind::Int(index) => ExprKind::Int(*index),
            StepKind::Attr(text) | StepKind::Str(text) => ExprKind::String(text.clone()),
        };
        Expr::new(kind, self.span)
    }
}

impl Traversal {
    /// The name in step `index`, if that step is `.name`.
    pub fn attr(&self, index: usize) -> Option<&Name> {
        match &self.steps.get(index)?.kind {
            StepKind::Attr(name) => Some(name),
            _ => None,
        }
    }

    /// The span of the root and the first `steps` steps.
    pub fn span_of(&self, steps: usize) -> Span {
        match self.steps[..steps.min(self.steps.len())].last() {
            Some(step) => self.span.to(step.span),
            None => Span { end: self.span.end.min(self.span.start + self.root.len() as u32), ..self.span },
        }
    }
}

impl fmt::Display for StepKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            StepKind::Attr(name) => write!(f, ".{name}"),
            StepKind::Int(index) => write!(f, "[{index}]"),
            StepKind::Str(key) => write!(f, "[{}]", quote(key)),
        }
    }
}

impl fmt::Display for Traversal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.root)?;
        self.steps.iter().try_for_each(|step| step.kind.fmt(f))
    }
}
