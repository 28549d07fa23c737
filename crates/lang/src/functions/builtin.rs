//! How a built-in function is declared, and what its body is given.

use terrane_value::{Marks, Number, Type, Value};

use super::signature::Body;
use super::{FunctionError, Param, Result, Signature};
use crate::Environment;
use crate::eval::Evaluator;

type Run = fn(&Call) -> Result<Value>;
type ResultType = fn(&[Value]) -> Result<Type>;

pub struct Function {
    pub name: &'static str,
    pub description: &'static str,
    pub signature: Signature,
    run: Run,
    result_type: Option<ResultType>,
    nullable: bool,
    impure: bool,
}

impl Function {
    /// An unknown result is taken to be not null, unless the function is [`Function::nullable`].
    pub(crate) fn new(
        name: &'static str,
        description: &'static str,
        params: impl Into<Vec<Param>>,
        returns: Type,
        run: Run,
    ) -> Function {
        let signature = Signature { params: params.into(), variadic: None, returns };
        Function { name, description, signature, run, result_type: None, nullable: false, impure: false }
    }

    pub(crate) fn variadic(mut self, param: Param) -> Function {
        self.signature.variadic = Some(param);
        self
    }

    /// Works out the result's type from the arguments, which may be unknown, and refuses those of the wrong type. It
    /// runs before the body. A type that is costly to find may be given as `Dynamic` when the body is going to run.
    pub(crate) fn typed(self, result_type: ResultType) -> Function {
        Function { result_type: Some(result_type), ..self }
    }

    pub(crate) fn nullable(self) -> Function {
        Function { nullable: true, ..self }
    }

    /// The result differs from call to call, so it is unknown until apply.
    pub(crate) fn impure(self) -> Function {
        Function { impure: true, ..self }
    }

    pub(crate) fn call(&self, args: &mut [Value], evaluator: &Evaluator) -> Result<Value> {
        self.signature.invoke(args, &Invocation { function: self, evaluator })
    }
}

struct Invocation<'a> {
    function: &'a Function,
    evaluator: &'a Evaluator<'a>,
}

impl Body for Invocation<'_> {
    fn result_type(&self, args: &[Value]) -> Result<Type> {
        self.function.result_type.map_or_else(|| Ok(self.function.signature.returns.clone()), |find| find(args))
    }

    fn run(&self, args: &[Value], returns: &Type, marks: Marks) -> Result<Value> {
        let Invocation { function, evaluator } = *self;
        if function.impure && evaluator.env.pure_only {
            return Ok(Value::unknown(returns.clone()));
        }
        (function.run)(&Call { args, returns, marks, env: evaluator.env, evaluator })
    }

    fn may_return_null(&self) -> bool {
        self.function.nullable
    }
}

/// The accessors are for parameters of that type which allow neither null nor unknown.
pub(crate) struct Call<'a> {
    pub args: &'a [Value],
    /// The result's type, as declared or worked out.
    pub returns: &'a Type,
    /// All the marks that the arguments had.
    pub marks: Marks,
    pub env: &'a Environment,
    pub evaluator: &'a Evaluator<'a>,
}

impl<'a> Call<'a> {
    pub fn str(&self, position: usize) -> &'a str {
        self.args[position].as_str().expect("the signature promises a known string")
    }

    pub fn number(&self, position: usize) -> &'a Number {
        self.args[position].as_number().expect("the signature promises a known number")
    }

    /// The elements of a list, a set or a tuple, which may be null or unknown themselves.
    pub fn items(&self, position: usize) -> &'a [Value] {
        self.args[position].items().expect("the signature promises a known sequence")
    }

    pub fn int(&self, position: usize) -> Result<i64> {
        whole_number(self.args, position)
    }

    /// An unknown of the result's type.
    pub fn unknown(&self) -> Value {
        Value::unknown(self.returns.clone())
    }
}

pub(super) fn whole_number(args: &[Value], position: usize) -> Result<i64> {
    args[position].as_i64().ok_or(FunctionError::argument(position, "a whole number that fits in 64 bits is required"))
}
