//! What `var` and `run` mean in a test file.

use std::collections::BTreeMap;
use std::path::Path;

use terrane_config::test::{Run, TestFile};
use terrane_config::{Dialect, Module, Variable, parse_variable_file};
use terrane_engine::{Input, Inputs};
use terrane_lang::{Environment, Scope, evaluate, evaluate_constant};
use terrane_syntax::{Diagnostic, Diagnostics, Expr, Name, Traversal, did_you_mean};
use terrane_value::{Marks, Value};

use crate::context::{Context, automatic_files};
use crate::outcome::Outcome;

/// File-level variables may refer to one another. A longer chain than this is a loop.
const LONGEST_CHAIN: usize = 50;

/// The values from outside the test files.
pub struct Globals<'a> {
    cx: &'a Context,
    /// From the variable files in the test folder, which come after the module's own and before the flags.
    in_test_dir: BTreeMap<Name, Expr>,
}

impl<'a> Globals<'a> {
    pub fn read(cx: &'a Context, test_dir: &Path) -> Outcome<Globals<'a>> {
        cx.variables()?;
        let (mut in_test_dir, mut problems) = (BTreeMap::new(), Diagnostics::new());
        for name in automatic_files(test_dir) {
            let attributes = parse_variable_file(&*cx.sources.read(&test_dir.join(name))?, &mut problems);
            in_test_dir.extend(attributes.into_iter().map(|attribute| (attribute.name, attribute.expr)));
        }
        problems.into_result(Globals { cx, in_test_dir })
    }

    fn get(&self, name: &str, variable: Option<&Variable>) -> Outcome<Option<Input>> {
        let given = self.cx.variables()?;
        match self.in_test_dir.get(name).filter(|_| !given.is_from_flag(name)) {
            Some(expr) => Ok(Some(Input { value: evaluate_constant(expr)?, span: expr.span })),
            None => given.given(name, variable, &self.cx.sources),
        }
    }
}

/// Where a variable's value can come from.
#[derive(Clone, Copy)]
enum Level {
    Run,
    File,
    Global,
    /// The default of the module's variable.
    Default,
}

#[derive(Clone)]
pub struct TestScope<'a> {
    globals: &'a Globals<'a>,
    file: &'a TestFile,
    run: &'a Run,
    module: &'a Module,
    /// The outputs of each earlier run.
    outputs: &'a BTreeMap<Name, Value>,
    /// In the order in which they are tried.
    levels: &'static [Level],
    depth: usize,
}

impl<'a> TestScope<'a> {
    /// The scope of a run's providers, overrides and assertions, in which every variable is as the run has it.
    pub fn new(
        globals: &'a Globals,
        file: &'a TestFile,
        run: &'a Run,
        module: &'a Module,
        outputs: &'a BTreeMap<Name, Value>,
    ) -> TestScope<'a> {
        let levels = &[Level::Run, Level::File, Level::Global, Level::Default];
        TestScope { globals, file, run, module, outputs, levels, depth: 0 }
    }

    pub fn evaluate(&self, expr: &Expr) -> Outcome<Value> {
        evaluate(expr, self, &Environment::default())
    }

    /// The values for the module's variables. The engine applies defaults and reports what is missing.
    pub fn inputs(&self) -> Outcome<Inputs> {
        let given = TestScope { levels: &[Level::Run, Level::File, Level::Global], ..self.clone() };
        let mut problems = Diagnostics::new();
        let inputs = self
            .module
            .variables
            .keys()
            .filter_map(|name| Some((name.clone(), problems.ok(given.variable(name))??)))
            .collect();
        problems.into_result(inputs)
    }

    /// The outputs of the earlier runs, as the object `run`.
    pub fn runs(&self) -> Value {
        Value::object(self.outputs.clone())
    }

    pub fn variable(&self, name: &str) -> Outcome<Option<Input>> {
        self.levels.iter().find_map(|level| self.at(*level, name).transpose()).transpose()
    }

    fn at(&self, level: Level, name: &str) -> Outcome<Option<Input>> {
        let default = |variable: &Variable| Some(Input { value: variable.default.clone()?, span: variable.span });
        match level {
            // Where both exist, Terraform takes the file's value and OpenTofu the outside one.
            Level::Run if self.module.dialect == Dialect::Terraform => {
                self.assigned(&self.run.variables, name, &[Level::File, Level::Global, Level::Default])
            }
            Level::Run => self.assigned(&self.run.variables, name, &[Level::Global, Level::Default, Level::File]),
            Level::File => self.assigned(&self.file.variables, name, &[Level::Global, Level::Default, Level::File]),
            Level::Default => Ok(self.module.variables.get(name).and_then(default)),
            Level::Global => match self.file.declared.get(name) {
                None => self.globals.get(name, self.module.variables.get(name)),
                Some(declared) => self
                    .globals
                    .get(name, Some(declared))?
                    .or_else(|| default(declared))
                    .map(|it| convert(it, declared))
                    .transpose(),
            },
        }
    }

    /// Evaluates an assignment in a `variables` block, in which `var` means what `levels` give.
    fn assigned(&self, block: &BTreeMap<Name, Expr>, name: &str, levels: &'static [Level]) -> Outcome<Option<Input>> {
        let Some(expr) = block.get(name) else { return Ok(None) };
        if self.depth > LONGEST_CHAIN {
            return Err(Diagnostic::error("Circular reference", format!("var.{name} depends on itself."))
                .at(expr.span)
                .into());
        }
        let inner = TestScope { levels, depth: self.depth + 1, ..self.clone() };
        Ok(Some(Input { value: inner.evaluate(expr)?, span: expr.span }))
    }
}

fn convert(input: Input, declared: &Variable) -> Outcome<Input> {
    let value = declared.constraint.apply(&input.value).map_err(|problem| {
        let detail = format!("The value given for var.{} does not fit its type: {problem}.", declared.name);
        Diagnostic::error("Invalid value for input variable", detail).at(declared.span)
    })?;
    Ok(Input { value: value.with_marks(if declared.sensitive { Marks::SENSITIVE } else { Marks::NONE }), ..input })
}

impl Scope for TestScope<'_> {
    fn resolve(&self, reference: &Traversal) -> Result<(Value, usize), Diagnostic> {
        let value = match (&*reference.root, reference.attr(0)) {
            ("var", Some(name)) => {
                let input = self.variable(name).map_err(|mut problems| problems.swap_remove(0))?;
                let detail =
                    || format!("Nothing gives var.{name} a value here. Set it in a variables block, or with -var.");
                input.ok_or_else(|| Diagnostic::error("Reference to unavailable variable", detail()))?.value
            }
            ("run", Some(name)) => self.outputs.get(name).cloned().ok_or_else(|| {
                let detail = format!(
                    "No earlier run in this file is called {name:?}.{}",
                    did_you_mean(name, self.outputs.keys())
                );
                Diagnostic::error("Reference to unavailable run block", detail)
            })?,
            _ => {
                return Err(Diagnostic::error(
                    "Invalid reference",
                    "Outside an assertion, a test file can refer only to var.NAME and run.NAME.",
                ));
            }
        };
        Ok((value, 1))
    }
}
