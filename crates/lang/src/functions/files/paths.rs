//! Paths as text. Like the peers, these never look at the disk, so `a/..` is `.` even if `a` is a link.

fn parts(path: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match (part, parts.last()) {
            ("" | ".", _) => {}
            ("..", None) if path.starts_with('/') => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts
}

/// The shortest way to write the path.
pub(super) fn clean(path: &str) -> String {
    match parts(path).join("/") {
        joined if path.starts_with('/') => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

/// `path` is taken to be inside `folder`, even if it starts with a slash.
pub(super) fn join(folder: &str, path: &str) -> String {
    clean(&format!("{}/{path}", if folder.is_empty() { "." } else { folder }))
}

pub(super) fn parent(path: &str) -> String {
    clean(&path[..path.rfind('/').map_or(0, |slash| slash + 1)])
}

pub(super) fn last_part(path: &str) -> &str {
    path.rsplit('/').find(|part| !part.is_empty()).unwrap_or(if path.is_empty() { "." } else { "/" })
}

/// The way from `folder` to `path`.
pub(super) fn relative(folder: &str, path: &str) -> String {
    let (folder, path) = (parts(folder), parts(path));
    let shared = folder.iter().zip(&path).take_while(|(a, b)| a == b).count();
    clean(&[&vec![".."; folder.len() - shared], &path[shared..]].concat().join("/"))
}
