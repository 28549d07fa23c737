//! What a schema says about a value of its block.

use super::{Attribute, Block, NestedBlock, Nesting};
use crate::{Error, Marks, Name, Path, Result, Step, Type, Value, convert};

impl Block {
    /// The value of a block with nothing in it: null attributes, and no nested blocks. Cached.
    pub fn empty_value(&self) -> Value {
        let attributes = self.attributes.iter().map(|(name, it)| (name.clone(), Value::null(it.ty.clone())));
        let blocks = self.blocks.iter().map(|(name, it)| (name.clone(), it.empty_value()));
        self.derived()
            .empty_value
            .get_or_init(|| Value::object(attributes.chain(blocks)).sharing_type(self.implied_type()))
            .clone()
    }

    /// Where `value` has attributes that the schema calls sensitive, null or not.
    pub fn sensitive_paths(&self, value: &Value) -> Vec<Path> {
        let mut found = Vec::new();
        self.find(value, &mut Path::root(), &mut found, |attribute| attribute.sensitive, Block::has_sensitive);
        found
    }

    /// Where `value` has write-only attributes, null or not.
    pub fn write_only_paths(&self, value: &Value) -> Vec<Path> {
        let mut found = Vec::new();
        self.find(value, &mut Path::root(), &mut found, |attribute| attribute.write_only, Block::has_write_only);
        found
    }

    /// Marks the attributes that the schema calls sensitive.
    pub fn mark_sensitive(&self, value: &Value) -> Value {
        value.mark_all(&self.sensitive_paths(value), Marks::SENSITIVE)
    }

    /// Replaces each write-only attribute with an unmarked null.
    pub fn null_write_only(&self, value: &Value) -> Value {
        let Some(entries) = value.entries().filter(|_| self.has_write_only()) else { return value.clone() };
        value.map_children(|position, child| {
            let name = &entries[position].0;
            match (self.attributes.get(name), self.nested(name)) {
                (Some(attribute), _) if attribute.write_only => Value::null(attribute.ty.clone()),
                (_, Some(nested)) if nested.nesting.is_single() => nested.block.null_write_only(child),
                (_, Some(nested)) if nested.block.has_write_only() => {
                    child.map_children(|_, item| nested.block.null_write_only(item))
                }
                _ => child.clone(),
            }
        })
    }

    fn find(
        &self,
        value: &Value,
        path: &mut Path,
        found: &mut Vec<Path>,
        wanted: fn(&Attribute) -> bool,
        has_wanted: fn(&Block) -> bool,
    ) {
        if !has_wanted(self) {
            return;
        }
        for (name, child) in value.entries().unwrap_or_default() {
            path.push(Step::Attr(name.clone()));
            match self.nested(name) {
                _ if self.attributes.get(name).is_some_and(wanted) => found.push(path.clone()),
                Some(nested) if nested.nesting.is_single() => nested.block.find(child, path, found, wanted, has_wanted),
                Some(nested) if has_wanted(&nested.block) => {
                    for (position, item) in child.children().enumerate() {
                        path.push(child.step_to(position));
                        nested.block.find(item, path, found, wanted, has_wanted);
                        path.pop();
                    }
                }
                _ => {}
            }
            path.pop();
        }
    }

    /// Fits an object to the block: converts attributes, and fills in those and the blocks that may be absent.
    pub fn coerce(&self, value: &Value) -> Result<Value> {
        let Some(entries) = value.entries() else {
            return blank(value, self.implied_type(), "an object is required");
        };
        let is_declared = |name: &Name| self.attributes.contains_key(name) || self.blocks.contains_key(name);
        if let Some((name, _)) = entries.iter().find(|(name, _)| !is_declared(name)) {
            return Err(Error::new(format!("there is no attribute named {name:?}")));
        }
        let attributes = self.attributes.iter().map(|(name, attribute)| match value.get(name) {
            Some(given) => (name, convert(given, &attribute.constraint())),
            None if attribute.required => (name, Err(Error::new("this attribute is required"))),
            None => (name, Ok(Value::null(attribute.ty.clone()))),
        });
        let blocks = self.blocks.iter().map(|(name, nested)| {
            (name, value.get(name).map_or_else(|| Ok(nested.empty_value()), |given| nested.coerce(given)))
        });
        let fitted = attributes.chain(blocks).map(|(name, result)| {
            result.map(|value| (name.clone(), value)).map_err(|error| error.within(Step::Attr(name.clone())))
        });
        Ok(Value::object(fitted.collect::<Result<Vec<_>>>()?).with_marks(value.marks()))
    }
}

impl NestedBlock {
    /// The value when there is no such block.
    pub fn empty_value(&self) -> Value {
        let ty = self.block.implied_type().clone();
        match self.nesting {
            Nesting::Single => Value::null(ty),
            Nesting::Group => self.block.empty_value(),
            Nesting::List if ty.has_dynamic() => Value::empty_tuple(),
            Nesting::List => Value::list(ty, []),
            Nesting::Set => Value::set(ty, []),
            Nesting::Map if ty.has_dynamic() => Value::empty_object(),
            Nesting::Map => Value::map::<Name>(ty, []),
        }
    }

    fn coerce(&self, value: &Value) -> Result<Value> {
        if self.nesting.is_single() {
            return self.block.coerce(value);
        }
        if value.count().is_none() {
            return blank(value, &self.implied_type(), "a collection of objects is required");
        }
        let fit = |position, item: &Value| self.block.coerce(item).map_err(|it| it.within(value.step_to(position)));
        convert(&value.try_map_children(fit)?, &self.implied_type())
    }
}

/// Gives a null or an unknown the type `ty`, and refuses anything else.
fn blank(value: &Value, ty: &Type, refusal: &str) -> Result<Value> {
    match value {
        _ if value.is_null() => Ok(Value::null(ty.clone()).with_marks(value.marks())),
        _ if value.is_unknown() => Ok(Value::unknown(ty.clone()).with_marks(value.marks())),
        _ => Err(Error::new(refusal)),
    }
}
