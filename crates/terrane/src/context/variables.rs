//! The values that the user gives to root variables.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::Path;
use std::{env, fs};

use terrane_config::{Module, Variable, parse_variable_file};
use terrane_engine::{Input, Inputs};
use terrane_lang::evaluate_constant;
use terrane_syntax::{
    Attribute, Diagnostic, Diagnostics, Expr, Name, SourceFile, Sources, Span, did_you_mean, parse_expression,
};
use terrane_value::{Type, Value};

use super::{Context, once};
use crate::outcome::{Outcome, fail};
use crate::signals::interrupted;

/// What was given for each name, not yet interpreted, since that takes the variable's type.
#[derive(Default)]
pub struct Variables {
    given: BTreeMap<Name, Given>,
    /// Answers to prompts, and a saved plan's values. They come before all else.
    settled: RefCell<Inputs>,
}

enum Given {
    Environment(String),
    Flag(String),
    File { expr: Expr, name_span: Span, from_flag: bool },
}

impl Variables {
    /// Later sources replace earlier ones: the environment, the folder's own files, then the flags in order.
    fn collect(cx: &Context) -> Outcome<Variables> {
        let (mut variables, mut problems) = (Variables::default(), Diagnostics::new());
        for (name, text) in env::vars_os() {
            if let Some(name) = name.to_str().and_then(|name| name.strip_prefix("TF_VAR_")) {
                variables.given.insert(name.into(), Given::Environment(text.to_string_lossy().into_owned()));
            }
        }
        for path in automatic_files(Path::new(".")) {
            variables.add_file(&path, false, &cx.sources, &mut problems);
        }
        for (flag, text) in cx.args.in_order() {
            match flag {
                "var" => _ = problems.ok(variables.add_flag(text)),
                "var-file" => variables.add_file(text, true, &cx.sources, &mut problems),
                _ => {}
            }
        }
        cx.warn_later(problems)?;
        Ok(variables)
    }

    fn add_flag(&mut self, text: &str) -> Outcome<()> {
        // The text may be a secret, so no message repeats it.
        let Some((name, value)) = text.split_once('=') else {
            return fail(
                "Invalid -var option",
                "Give a name, an equals sign and a value, as in -var=region=eu-west-1.",
            );
        };
        if name.trim() != name {
            return fail("Invalid -var option", format!("Take out the spaces around the name {:?}.", name.trim()));
        }
        self.given.insert(name.into(), Given::Flag(value.to_owned()));
        Ok(())
    }

    fn add_file(&mut self, path: &str, from_flag: bool, sources: &Sources, problems: &mut Diagnostics) {
        let Some(file) = problems.ok(sources.read(Path::new(path))) else { return };
        for Attribute { name, name_span, expr } in parse_variable_file(&file, problems) {
            self.given.insert(name, Given::File { expr, name_span, from_flag });
        }
    }

    /// What the environment, files and flags give for `name`. Text is read as HCL if `variable` has a complex type.
    pub fn given(&self, name: &str, variable: Option<&Variable>, sources: &Sources) -> Outcome<Option<Input>> {
        let input = match self.given.get(name) {
            None => return Ok(None),
            Some(Given::Environment(text) | Given::Flag(text)) => from_text(text, variable, sources)?,
            Some(Given::File { expr, .. }) => Input { value: evaluate_constant(expr)?, span: expr.span },
        };
        // A message about a secret's value must not quote the line that holds it.
        Ok(Some(if variable.is_some_and(is_secret) { Input { span: Span::default(), ..input } } else { input }))
    }

    pub fn is_from_flag(&self, name: &str) -> bool {
        matches!(self.given.get(name), Some(Given::Flag(_) | Given::File { from_flag: true, .. }))
    }

    /// A flag for a variable that doesn't exist is a mistake. A file may serve several configurations, and the
    /// environment all of them.
    pub fn undeclared(&self, module: &Module, sources: &Sources) -> Diagnostics {
        let problem = |(name, given): (&Name, &Given)| {
            let hint = did_you_mean(name, module.variables.keys());
            let detail =
                |origin: &str| format!("{origin} sets {name:?}, but the root module has no such variable.{hint}");
            match given {
                Given::Environment(_) => None,
                Given::Flag(_) => Some(Diagnostic::error("Value for undeclared variable", detail("A -var flag"))),
                // No snippet: the value might be a secret.
                Given::File { name_span, .. } => {
                    Some(Diagnostic::warning("Value for undeclared variable", detail(&sources.locate(*name_span))))
                }
            }
        };
        self.given.iter().filter(|(name, _)| !module.variables.contains_key(*name)).filter_map(problem).collect()
    }

    pub fn settle(&self, name: Name, value: Value) {
        self.settled.borrow_mut().insert(name, Input { value, span: Span::default() });
    }
}

impl Context {
    pub fn variables(&self) -> Outcome<&Variables> {
        once(&self.variables, || Variables::collect(self))
    }

    /// The value for one root variable, asked for if it is required, missing, and the command may ask.
    pub fn variable(&self, variable: &Variable) -> Outcome<Option<Input>> {
        let variables = self.variables()?;
        if let Some(input) = variables.settled.borrow().get(&variable.name) {
            return Ok(Some(input.clone()));
        }
        let given = variables.given(&variable.name, Some(variable), &self.sources)?;
        if given.is_some() || variable.default.is_some() || !self.may_ask() || self.args.command.flag("input").is_none()
        {
            return Ok(given);
        }
        let (question, explanation) = (format!("var.{}", variable.name), variable.description.as_deref());
        let ask = if is_secret(variable) { Context::ask_secret } else { Context::ask };
        // With no answer, the variable is reported as missing.
        let Ok(answer) = ask(self, &question, explanation.unwrap_or_default()) else { return Ok(None) };
        let input = from_text(&answer, Some(variable), &self.sources)?;
        variables.settle(variable.name.clone(), input.value.clone());
        Ok(Some(input))
    }

    /// The values for all of a root module's variables. The engine reports those that are missing.
    pub fn inputs(&self, module: &Module) -> Outcome<Inputs> {
        self.warn_later(self.variables()?.undeclared(module, &self.sources))?;
        let (mut inputs, mut problems) = (Inputs::new(), Diagnostics::new());
        for variable in module.variables.values() {
            inputs.extend(problems.ok(self.variable(variable)).flatten().map(|input| (variable.name.clone(), input)));
            if self.is_interrupted() {
                return interrupted();
            }
        }
        problems.into_result(inputs)
    }
}

fn is_secret(variable: &Variable) -> bool {
    variable.sensitive || variable.ephemeral
}

fn from_text(text: &str, variable: Option<&Variable>, sources: &Sources) -> Outcome<Input> {
    let Some(variable) = variable.filter(|it| it.has_type && !Type::is_primitive(&it.constraint.ty)) else {
        return Ok(Input { value: Value::string(text), span: Span::default() });
    };
    let read = |file: &SourceFile| evaluate_constant(&parse_expression(file)?);
    let value = if is_secret(variable) {
        let detail = format!("The value for var.{} is not a literal in HCL's syntax. It is not shown.", variable.name);
        read(&SourceFile::detached(text)).map_err(|_| Diagnostic::error("Invalid value for input variable", detail))?
    } else {
        read(&sources.add(format!("<value for var.{}>", variable.name), text))?
    };
    Ok(Input { value, span: Span::default() })
}

/// The names in `dir` of `terraform.tfvars`, its JSON form, then `*.auto.tfvars` in both forms by name.
pub fn automatic_files(dir: &Path) -> Vec<String> {
    let rank = |name: &str| match name.trim_suffix(".json") {
        "terraform.tfvars" => Some(0),
        stem => stem.ends_with(".auto.tfvars").then_some(1),
    };
    let names =
        fs::read_dir(dir).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok());
    let mut files: Vec<_> = names.filter_map(|name| Some((rank(&name)?, name))).collect();
    files.sort();
    files.into_iter().map(|(_, name)| name).collect()
}
