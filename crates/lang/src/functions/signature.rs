//! What a function accepts and returns, and the one wrapper that deals with the arguments it did not ask to see.

use std::borrow::Cow;

use terrane_value::{Marks, Type, Value};

#[derive(Clone, Debug)]
pub struct Signature {
    pub params: Vec<Param>,
    pub variadic: Option<Param>,
    pub returns: Type,
}

/// An argument is converted to `ty`. Each flag lets through a case that the wrapper would otherwise deal with.
#[derive(Clone, Debug)]
pub struct Param {
    pub name: Cow<'static, str>,
    pub ty: Type,
    /// Otherwise null is an error.
    pub allow_null: bool,
    /// Otherwise an unknown makes the result unknown. A known collection may still hold unknowns.
    pub allow_unknown: bool,
    /// Otherwise a value with no type makes the result an unknown with no type.
    pub allow_dynamic: bool,
    /// Otherwise marks at any depth are moved from the argument to the result.
    pub allow_marked: bool,
}

impl Param {
    pub fn new(name: impl Into<Cow<'static, str>>, ty: Type) -> Param {
        let name = name.into();
        Param { name, ty, allow_null: false, allow_unknown: false, allow_dynamic: false, allow_marked: false }
    }

    pub fn string(name: &'static str) -> Param {
        Param::new(name, Type::String)
    }

    pub fn number(name: &'static str) -> Param {
        Param::new(name, Type::Number)
    }

    pub fn any(name: &'static str) -> Param {
        Param::new(name, Type::Dynamic)
    }

    pub fn null(self) -> Param {
        Param { allow_null: true, ..self }
    }

    pub fn unknown(self) -> Param {
        Param { allow_unknown: true, ..self }
    }

    pub fn dynamic(self) -> Param {
        Param { allow_dynamic: true, ..self }
    }

    pub fn marked(self) -> Param {
        Param { allow_marked: true, ..self }
    }
}

/// Why a call failed, as a phrase with no capital or full stop.
///
/// A literal message is always shown. A formatted one may quote an argument, so it is withheld when any argument is
/// sensitive or ephemeral, unless it is declared [`FunctionError::harmless`].
#[derive(Clone, Debug)]
pub struct FunctionError {
    pub message: Cow<'static, str>,
    /// The position of the argument at fault.
    pub argument: Option<usize>,
    harmless: bool,
    /// Past a limit, which `try` does not hide.
    pub(crate) is_limit: bool,
}

impl FunctionError {
    pub fn new(message: impl Into<Cow<'static, str>>) -> FunctionError {
        let message = message.into();
        FunctionError { harmless: matches!(message, Cow::Borrowed(_)), message, argument: None, is_limit: false }
    }

    pub fn argument(position: usize, message: impl Into<Cow<'static, str>>) -> FunctionError {
        FunctionError { argument: Some(position), ..FunctionError::new(message) }
    }

    pub(crate) fn limit(message: String) -> FunctionError {
        FunctionError { is_limit: true, ..FunctionError::new(message).harmless() }
    }

    /// Declares that the message shows nothing of any argument's value.
    pub fn harmless(self) -> FunctionError {
        FunctionError { harmless: true, ..self }
    }

    pub(crate) fn withheld_if(self, marks: Marks) -> FunctionError {
        if self.harmless || marks.is_empty() {
            return self;
        }
        let kind = if marks.is_sensitive() { "sensitive" } else { "ephemeral" };
        FunctionError { message: format!("the reason is not shown, because an argument is {kind}").into(), ..self }
    }
}

/// The part of a function that its signature does not declare.
pub(crate) trait Body {
    /// The result's type. The arguments may be unknown.
    fn result_type(&self, args: &[Value]) -> Result<Type, FunctionError>;

    /// `marks` are all those that the arguments had.
    fn run(&self, args: &[Value], returns: &Type, marks: Marks) -> Result<Value, FunctionError>;

    fn may_return_null(&self) -> bool;
}

impl Signature {
    /// Accepts anything: for a provider function whose signature cannot be had yet.
    pub fn unchecked() -> Signature {
        let variadic = Some(Param::any("arguments").null().unknown().dynamic());
        Signature { params: Vec::new(), variadic, returns: Type::Dynamic }
    }

    pub(crate) fn param(&self, position: usize) -> Option<&Param> {
        self.params.get(position).or(self.variadic.as_ref())
    }

    /// Calls `body` with arguments that are right in number and converted already.
    pub(crate) fn invoke(&self, args: &mut [Value], body: &impl Body) -> Result<Value, FunctionError> {
        let (mut all_marks, mut moved_marks) = (Marks::NONE, Marks::NONE);
        let (mut unknown, mut untyped) = (false, false);
        let params = self.params.iter().chain(self.variadic.iter().cycle());
        for (position, (arg, param)) in args.iter_mut().zip(params).enumerate() {
            if arg.is_null() && !param.allow_null && !untyped {
                return Err(FunctionError::argument(position, "the argument must not be null"));
            }
            let marks = arg.deep_marks();
            all_marks |= marks;
            if !marks.is_empty() && !param.allow_marked {
                moved_marks |= marks;
                *arg = arg.unmarked();
            }
            untyped |= !param.allow_dynamic && arg.count().is_none() && arg.ty().is_dynamic();
            unknown |= !param.allow_unknown && arg.is_unknown();
        }
        if untyped {
            return Ok(Value::DYNAMIC.with_marks(moved_marks));
        }
        let result = body
            .result_type(args)
            .and_then(|returns| if unknown { Ok(Value::unknown(returns)) } else { body.run(args, &returns, all_marks) })
            .map_err(|error| error.withheld_if(all_marks))?;
        Ok(if body.may_return_null() { result } else { result.refine_not_null() }.with_marks(moved_marks))
    }
}
