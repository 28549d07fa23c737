//! `terraform` blocks.

use terrane_syntax::{
    Attribute, Block, Content, Diagnostic, Diagnostics, Expr, ExprKind, Name, Shape, did_you_mean, just_attributes,
};

use super::Decoder;
use crate::address::ProviderSource;
use crate::version::Subject;
use crate::{Backend, Constraints, Dialect, Module, ProviderMeta, RequiredProvider};

const SETTINGS: Shape = Shape {
    attributes: &["required_version", "experiments", "language"],
    blocks: &[
        ("required_providers", &[]),
        ("backend", &["type"]),
        ("cloud", &[]),
        ("state_store", &["type"]),
        ("provider_meta", &["provider"]),
        ("encryption", &[]),
    ],
};

impl Decoder<'_> {
    pub(super) fn settings(&mut self, blocks: &[Block], overrides: &[Block]) {
        let mut read = |blocks: &[Block]| -> Vec<Content> {
            blocks
                .iter()
                .filter(|block| &*block.name == "terraform")
                .map(|block| self.read(&block.body, SETTINGS))
                .collect()
        };
        let (ordinary, overrides) = (read(blocks), read(overrides));
        let mut all = Content::default();
        for content in ordinary {
            all.attributes.extend(content.attributes);
            all.blocks.extend(content.blocks);
        }
        self.check_once(&all, &["required_providers"], "Duplicate required providers configuration");
        self.check_once(&all, &["encryption"], "Duplicate encryption configuration");
        self.apply_settings(&all);
        for content in &overrides {
            if content.attribute("required_version").is_some() {
                self.module.required_versions.clear();
            }
            self.apply_settings(content);
        }
        for block in all.blocks_of("provider_meta") {
            self.provider_meta(block);
        }
    }

    fn check_once(&mut self, content: &Content, types: &[&str], summary: &str) {
        let mut blocks = content.blocks.iter().filter(|block| types.contains(&&*block.name));
        let Some(first) = blocks.next() else { return };
        for extra in blocks {
            let detail = format!(
                "A module has only one, and there is a {} block at {}.",
                first.name,
                self.sources.locate(first.span)
            );
            self.error(extra.span, summary, detail);
        }
    }

    /// What is set here wins over what was set before.
    fn apply_settings(&mut self, content: &Content) {
        self.check_once(content, &["backend", "cloud"], "Duplicate backend configuration");
        for Attribute { name, name_span, expr } in &content.attributes {
            match &**name {
                "required_version" => {
                    let constraints = self.constraints(expr, Subject::Language);
                    self.module.required_versions.extend(constraints.map(|constraints| (constraints, expr.span)));
                }
                "language" if expr.as_keyword().as_deref() == Some("TF2021") => {}
                "language" => self.error(
                    expr.span,
                    "Unsupported language edition",
                    "The only edition is TF2021, which is the default.",
                ),
                _ => self.error(
                    *name_span,
                    "Module uses experimental features",
                    "There are no experiments to turn on. Remove this argument.",
                ),
            }
        }
        for block in &content.blocks {
            match &*block.name {
                "required_providers" => {
                    just_attributes(&block.body, &mut self.diagnostics).iter().for_each(|entry| self.require(entry))
                }
                "backend" => {
                    let (type_name, type_span) = (block.labels[0].text.clone(), block.labels[0].span);
                    self.module.backend =
                        Some(Backend { type_name, type_span, body: block.body.clone(), span: block.span });
                    self.module.cloud = None;
                }
                "cloud" => (self.module.backend, self.module.cloud) = (None, Some(block.span)),
                "state_store" => self.refuse(block.span, "pluggable state stores"),
                "encryption" if self.module.encryption.is_some() => {
                    self.module.encryption_overrides.push(block.clone())
                }
                "encryption" => self.module.encryption = Some(block.clone()),
                _ => {}
            }
        }
    }

    pub fn constraints(&mut self, expr: &Expr, subject: Subject) -> Option<Constraints> {
        if matches!(expr.kind, ExprKind::Null) {
            return None;
        }
        let text = self.string(expr)?;
        self.diagnostics.ok(Constraints::parse_at(&text, subject, expr.span))
    }

    fn require(&mut self, Attribute { name, name_span, expr }: &Attribute) {
        const INVALID: &str = "Invalid required_providers object";
        const KEYS: [&str; 3] = ["source", "version", "configuration_aliases"];
        if !self.check_provider_name(name, *name_span) {
            return;
        }
        let dialect = self.module.dialect;
        let source = ProviderSource::implied(name, dialect);
        let mut required = RequiredProvider {
            name: name.clone(),
            source,
            version: Constraints::default(),
            aliases: vec![],
            span: expr.span,
        };
        match expr.kind {
            ExprKind::Object(_) => {}
            ExprKind::Tuple(_) | ExprKind::Traversal(_) | ExprKind::Call(_) => {
                self.error(
                    expr.span,
                    INVALID,
                    "An entry is an object written out: { source = \"…\", version = \"…\" }.",
                );
            }
            // Before providers had sources, an entry was only a constraint.
            _ => required.version = self.constraints(expr, Subject::Provider).unwrap_or_default(),
        }
        for item in expr.as_map().unwrap_or_default() {
            match self.string(&item.key).as_deref() {
                Some("version") => {
                    required.version = self.constraints(&item.value, Subject::Provider).unwrap_or_default()
                }
                Some("source") => {
                    let parsed = self
                        .string(&item.value)
                        .map(|text| ProviderSource::parse(&text, dialect).map_err(|error| error.at(item.value.span)));
                    required.source = parsed.and_then(|parsed| self.diagnostics.ok(parsed)).unwrap_or(required.source);
                }
                Some("configuration_aliases") => required.aliases = self.aliases(name, &item.value),
                Some(key) => {
                    let detail = format!("An entry has only {}.{}", KEYS.join(", "), did_you_mean(key, KEYS));
                    self.error(item.key.span, INVALID, detail);
                }
                None => {}
            }
        }
        self.module.required_providers.insert(name.clone(), required);
    }

    fn aliases(&mut self, provider: &Name, expr: &Expr) -> Vec<Name> {
        let alias = |item: &Expr| {
            let traversal = item.as_traversal().filter(|it| it.root == *provider && it.steps.len() <= 1)?;
            if traversal.steps.is_empty() { Some(None) } else { traversal.attr(0).cloned().map(Some) }
        };
        let aliases: Option<Vec<Option<Name>>> = expr.as_list().and_then(|items| items.iter().map(alias).collect());
        if aliases.is_none() {
            self.error(
                expr.span,
                "Invalid configuration_aliases value",
                format!("This takes a list such as [{provider}.east, {provider}.west]."),
            );
        }
        aliases.into_iter().flatten().flatten().collect()
    }

    fn provider_meta(&mut self, block: &Block) {
        let name = block.labels[0].text.clone();
        self.check_provider_name(&name, block.labels[0].span);
        for attribute in just_attributes(&block.body, &mut self.diagnostics) {
            self.diagnostics.ok(terrane_lang::evaluate_constant(&attribute.expr));
        }
        let source = self.module.provider_source(&name);
        match self.module.provider_meta.iter().find(|meta| meta.source == source) {
            Some(first) => self.duplicate(
                block.span,
                "Duplicate provider_meta block",
                &format!("provider_meta for {name}"),
                first.span,
            ),
            None => self.module.provider_meta.push(ProviderMeta {
                name,
                source,
                body: block.body.clone(),
                span: block.span,
            }),
        }
    }
}

/// Checks `required_version` against the release that the dialect follows.
pub(super) fn check_version(module: &Module) -> Diagnostics {
    let (dialect, version) = (module.dialect, module.dialect.language_version());
    let check = |(constraints, span): &(Constraints, _)| {
        if constraints.names_prerelease() {
            return Some(
                Diagnostic::error("Invalid required_version constraint", "A prerelease version cannot be required.")
                    .at(*span),
            );
        }
        if constraints.allows(&version) {
            return None;
        }
        let hint = match Dialect::ALL.into_iter().find(|other| constraints.allows(&other.language_version())) {
            Some(other) => format!(
                "If this project is written for {}, whose version {} is allowed, set dialect = {:?} in .terrane.hcl.",
                other.name(),
                other.language_version(),
                other.name().to_lowercase()
            ),
            None => "Check that the configuration suits it before you widen the constraint.".to_owned(),
        };
        let detail = format!(
            "terrane reads this configuration as {} {version} does, and required_version excludes that version. {hint}",
            dialect.name()
        );
        Some(Diagnostic::error(format!("Unsupported {} Core version", dialect.name()), detail).at(*span))
    };
    module.required_versions.iter().filter_map(check).collect()
}
