//! The shape of a block, as a provider or the language describes it.

mod values;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use crate::{Name, Type, Value};

/// Build with `Block::new().attribute(..).block(..)`, or fill the public fields before asking for the implied type.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub attributes: BTreeMap<Name, Attribute>,
    pub blocks: BTreeMap<Name, NestedBlock>,
    pub description: String,
    /// Whether the description is Markdown.
    pub markdown: bool,
    pub deprecated: bool,
    derived: OnceLock<Derived>,
}

#[derive(Clone, Debug)]
struct Derived {
    ty: Type,
    /// For the inside of an attribute made of attributes.
    constraint: OnceLock<Type>,
    empty_value: OnceLock<Value>,
    has_sensitive: bool,
    has_write_only: bool,
}

#[derive(Clone, Debug)]
pub struct Attribute {
    /// With `nested`, the type that it implies.
    pub ty: Type,
    /// For an attribute made of attributes. Its block has no blocks, and its nesting is never `Group`.
    pub nested: Option<Box<NestedBlock>>,
    pub required: bool,
    pub optional: bool,
    pub computed: bool,
    pub sensitive: bool,
    pub write_only: bool,
    pub deprecated: bool,
    pub description: String,
    pub markdown: bool,
}

#[derive(Clone, Debug)]
pub struct NestedBlock {
    pub nesting: Nesting,
    pub block: Block,
    pub min_items: usize,
    /// 0 means no limit.
    pub max_items: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Nesting {
    /// At most one, and null when absent.
    Single,
    /// At most one, and the block's empty value when absent.
    Group,
    List,
    Set,
    /// Each has one label, its key.
    Map,
}

impl Block {
    pub fn new() -> Block {
        Block::default()
    }

    pub fn attribute(mut self, name: impl Into<Name>, attribute: Attribute) -> Block {
        self.attributes.insert(name.into(), attribute);
        self.derived.take();
        self
    }

    pub fn block(mut self, name: impl Into<Name>, block: NestedBlock) -> Block {
        self.blocks.insert(name.into(), block);
        self.derived.take();
        self
    }

    /// The object type of the block's values. Cached.
    pub fn implied_type(&self) -> &Type {
        &self.derived().ty
    }

    /// Whether an attribute at any depth is sensitive. Cached.
    pub fn has_sensitive(&self) -> bool {
        self.derived().has_sensitive
    }

    /// Whether an attribute at any depth is write-only. Cached.
    pub fn has_write_only(&self) -> bool {
        self.derived().has_write_only
    }

    /// The nested block, or the attribute made of attributes, of this name.
    pub fn nested(&self, name: &str) -> Option<&NestedBlock> {
        self.blocks.get(name).or_else(|| self.attributes.get(name)?.nested.as_deref())
    }

    fn derived(&self) -> &Derived {
        self.derived.get_or_init(|| {
            let attributes = self.attributes.iter().map(|(name, attribute)| (name.clone(), attribute.ty.clone()));
            let blocks = self.blocks.iter().map(|(name, nested)| (name.clone(), nested.implied_type()));
            let any = |own: fn(&Attribute) -> bool, inner: fn(&Block) -> bool| {
                let nested = self.attributes.values().filter_map(|attribute| attribute.nested.as_deref());
                self.attributes.values().any(own) || nested.chain(self.blocks.values()).any(|it| inner(&it.block))
            };
            Derived {
                ty: Type::object(attributes.chain(blocks)),
                constraint: OnceLock::new(),
                empty_value: OnceLock::new(),
                has_sensitive: any(|attribute| attribute.sensitive, Block::has_sensitive),
                has_write_only: any(|attribute| attribute.write_only, Block::has_write_only),
            }
        })
    }
}

impl Attribute {
    /// With no flag set.
    pub fn new(ty: Type) -> Attribute {
        Attribute {
            ty,
            nested: None,
            required: false,
            optional: false,
            computed: false,
            sensitive: false,
            write_only: false,
            deprecated: false,
            description: String::new(),
            markdown: false,
        }
    }

    pub fn required(ty: Type) -> Attribute {
        Attribute { required: true, ..Attribute::new(ty) }
    }

    pub fn optional(ty: Type) -> Attribute {
        Attribute { optional: true, ..Attribute::new(ty) }
    }

    pub fn computed(ty: Type) -> Attribute {
        Attribute { computed: true, ..Attribute::new(ty) }
    }

    pub fn optional_computed(ty: Type) -> Attribute {
        Attribute { computed: true, ..Attribute::optional(ty) }
    }

    pub fn sensitive(self) -> Attribute {
        Attribute { sensitive: true, ..self }
    }

    pub fn write_only(self) -> Attribute {
        Attribute { write_only: true, ..self }
    }

    pub fn deprecated(self) -> Attribute {
        Attribute { deprecated: true, ..self }
    }

    pub fn describe(self, description: impl Into<String>) -> Attribute {
        Attribute { description: description.into(), ..self }
    }

    /// Makes the attribute consist of the attributes of `block`, replacing its type.
    pub fn nest(self, nesting: Nesting, block: Block) -> Attribute {
        let ty = nesting.wrap(block.implied_type().clone());
        Attribute { ty, nested: Some(Box::new(NestedBlock::new(nesting, block))), ..self }
    }

    /// What an argument is converted to: `ty`, with the nested attributes that may be left out made optional.
    pub fn constraint(&self) -> Type {
        let Some(nested) = &self.nested else { return self.ty.clone() };
        let object = nested.block.derived().constraint.get_or_init(|| {
            let attributes = nested.block.attributes.iter();
            let types = attributes.clone().map(|(name, attribute)| (name.clone(), attribute.constraint()));
            let optional = attributes.filter(|(_, attribute)| !attribute.required).map(|(name, _)| name.clone());
            Type::object_with_optional(types, optional)
        });
        nested.nesting.wrap(object.clone())
    }
}

impl NestedBlock {
    pub fn new(nesting: Nesting, block: Block) -> NestedBlock {
        NestedBlock { nesting, block, min_items: 0, max_items: 0 }
    }

    pub fn items(self, min_items: usize, max_items: usize) -> NestedBlock {
        NestedBlock { min_items, max_items, ..self }
    }

    /// Blocks with an attribute of any type may differ from each other, so a list of them is a tuple and a map an
    /// object, whose type is known only with the value.
    pub fn implied_type(&self) -> Type {
        let ty = self.block.implied_type();
        match self.nesting {
            Nesting::List | Nesting::Map if ty.has_dynamic() => Type::Dynamic,
            nesting => nesting.wrap(ty.clone()),
        }
    }
}

impl Nesting {
    pub fn is_single(self) -> bool {
        matches!(self, Nesting::Single | Nesting::Group)
    }

    fn wrap(self, object: Type) -> Type {
        match self {
            Nesting::Single | Nesting::Group => object,
            Nesting::List => Type::list(object),
            Nesting::Set => Type::set(object),
            Nesting::Map => Type::map(object),
        }
    }
}
