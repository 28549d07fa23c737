//! Checks modules out with the user's own `git` or `hg`, so that their credentials and settings apply.

use std::io::Write;
use std::path::Path;
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use tokio::process::Command;
use url::Url;

use super::fetch::take_argument;
use crate::error::{AtPath, Result, invalid};

pub async fn git(mut url: Url, target: &Path) -> Result<()> {
    // Any other scheme would have git run a program named after it. CodeCommit's is the one in common use.
    if !["https", "http", "ssh", "git", "file", "codecommit"].contains(&url.scheme()) {
        return Err(invalid!("git cannot be used with {}: URLs", url.scheme()));
    }
    let reference = take_revision(&mut url, "ref")?;
    let depth = take_argument(&mut url, "depth").map(|depth| depth.parse::<u32>());
    let depth = depth.transpose().map_err(|_| invalid!("depth must be a whole number"))?.filter(|&depth| depth > 0);
    let key = take_argument(&mut url, "sshkey").map(|key| save_key(&key)).transpose()?;
    let git = |dir: Option<&Path>| {
        let mut command = Command::new("git");
        // A git hook sets these for the user's own repository, which these commands must not touch.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        if let Some(key) = &key {
            let ssh = std::env::var("GIT_SSH_COMMAND").unwrap_or_else(|_| "ssh".to_owned());
            command.env("GIT_SSH_COMMAND", format!("{ssh} -i \"$TERRANE_SSH_KEY\"")).env("TERRANE_SSH_KEY", key.path());
        }
        command.current_dir(dir.unwrap_or(Path::new(".")));
        command
    };
    let depth = depth.map(|depth| format!("--depth={depth}"));
    let branch = reference.as_ref().filter(|_| depth.is_some()).map(|name| format!("--branch={name}"));
    run(git(None).args(["clone", "--quiet"]).args(&depth).args(&branch).args(["--", url.as_str()]).arg(target), &url)
        .await?;
    if let (Some(reference), None) = (&reference, branch) {
        let checkout = async |name: &str| run(git(Some(target)).args(["checkout", "--quiet", name, "--"]), &url).await;
        // A clone lacks what no branch or tag leads to, such as refs/pull/1/head.
        if let Err(unknown) = checkout(reference).await {
            run(git(Some(target)).args(["fetch", "--quiet", "origin", "--", reference]), &url)
                .await
                .or(Err(unknown))?;
            checkout("FETCH_HEAD").await?;
        }
    }
    if target.join(".gitmodules").exists() {
        run(git(Some(target)).args(["submodule", "update", "--quiet", "--init", "--recursive"]).args(&depth), &url)
            .await?;
    }
    Ok(())
}

pub async fn mercurial(mut url: Url, target: &Path) -> Result<()> {
    let revision = take_revision(&mut url, "rev")?.or(take_revision(&mut url, "ref")?);
    let revision = revision.map(|revision| format!("--updaterev={revision}"));
    run(Command::new("hg").arg("clone").args(revision).args(["--", url.as_str()]).arg(target), &url).await
}

fn take_revision(url: &mut Url, name: &str) -> Result<Option<String>> {
    match take_argument(url, name).filter(|revision| !revision.is_empty()) {
        Some(revision) if revision.starts_with('-') => {
            Err(invalid!("its {name} begins with \"-\", like a command option"))
        }
        revision => Ok(revision),
    }
}

fn save_key(encoded: &str) -> Result<tempfile::NamedTempFile> {
    let key = BASE64_STANDARD.decode(encoded.replace(' ', "+")).map_err(|_| invalid!("sshkey is not in base64"))?;
    let mut file = tempfile::NamedTempFile::new().at(&std::env::temp_dir())?;
    file.write_all(&key).at(file.path()).map(|()| file)
}

async fn run(command: &mut Command, url: &Url) -> Result<()> {
    let program = command.as_std().get_program().display().to_string();
    let output = command.stdin(Stdio::null()).kill_on_drop(true).output().await;
    let output = output.map_err(|error| invalid!("{program} must be installed and on the PATH ({error})"))?;
    if output.status.success() {
        return Ok(());
    }
    let mut message = String::from_utf8_lossy(&output.stderr).trim().to_owned();
    if let Some((login, _)) = url.authority().rsplit_once('@').filter(|_| url.scheme() != "ssh") {
        message = message.replace(&format!("{login}@"), "");
    }
    Err(invalid!("{program} failed: {message}"))
}
