//! The `local` backend: states in files, laid out as the peers lay them out.

mod disk;
mod files;
mod history;
mod journal;
mod snapshot;
mod store;

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;

pub use self::files::write_private;
use crate::{Backend, Codec, DEFAULT_WORKSPACE, Error, Result, State, Store};

const FILE_NAME: &str = "terraform.tfstate";

#[derive(Clone, Debug, Default)]
pub struct Local {
    /// The default workspace's file.
    pub path: Option<PathBuf>,
    /// Holds a folder for each other workspace.
    pub workspace_dir: Option<PathBuf>,
    /// `-state`: the file to use, whatever the workspace.
    pub state_in: Option<PathBuf>,
    /// `-state-out`: the file to write, if not the one that is read.
    pub state_out: Option<PathBuf>,
    pub backup: Backup,
    /// The peers don't read the journal, so a run may also bring the snapshot up to date, at most this often.
    pub snapshot_every: Option<Duration>,
}

/// Where the state that a run found is kept when the run changes it.
#[derive(Clone, Debug, Default)]
pub enum Backup {
    /// `FILE.backup`.
    #[default]
    Beside,
    /// `FILE.SECONDS.backup`, which later runs don't overwrite. For edits by hand.
    Dated,
    At(PathBuf),
    /// No backup, and no history either.
    Nowhere,
}

impl Local {
    fn workspaces_dir(&self) -> PathBuf {
        self.workspace_dir.clone().unwrap_or_else(|| "terraform.tfstate.d".into())
    }

    fn dir_of(&self, workspace: &str) -> Option<PathBuf> {
        (workspace != DEFAULT_WORKSPACE).then(|| self.workspaces_dir().join(workspace))
    }

    /// The file that a workspace's state is read from.
    pub fn path_of(&self, workspace: &str) -> PathBuf {
        let named = self.state_in.clone().or_else(|| Some(self.dir_of(workspace)?.join(FILE_NAME)));
        named.or_else(|| self.path.clone()).unwrap_or_else(|| FILE_NAME.into())
    }

    /// Reads another configuration's state, and changes none of its files.
    pub fn peek(&self, workspace: &str, codec: &Codec) -> Result<State> {
        disk::peek(&self.path_of(workspace), codec)
    }
}

#[async_trait]
impl Backend for Local {
    async fn workspaces(&self) -> Result<Option<Vec<String>>> {
        let dir = self.workspaces_dir();
        let entries = files::absent_is_fine(fs::read_dir(&dir)).map_err(Error::io("list", &dir))?;
        let folders = entries.into_iter().flatten().flatten().filter(|entry| entry.path().is_dir());
        Ok(Some(folders.filter_map(|entry| entry.file_name().into_string().ok()).collect()))
    }

    fn open(&self, workspace: &str, codec: Codec) -> Result<Arc<dyn Store>> {
        let source = self.path_of(workspace);
        let path = self.state_out.clone().unwrap_or_else(|| source.clone());
        let backup = match &self.backup {
            Backup::Beside => Some(files::beside(&path, "backup")),
            Backup::Dated => {
                let mut names =
                    (chrono::Utc::now().timestamp()..).map(|time| files::beside(&path, &format!("{time}.backup")));
                names.find(|name| !name.exists())
            }
            Backup::At(path) => Some(path.clone()),
            Backup::Nowhere => None,
        };
        let source = Some(source).filter(|source| *source != path);
        let (disk, every) =
            (disk::Disk::new(path, source, backup, codec), self.snapshot_every.unwrap_or(Duration::MAX));
        Ok(Arc::new(store::LocalStore::new(disk, self.dir_of(workspace), every)))
    }
}
