//! The journal: what a run has done since the last snapshot.
//!
//! Each line is a CRC-32, a space and JSON. A mark names the snapshot that the lines after it continue, and the first
//! line is one. Each other line is a commit, which holds the whole new condition of what it touches and not the steps
//! that led there, so replaying it twice is harmless and a damaged line spoils no other.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use terrane_config::Dialect;
use terrane_config::address::{InstanceAddr, Key};

use super::files::{self, absent_is_fine};
use crate::format::fields::{ObjectFields, OutputFields, PendingFields};
use crate::format::read::{self, Reader};
use crate::format::write::{Writer, pending_fields};
use crate::{CheckResult, Codec, Error, Record, Result, State, format};

const VERSION: u64 = 1;

#[derive(Serialize, Deserialize)]
struct Mark {
    terrane_journal: u64,
    #[serde(default)]
    lineage: Arc<str>,
    #[serde(default)]
    serial: u64,
}

#[derive(Deserialize)]
struct Commit<'a> {
    #[serde(borrow, default)]
    instances: Vec<InstanceFields<'a>>,
    #[serde(borrow, default)]
    outputs: Vec<(Arc<str>, Option<OutputFields<'a>>)>,
    check_results: Option<Arc<[CheckResult]>>,
    /// Only in a line that is still encrypted.
    encryption_version: Option<String>,
}

#[derive(Deserialize)]
struct InstanceFields<'a> {
    address: String,
    #[serde(borrow)]
    objects: Vec<ObjectFields<'a>>,
    pending: Option<PendingFields>,
}

/// The journal of this run. It stays locked while we live, which is how others tell it from a dead run's.
pub struct Journal {
    path: PathBuf,
    file: File,
    length: u64,
    /// The length at the last sync, and at the last mark.
    synced: u64,
    marked: u64,
}

impl Journal {
    pub fn create(path: PathBuf, snapshot: &State) -> Result<Self> {
        let file = files::private().create_new(true).open(&path).map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Error::Failed(format!("Another run is writing {}.", path.display())),
            _ => Error::io("create", &path)(error),
        })?;
        // Where locks don't work the user has passed -lock=false, and there is no other run to tell.
        let _ = files::try_lock(&file);
        let mut journal = Self { path, file, length: 0, synced: 0, marked: 0 };
        let named = files::sync_folder_of(&journal.path).map_err(Error::io("write", &journal.path));
        match named.and_then(|()| journal.mark(snapshot)) {
            Ok(()) => Ok(journal),
            Err(error) => journal.remove().and(Err(error)),
        }
    }

    /// Says that the lines after this one continue `snapshot`.
    pub fn mark(&mut self, snapshot: &State) -> Result<()> {
        let mark = Mark { terrane_journal: VERSION, lineage: snapshot.lineage.clone(), serial: snapshot.serial };
        let json = serde_json::to_vec(&mark).expect("a mark is plain data");
        self.append_line(&json).map_err(Error::io("write", &self.path))?;
        self.marked = self.length;
        Ok(())
    }

    pub fn has_news(&self) -> bool {
        self.length > self.marked
    }

    /// Writes what `records` touched, as it now is in `state`.
    pub fn commit(&mut self, records: &[Record], state: &State, codec: &Codec) -> Result<()> {
        let json = codec.seal(encode(records, state).into_bytes(), None)?;
        self.append_line(&json).map_err(Error::io("write", &self.path))
    }

    /// After a failure the next line goes to the same place, over whatever part of this one was written.
    fn append_line(&mut self, json: &[u8]) -> io::Result<()> {
        let line = [format!("{:08x} ", crc32fast::hash(json)).as_bytes(), json, b"\n"].concat();
        self.file.write_all_at(&line, self.length).inspect_err(|_| drop(self.file.set_len(self.length)))?;
        self.length += line.len() as u64;
        Ok(())
    }

    pub fn sync(&mut self) -> Result<()> {
        if self.synced < self.length {
            self.file.sync_data().map_err(Error::io("write", &self.path))?;
            self.synced = self.length;
        }
        Ok(())
    }

    pub fn remove(self) -> Result<()> {
        absent_is_fine(fs::remove_file(&self.path)).map(drop).map_err(Error::io("remove", &self.path))
    }
}

fn encode(records: &[Record], state: &State) -> String {
    let mut out = Writer::new(Dialect::OpenTofu);
    out.raw("{").field("instances").raw("[");
    for addr in records.iter().filter_map(Record::addr).collect::<BTreeSet<_>>() {
        out.item().raw("{").field("address").string(&addr.to_string()).field("objects").raw("[");
        if let Some(instance) = state.instance(addr) {
            let provider = Some(&*instance.provider);
            instance.objects().for_each(|(deposed, object)| out.object(&Key::None, deposed, provider, object));
        }
        out.raw("]");
        if let Some(pending) = state.pending.get(addr) {
            out.field("pending").serialize(&pending_fields(pending));
        }
        out.raw("}");
    }
    out.raw("]").field("outputs").raw("[");
    for record in records {
        if let Record::Output { name, output } = record {
            out.item().raw("[").string(name).raw(",");
            match output {
                Some(output) => out.output(output),
                None => _ = out.raw("null"),
            }
            out.raw("]");
        }
    }
    out.raw("]");
    if records.iter().any(|record| matches!(record, Record::Checks(_))) {
        out.field("check_results").serialize(&state.checks);
    }
    out.raw("}");
    out.finish()
}

/// What a dead run's journal means for the snapshot beside it.
pub enum Leftover {
    /// It adds nothing.
    Spent,
    /// The snapshot with the journal folded in. `damaged` if a line before the last could not be read.
    Continues { state: State, damaged: bool },
    /// It belongs to another snapshot, or its mark can't be read.
    Foreign,
}

/// The journal's bytes, unless there is none or its run is alive.
pub fn abandoned(path: &Path) -> Result<Option<Vec<u8>>> {
    let read = || -> io::Result<_> {
        let Some(mut file) = absent_is_fine(File::open(path))? else { return Ok(None) };
        if files::is_locked(&file).unwrap_or(false) || !files::is_at(&file, path) {
            return Ok(None);
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes)?;
        Ok(Some(bytes))
    };
    read().map_err(Error::io("read", path))
}

pub fn replay(journal: &[u8], snapshot: &State, codec: &Codec) -> Result<Leftover> {
    let lines: Vec<_> = journal.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).map(checked).collect();
    let mut start = None;
    for (position, mark) in lines.iter().enumerate().filter_map(|(position, line)| Some((position, mark((*line)?)?))) {
        if mark.terrane_journal != VERSION {
            return Err(Error::Failed(format!("It has format {}, which needs a newer terrane.", mark.terrane_journal)));
        }
        if (&mark.lineage, mark.serial) == (&snapshot.lineage, snapshot.serial) {
            start = Some(position);
        }
    }
    let lines = &lines[start.unwrap_or(0)..];
    let (mut state, mut reader) = (snapshot.clone(), Reader::default());
    for json in lines.iter().flatten().filter(|json| mark(json).is_none()) {
        let json = codec.open(json.to_vec())?.content;
        apply(&String::from_utf8_lossy(&json), &mut state, &mut reader).map_err(Error::Failed)?;
    }
    let damaged = lines.split_last().is_some_and(|(_, before_last)| before_last.contains(&None));
    Ok(match start {
        // Also where the run died just after a snapshot, before it could mark or remove its journal.
        _ if !damaged && state.same_content(snapshot) => Leftover::Spent,
        Some(_) => Leftover::Continues { state, damaged },
        None => Leftover::Foreign,
    })
}

fn mark(json: &[u8]) -> Option<Mark> {
    json.starts_with(br#"{"terrane_journal":"#).then(|| serde_json::from_slice(json).ok()).flatten()
}

fn checked(line: &[u8]) -> Option<&[u8]> {
    let (sum, json) = line.split_at_checked(9)?;
    (sum == format!("{:08x} ", crc32fast::hash(json)).as_bytes()).then_some(json)
}

fn apply(json: &str, state: &mut State, reader: &mut Reader) -> Result<(), String> {
    let commit: Commit = read::parse_json(json)?;
    if commit.encryption_version.is_some() {
        return Err(format::NO_KEY.into());
    }
    for fields in commit.instances {
        let addr: InstanceAddr = read::address(&fields.address)?;
        state.remove(&addr);
        for object in fields.objects {
            let mut instance = reader.lone_object(object, "")?;
            if let Some(mut others) = state.remove(&addr) {
                read::absorb(&mut instance, &mut others);
            }
            state.insert(addr.clone(), instance);
        }
        match fields.pending {
            Some(pending) => state.pending.insert(addr, reader.pending(pending)?),
            None => state.pending.remove(&addr),
        };
    }
    for (name, output) in commit.outputs {
        state.apply(&Record::Output { name, output: output.map(|output| reader.output(output)).transpose()? });
    }
    if let Some(checks) = commit.check_results {
        state.checks = checks;
    }
    Ok(())
}
