//! `moved`, `import` and `removed` blocks. Their addresses are relative to the module that holds them.

use terrane_syntax::{Body, Diagnostic, Expr, ExprKind, Name, Span};

use crate::address::{ConfigResource, InstanceAddr, Key, ModuleAddr, ModulePath, Resource, Target};
use crate::{Config, Dialect, ProviderRef, Provisioner};

/// Both ends are modules, or both are resources or their instances.
#[derive(Clone, Debug)]
pub struct Moved {
    pub from: Target,
    pub to: Target,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Import {
    pub to: ImportTarget,
    /// Exactly one of `id` and `identity` is present.
    pub id: Option<Expr>,
    pub identity: Option<Expr>,
    pub for_each: Option<Expr>,
    /// Matters only when configuration is to be generated; otherwise the resource's own provider applies.
    pub provider: ProviderRef,
    pub span: Span,
}

/// An instance address whose keys are expressions.
#[derive(Clone, Debug)]
pub struct ImportTarget {
    pub module: Vec<(Name, Option<Expr>)>,
    pub resource: Resource,
    pub key: Option<Expr>,
    pub span: Span,
}

impl ImportTarget {
    pub fn config(&self) -> ConfigResource {
        let module = ModulePath(self.module.iter().map(|(call, _)| call.clone()).collect());
        ConfigResource { module, resource: self.resource.clone() }
    }

    /// The address, if every key is a literal.
    pub fn literal(&self) -> Option<InstanceAddr> {
        let key = |expr: &Option<Expr>| match expr.as_ref().map(|expr| &expr.kind) {
            None => Some(Key::None),
            Some(ExprKind::Int(index)) => usize::try_from(*index).ok().map(Key::Index),
            Some(ExprKind::String(name)) => Some(Key::Name(name.clone())),
            Some(_) => None,
        };
        let calls = self.module.iter().map(|(call, expr)| Some((call.clone(), key(expr)?)));
        Some(InstanceAddr {
            module: ModuleAddr(calls.collect::<Option<_>>()?),
            resource: self.resource.clone(),
            key: key(&self.key)?,
        })
    }

    pub fn keys(&self) -> impl Iterator<Item = &Expr> {
        self.module.iter().filter_map(|(_, key)| key.as_ref()).chain(&self.key)
    }
}

#[derive(Clone, Debug)]
pub struct Removed {
    /// A module or managed resource, with no instance keys.
    pub from: Target,
    /// Absent when the block doesn't say. Ask [`Removed::destroys`].
    pub destroy: Option<bool>,
    pub connection: Option<Body>,
    pub provisioners: Vec<Provisioner>,
    pub span: Span,
}

impl Removed {
    /// Whether the objects are destroyed, and not just forgotten. Ask only when state holds one.
    pub fn destroys(&self, config: &Config) -> Result<bool, Diagnostic> {
        match self.destroy {
            Some(destroy) => Ok(destroy),
            None if config.dialect_is_default => Err(Diagnostic::error(
                "Ambiguous removed block",
                format!(
                    "Without a lifecycle block, Terraform destroys {} and OpenTofu only forgets it, and nothing shows \
                     which of them this project follows. Add lifecycle {{ destroy = true }} or lifecycle {{ destroy = \
                     false }}, or set the dialect in .terrane.hcl.",
                    self.from
                ),
            )
            .at(self.span)),
            None => Ok(config.module.dialect == Dialect::Terraform),
        }
    }
}
