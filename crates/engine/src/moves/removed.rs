//! Which `removed` block speaks for a resource.

use rustc_hash::FxHashMap;
use terrane_config::address::{ConfigResource, ModulePath, Resource};
use terrane_config::{Config, Removed};
use terrane_syntax::Diagnostics;

/// The blocks of every module, by the module or resource that each names.
pub struct Removals<'a>(FxHashMap<(ModulePath, Option<Resource>), &'a Removed>);

impl<'a> Removals<'a> {
    pub fn new(root: &'a Config, problems: &mut Diagnostics) -> Removals<'a> {
        let mut blocks = FxHashMap::default();
        for (config, block) in root.walk().flat_map(|config| config.module.removed.iter().map(move |it| (config, it))) {
            let path = ModulePath([&config.path.0[..], &block.from.module().path().0[..]].concat().into());
            let resource = block.from.resource();
            let module = root.descendant(&path).map(|config| &config.module);
            if module.is_some_and(|module| resource.is_none_or(|resource| module.resources.contains_key(resource))) {
                let kind = if resource.is_some() { "resource" } else { "module" };
                let detail = format!("{} is still declared. Delete its {kind} block, or else this one.", block.from);
                problems.error(block.span, format!("Removed {kind} block still exists"), detail);
            }
            blocks.entry((path, resource.cloned())).or_insert(block);
        }
        Removals(blocks)
    }

    /// The block that names the resource itself, or else the nearest module around it.
    pub fn find(&self, addr: &ConfigResource) -> Option<&'a Removed> {
        if self.0.is_empty() {
            return None;
        }
        let modules = std::iter::successors(Some(addr.module.clone()), ModulePath::parent).map(|path| (path, None));
        let own = (addr.module.clone(), Some(addr.resource.clone()));
        std::iter::once(own).chain(modules).find_map(|key| self.0.get(&key).copied())
    }
}
