//! What programs write. Checksums are added here, since no mutation would get past them.

use std::io::{Cursor, Write};

use terrane_config::Dialect;
use terrane_plan::saved;
use terrane_state::local::Local;
use terrane_state::{Codec, DEFAULT_WORKSPACE, State, format};
use terrane_value::json;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipWriter};

/// Divides an input into parts. Neither UTF-8 nor msgpack's markers use this byte.
pub const SEPARATOR: u8 = 0xc1;

/// The parts of an input to [`saved_plan`].
pub const PLAN_MEMBERS: [&str; 3] = ["terrane.json", "prior.tfstate", "values.msgpack"];

/// Whatever was read must survive being written, or a run would lose it.
fn check_rewrite(state: &State) {
    let again = format::decode(&format::encode(state, Dialect::OpenTofu)).expect("a written state reads");
    assert!(again.is_some_and(|again| again.instances().keys().eq(state.instances().keys())));
}

pub fn state(bytes: &[u8]) -> bool {
    format::decode(bytes).ok().flatten().inspect(check_rewrite).is_some()
}

/// The lines of a dead run's journal, beside no snapshot.
pub fn journal(bytes: &[u8]) -> bool {
    let folder = tempfile::tempdir().expect("a folder can be made");
    let summed = |line: &[u8]| [format!("{:08x} ", crc32fast::hash(line)).as_bytes(), line, b"\n"].concat();
    let lines: Vec<_> = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty()).flat_map(summed).collect();
    std::fs::write(folder.path().join("state.journal"), lines).expect("the folder takes a file");
    let backend = Local { path: Some(folder.path().join("state")), ..Local::default() };
    let state = backend.peek(DEFAULT_WORKSPACE, &Codec::default()).inspect(check_rewrite);
    state.is_ok_and(|state| !state.instances().is_empty())
}

pub fn saved_plan(bytes: &[u8]) -> bool {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    for (name, content) in PLAN_MEMBERS.iter().zip(bytes.splitn(PLAN_MEMBERS.len(), |byte| *byte == SEPARATOR)) {
        archive.start_file(*name, options).expect("memory takes a file");
        archive.write_all(content).expect("memory takes its content");
    }
    let archive = archive.finish().expect("memory takes the index").into_inner();
    saved::decode(bytes).is_ok() | saved::decode(&archive).is_ok()
}

/// A type as JSON, and a value of it.
pub fn msgpack(bytes: &[u8]) -> bool {
    let Some(at) = bytes.iter().position(|byte| *byte == SEPARATOR) else { return false };
    let Ok(ty) = json::decode_type(&String::from_utf8_lossy(&bytes[..at])) else { return false };
    let Ok(value) = terrane_value::msgpack::decode(&bytes[at + 1..], &ty) else { return false };
    assert!(value.ty().conforms_to(&ty));
    let again = terrane_value::msgpack::encode(&value, &ty).expect("a decoded value encodes");
    terrane_value::msgpack::decode(&again, &ty).expect("and decodes again");
    true
}
