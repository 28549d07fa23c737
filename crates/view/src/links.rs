//! Follows references through the configuration, without evaluating anything.

use rustc_hash::FxHashSet;
use terrane_config::address::{Key, ModuleAddr, Resource};
use terrane_config::{Config, Module, Reference, ResourceBlock};
use terrane_lang::References;
use terrane_syntax::{Body, Expr, Span, StepKind};
use terrane_value::{Path, Step};

/// A reference as one instance of a module makes it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Link {
    pub module: ModuleAddr,
    pub to: Reference,
    /// The steps after the object that is referred to.
    pub rest: Path,
}

pub(crate) fn links(module: &ModuleAddr, references: References) -> Vec<Link> {
    let step = |step: &terrane_syntax::Step| match &step.kind {
        StepKind::Attr(name) => Some(Step::Attr(name.clone())),
        StepKind::Str(key) => Some(Step::Key(key.clone())),
        StepKind::Int(index) => usize::try_from(*index).ok().map(Step::Index),
    };
    let parsed = references.traversals.iter().filter_map(|traversal| {
        let (to, used) = Reference::parse(traversal).ok()?;
        Some(Link { module: module.clone(), to, rest: traversal.steps[used..].iter().map_while(step).collect() })
    });
    parsed.collect()
}

/// The part of a body that sets one argument: an attribute, or the blocks of that type.
pub(crate) fn argument(body: &Body, name: &str) -> (References, Option<Span>) {
    let content = body.content(&|name| (name == "dynamic").then_some(1));
    let attributes: Vec<_> = content.attribute(name).into_iter().cloned().collect();
    let generates = |block: &terrane_syntax::Block| {
        &*block.name == "dynamic" && block.labels.iter().any(|label| &*label.text == name)
    };
    let blocks: Vec<_> =
        content.blocks.iter().filter(|block| &*block.name == name || generates(block)).cloned().collect();
    let span = attributes.first().map(|it| it.name_span).or(blocks.first().map(|it| it.span));
    (References::of_body(&Body::new(attributes, blocks, body.span())), span)
}

/// The part of an object literal that `steps` pick out.
fn narrow<'a>(expr: &'a Expr, steps: &[Step]) -> &'a Expr {
    let part = steps
        .first()
        .and_then(Step::name)
        .zip(expr.as_map())
        .and_then(|(name, items)| items.iter().rfind(|item| item.key.as_str() == Some(name)));
    part.map_or(expr, |item| narrow(&item.value, &steps[1..]))
}

#[derive(Clone, Copy)]
pub(crate) struct Follower<'a> {
    pub config: &'a Config,
    /// Whether `local.a.b` leads only to `b` in an object literal, and not to all that `a` refers to.
    pub narrowly: bool,
}

impl<'a> Follower<'a> {
    pub fn module(&self, addr: &ModuleAddr) -> Option<&'a Module> {
        Some(&addr.0.iter().try_fold(self.config, |config, (call, _)| config.children.get(call))?.module)
    }

    pub fn block(&self, module: &ModuleAddr, resource: &Resource) -> Option<&'a ResourceBlock> {
        self.module(module)?.resources.get(resource)
    }

    /// What the variable, local value or module output behind `link` refers to in turn.
    pub fn behind(&self, link: &Link) -> Vec<Link> {
        let rest = if self.narrowly { link.rest.steps() } else { &[] };
        let of = |module: &ModuleAddr, expr: &Expr| links(module, References::of_expr(narrow(expr, rest)));
        let found = || match &link.to {
            Reference::Local(name) => Some(of(&link.module, &self.module(&link.module)?.locals.get(name)?.expr)),
            Reference::Variable(name) => {
                let parent = link.module.parent()?;
                let call = self.module(&parent)?.calls.get(&link.module.0.last()?.0)?;
                let mut found = of(&parent, &call.arguments.get(name)?.expr);
                if self.narrowly && found.iter().any(|link| link.to == Reference::EachValue) {
                    found.extend(
                        call.repetition.expr().into_iter().flat_map(|expr| links(&parent, References::of_expr(expr))),
                    );
                }
                Some(found)
            }
            Reference::Module { call, key, output } => {
                let child = link.module.child(call.clone(), key.clone());
                let outputs = &self.module(&child)?.outputs;
                Some(match output.as_ref().and_then(|name| outputs.get(name)) {
                    Some(output) => of(&child, &output.value),
                    None => {
                        outputs.values().flat_map(|output| links(&child, References::of_expr(&output.value))).collect()
                    }
                })
            }
            _ => None,
        };
        found().unwrap_or_default()
    }

    /// What decides the attribute that `link` names, or the whole object if it names none.
    pub fn behind_resource(&self, link: &Link) -> Vec<Link> {
        let Reference::Resource { resource, .. } = &link.to else { return Vec::new() };
        let Some(block) = self.block(&link.module, resource) else { return Vec::new() };
        let references = match link.rest.first().and_then(Step::name) {
            Some(name) => argument(&block.body, name).0,
            None => References::of_body(&block.body),
        };
        links(&link.module, with_repetition(block, references))
    }
}

/// Adds what `count` or `for_each` refers to, if the references use its result.
pub(crate) fn with_repetition(block: &ResourceBlock, mut references: References) -> References {
    let repeats = references.traversals.iter().any(|traversal| matches!(&*traversal.root, "each" | "count"));
    block.repetition.expr().filter(|_| repeats).into_iter().for_each(|expr| references.add_expr(expr));
    references
}

impl Link {
    pub fn to_resource(module: &ModuleAddr, resource: &Resource) -> Link {
        Link {
            module: module.clone(),
            to: Reference::Resource { resource: resource.clone(), key: Key::None },
            rest: Path::root(),
        }
    }
}

/// `start` and all that `next` leads to from there, nearest first, each once.
pub(crate) fn reachable(start: Vec<Link>, next: impl Fn(&Link) -> Vec<Link>) -> Vec<Link> {
    let mut seen = FxHashSet::default();
    let mut all: Vec<_> = start.into_iter().filter(|link| seen.insert(link.clone())).collect();
    let mut done = 0;
    while let Some(link) = all.get(done) {
        let further = next(link);
        all.extend(further.into_iter().filter(|link| seen.insert(link.clone())));
        done += 1;
    }
    all
}
