//! The static checks, as data in `tests/cases`.
//!
//! Cases are separated by lines of `====`. A line that ends in `# error: HEADLINE` or `# warning: HEADLINE` must get
//! that problem, and no other line may get any.

use terrane_config::Dialect;
use terrane_syntax::Diagnostic;

use crate::load;

fn check(file: &str) {
    for case in file.split("====\n") {
        let (_, sources, problems) = load(case, Dialect::OpenTofu);
        let describe = |problem: &Diagnostic| {
            let line = problem.span.and_then(|span| {
                let file = sources.get(span.file)?;
                Some(file.line(file.position(span.start).line).split(" # ").next()?.to_owned())
            });
            format!(
                "{} # {}: {}",
                line.unwrap_or_default(),
                if problem.is_error() { "error" } else { "warning" },
                problem.summary
            )
        };
        let mut found: Vec<String> = problems.iter().map(describe).collect();
        let mut expected: Vec<&str> =
            case.lines().filter(|line| line.contains(" # error: ") || line.contains(" # warning: ")).collect();
        found.sort();
        expected.sort();
        assert_eq!(found, expected, "\n{case}");
    }
}

macro_rules! case_files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check(include_str!(concat!("../cases/", stringify!($name), ".txt")));
        }
    )*};
}

case_files!(calls, overrides, providers, refactoring, resources, settings, test_files, values);
