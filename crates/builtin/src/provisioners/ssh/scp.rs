//! Uploads through the machine's own `scp`, which is what configurations written for the peers can count on.

use std::path::Path;

use russh::ChannelStream;
use russh::client::Msg;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader};
use walkdir::WalkDir;

use super::{Platform, Result, Session};

const FILE_MODE: u32 = 0o644;
const MAX_COMPLAINT: u64 = 4096;

pub enum Upload<'a> {
    Text { content: &'a [u8], mode: u32 },
    File(&'a Path),
}

impl Session {
    /// `destination` is the file's own path, in a folder that exists.
    pub async fn upload(&self, upload: Upload<'_>, destination: &str) -> Result<()> {
        let is_separator = |c| c == '/' || (c == '\\' && self.target.platform == Platform::Windows);
        let (folder, name) = destination.split_at(destination.rfind(is_separator).map_or(0, |position| position + 1));
        let mut sink = Sink::start(self, "-d -t", if folder.is_empty() { "." } else { folder }).await?;
        match upload {
            Upload::Text { content, mode } => sink.send(name, mode, content.len() as u64, content).await?,
            Upload::File(path) => sink.send_file(name, path).await?,
        }
        sink.finish().await
    }

    /// Puts the folder itself into `destination`, or only what it holds.
    pub async fn upload_folder(&self, source: &Path, with_itself: bool, destination: &str) -> Result<()> {
        let mut sink = Sink::start(self, if with_itself { "-r -t" } else { "-r -d -t" }, destination).await?;
        let first_depth = usize::from(!with_itself);
        let mut depth = first_depth;
        for entry in WalkDir::new(source).follow_links(true).min_depth(first_depth).sort_by_file_name() {
            let entry = entry?;
            sink.leave_folders(depth - entry.depth()).await?;
            depth = entry.depth();
            let name = entry
                .file_name()
                .to_str()
                .ok_or_else(|| format!("{} has a name that is not UTF-8", entry.path().display()))?;
            if entry.file_type().is_dir() {
                sink.announce("D0755 0", name).await?;
                depth += 1;
            } else {
                sink.send_file(name, entry.path()).await?;
            }
        }
        sink.leave_folders(depth - first_depth).await?;
        sink.finish().await
    }
}

/// The receiving `scp`. It answers each step with a zero byte, or with a line that says what is wrong.
struct Sink(BufReader<ChannelStream<Msg>>);

impl Sink {
    async fn start(session: &Session, options: &str, path: &str) -> Result<Self> {
        let channel = session.channel().await?;
        channel.exec(false, format!("scp {options} {}", session.target.platform.quote_path(path)?)).await?;
        let mut sink = Self(BufReader::new(channel.into_stream()));
        sink.acknowledgement().await?;
        Ok(sink)
    }

    async fn acknowledgement(&mut self) -> Result<()> {
        self.0.flush().await?;
        let first = self.0.read_u8().await.map_err(|_| "scp ended early; is it installed on the machine?")?;
        if first == 0 {
            return Ok(());
        }
        let mut complaint = vec![first];
        (&mut self.0).take(MAX_COMPLAINT).read_until(b'\n', &mut complaint).await?;
        Err(String::from_utf8_lossy(&complaint).trim_matches(char::is_control).into())
    }

    async fn announce(&mut self, what: &str, name: &str) -> Result<()> {
        if name.is_empty() || name.contains('\n') {
            return Err(format!("{name:?} cannot be the name of an uploaded file").into());
        }
        self.0.write_all(format!("{what} {name}\n").as_bytes()).await?;
        self.acknowledgement().await
    }

    async fn send(&mut self, name: &str, mode: u32, length: u64, content: impl AsyncRead + Unpin) -> Result<()> {
        self.announce(&format!("C{mode:04o} {length}"), name).await?;
        let mut content = BufReader::with_capacity(256 << 10, content.take(length));
        if tokio::io::copy_buf(&mut content, &mut self.0).await? != length {
            return Err(format!("{name} shrank while it was being read").into());
        }
        self.0.write_u8(0).await?;
        self.acknowledgement().await
    }

    async fn send_file(&mut self, name: &str, path: &Path) -> Result<()> {
        let unreadable = |error| format!("{} cannot be read: {error}", path.display());
        let metadata = tokio::fs::metadata(path).await.map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(format!("{} is not a regular file", path.display()).into());
        }
        self.send(name, FILE_MODE, metadata.len(), tokio::fs::File::open(path).await.map_err(unreadable)?).await
    }

    async fn leave_folders(&mut self, count: usize) -> Result<()> {
        for _ in 0..count {
            self.0.write_all(b"E\n").await?;
            self.acknowledgement().await?;
        }
        Ok(())
    }

    /// Waits for `scp` to end, because a file that is still open for writing cannot be run.
    async fn finish(mut self) -> Result<()> {
        self.0.shutdown().await?;
        tokio::io::copy(&mut self.0, &mut tokio::io::sink()).await?;
        Ok(())
    }
}
