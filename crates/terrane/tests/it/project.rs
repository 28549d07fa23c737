//! A scratch folder in which tests run the binary.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_terrane");

pub struct Project {
    home: TempDir,
}

impl Project {
    /// With this text as `main.tf`.
    pub fn new(main: &str) -> Project {
        let project = Project { home: TempDir::new().unwrap() };
        project.write("main.tf", main);
        project
    }

    /// The name has a space and an accent, so that every test shows that those do no harm.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.home.path().join("my projèct").join(name)
    }

    pub fn write(&self, name: &str, text: impl AsRef<[u8]>) -> &Project {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// A shell command in the project's folder, with `terrane` on its path and none of the caller's settings.
    pub fn shell(&self, line: &str) -> Command {
        let mut command = Command::new("sh");
        let path = format!("{}:{}", Path::new(BINARY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.args(["-c", line]).current_dir(self.path("")).env_clear();
        command.env("PATH", path).env("HOME", self.home.path()).env("AWS_EC2_METADATA_DISABLED", "true");
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        command
    }

    /// The exit status, and both output streams as one.
    pub fn run(&self, line: &str) -> (i32, String) {
        let output = self.shell(&format!("exec 2>&1\n{line}")).stdin(Stdio::null()).output().unwrap();
        (output.status.code().unwrap_or(-1), String::from_utf8_lossy_owned(output.stdout))
    }

    /// Runs each `$ command` of a transcript in a shell, and checks the lines below it:
    ///
    /// - `[exit N]` is its exit status, which is otherwise 0.
    /// - `[never] TEXT` must be nowhere in its output.
    /// - Any other line must be in its output, after the one before it. Line breaks and indentation don't count.
    #[track_caller]
    pub fn session(&self, transcript: &str) -> &Project {
        let lines: Vec<_> = transcript.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        for step in lines.chunk_by(|_, next| !next.starts_with("$ ")) {
            let command = step[0].strip_prefix("$ ").expect("a transcript starts with a command");
            let (status, output) = self.run(command);
            let flat = flatten(&output);
            let (mut rest, mut expected_status) = (flat.as_str(), 0);
            for line in &step[1..] {
                if let Some(number) = line.strip_prefix("[exit ") {
                    expected_status = number.trim_end_matches(']').parse().unwrap();
                } else if let Some(text) = line.strip_prefix("[never] ") {
                    assert!(!flat.contains(text), "$ {command}\nshows {text:?}:\n{output}");
                } else if let Some((_, after)) = rest.split_once(&flatten(line)) {
                    rest = after;
                } else {
                    panic!("$ {command}\nlacks {line:?}:\n{output}");
                }
            }
            assert_eq!(status, expected_status, "$ {command}\n{output}");
        }
        self
    }
}

fn flatten(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
