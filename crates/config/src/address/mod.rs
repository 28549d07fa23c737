//! Names for modules, resources, their instances and provider configurations.
//!
//! A *path* names something in the configuration, before `count` and `for_each` are known; an *address* also holds
//! instance keys. Every type here is cheap to clone, and sorts as the peers list them.

mod display;
mod parse;
mod source;

use std::cmp::Ordering;
use std::sync::Arc;

pub use source::ProviderSource;
pub(crate) use source::is_provider_part;
use terrane_syntax::Name;

/// Tells apart the instances of one resource, module call or provider configuration.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    #[default]
    None,
    Index(usize),
    Name(Name),
}

/// The module calls that lead from the root to a module. The default is the root.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ModulePath(pub Arc<[Name]>);

/// One instance of a module. The default is the root.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct ModuleAddr(pub Arc<[(Name, Key)]>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    Ephemeral,
    Data,
    Managed,
}

/// A resource as its own module names it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Resource {
    pub mode: Mode,
    pub type_name: Name,
    pub name: Name,
}

/// A resource block, in every instance of its module.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConfigResource {
    pub module: ModulePath,
    pub resource: Resource,
}

/// A resource with all its instances, in one instance of its module.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ResourceAddr {
    pub module: ModuleAddr,
    pub resource: Resource,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InstanceAddr {
    pub module: ModuleAddr,
    pub resource: Resource,
    pub key: Key,
}

/// A provider configuration. It has a key only where its block has `for_each`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ProviderAddr {
    pub module: ModulePath,
    pub source: ProviderSource,
    pub alias: Option<Name>,
    pub key: Key,
}

/// What a user may name on the command line. A last step without a key stands for all of its instances.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Target {
    Module(ModuleAddr),
    Resource(ResourceAddr),
    Instance(InstanceAddr),
}

impl ModulePath {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, call: Name) -> Self {
        Self(self.0.iter().cloned().chain([call]).collect())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, rest)| Self(rest.into()))
    }

    /// Whether `other` is this module or lies inside it.
    pub fn contains(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

impl ModuleAddr {
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub fn child(&self, call: Name, key: Key) -> Self {
        Self(self.0.iter().cloned().chain([(call, key)]).collect())
    }

    pub fn parent(&self) -> Option<Self> {
        self.0.split_last().map(|(_, rest)| Self(rest.into()))
    }

    pub fn path(&self) -> ModulePath {
        ModulePath(self.0.iter().map(|(call, _)| call.clone()).collect())
    }

    /// Whether `other` is this module instance or lies inside it. A last step without a key matches any key.
    pub fn contains(&self, other: &Self) -> bool {
        let Some(((call, key), leading)) = self.0.split_last() else { return true };
        other.0.starts_with(leading)
            && other.0.get(leading.len()).is_some_and(|step| step.0 == *call && (*key == Key::None || step.1 == *key))
    }
}

/// Shallower modules come first.
impl Ord for ModuleAddr {
    fn cmp(&self, other: &Self) -> Ordering {
        if Arc::ptr_eq(&self.0, &other.0) {
            return Ordering::Equal;
        }
        self.0.len().cmp(&other.0.len()).then_with(|| self.0.cmp(&other.0))
    }
}

impl PartialOrd for ModuleAddr {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The instances of a resource share its names, and are compared with each other far more than with any others.
impl Ord for Resource {
    fn cmp(&self, other: &Self) -> Ordering {
        let by = |one: &Name, other: &Name| if Arc::ptr_eq(one, other) { Ordering::Equal } else { one.cmp(other) };
        let by_type = || by(&self.type_name, &other.type_name);
        self.mode.cmp(&other.mode).then_with(by_type).then_with(|| by(&self.name, &other.name))
    }
}

impl PartialOrd for Resource {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Resource {
    pub fn new(mode: Mode, type_name: impl Into<Name>, name: impl Into<Name>) -> Self {
        Self { mode, type_name: type_name.into(), name: name.into() }
    }
}

impl ResourceAddr {
    pub fn instance(&self, key: Key) -> InstanceAddr {
        InstanceAddr { module: self.module.clone(), resource: self.resource.clone(), key }
    }

    pub fn config(&self) -> ConfigResource {
        ConfigResource { module: self.module.path(), resource: self.resource.clone() }
    }
}

impl InstanceAddr {
    pub fn resource_addr(&self) -> ResourceAddr {
        ResourceAddr { module: self.module.clone(), resource: self.resource.clone() }
    }

    pub fn config(&self) -> ConfigResource {
        ConfigResource { module: self.module.path(), resource: self.resource.clone() }
    }
}

impl ProviderAddr {
    /// The root module's configuration without an alias.
    pub fn default_for(source: ProviderSource) -> Self {
        Self { module: ModulePath::default(), source, alias: None, key: Key::None }
    }

    pub fn with_key(&self, key: Key) -> Self {
        Self { key, ..self.clone() }
    }
}

impl Target {
    pub fn module(&self) -> &ModuleAddr {
        match self {
            Self::Module(module) => module,
            Self::Resource(resource) => &resource.module,
            Self::Instance(instance) => &instance.module,
        }
    }

    pub fn resource(&self) -> Option<&Resource> {
        match self {
            Self::Module(_) => None,
            Self::Resource(resource) => Some(&resource.resource),
            Self::Instance(instance) => Some(&instance.resource),
        }
    }

    pub fn contains(&self, addr: &InstanceAddr) -> bool {
        match self {
            Self::Module(module) => module.contains(&addr.module),
            Self::Resource(resource) => resource.resource == addr.resource && resource.module == addr.module,
            Self::Instance(instance) => instance == addr,
        }
    }

    /// Whether any instance of that block could lie within the target.
    pub fn may_contain(&self, block: &ConfigResource) -> bool {
        let path = self.module().path();
        match self.resource() {
            None => path.contains(&block.module),
            Some(resource) => *resource == block.resource && path == block.module,
        }
    }
}
