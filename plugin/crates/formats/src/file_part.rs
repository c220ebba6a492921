//! Reading a stretch of a file that is too large to read whole, and finding the chunks in it.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use crate::memory;

/// Real files have a few dozen.
const MAX_CHUNKS: usize = 4096;

/// A stretch of a file. It is opened for each read, since hundreds of voices stream at once and a
/// host may have only 256 handles.
#[derive(Clone, Debug)]
pub struct FilePart {
    whole: Whole,
    pub bytes: Range<u64>,
    position: u64,
}

#[derive(Clone, Debug)]
enum Whole {
    OnDisk(Arc<Path>),
    InMemory(memory::Bytes),
}

/// One chunk of a RIFF or IFF file.
pub struct Chunk {
    pub id: [u8; 4],
    /// As much of it as the file holds.
    pub body: FilePart,
    /// What its header claims.
    pub size: u64,
}

impl FilePart {
    pub fn whole(path: &Path) -> io::Result<Self> {
        if let Some(all) = memory::bytes_at(path) {
            return Ok(Self {
                bytes: 0..all.len() as u64,
                whole: Whole::InMemory(all),
                position: 0,
            });
        }
        let found = path.metadata()?;
        // Reading a pipe or a device might never end.
        match found.is_file() {
            true => {
                Ok(Self { whole: Whole::OnDisk(path.into()), bytes: 0..found.len(), position: 0 })
            }
            false => Err(io::Error::other("it is not a regular file")),
        }
    }

    pub fn len(&self) -> u64 {
        self.bytes.end - self.bytes.start
    }

    /// What lies in a range of this part.
    pub fn part(&self, range: Range<u64>) -> Self {
        let [start, end] = [range.start, range.end.max(range.start)]
            .map(|at| self.bytes.start + at.min(self.len()));
        Self { whole: self.whole.clone(), bytes: start..end, position: 0 }
    }

    /// Its first bytes, or all if it has fewer.
    pub fn head(&self, most: u64) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; self.len().min(most) as usize];
        self.part(0..most).read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The chunks that follow the first `skipped` bytes. `size` reads the size of a chunk with an id.
    pub fn chunks(
        &self,
        skipped: u64,
        size: impl Fn(&[u8; 4], [u8; 4]) -> u64,
    ) -> io::Result<Vec<Chunk>> {
        let (mut chunks, mut rest) = (Vec::new(), self.part(skipped..u64::MAX));
        while chunks.len() < MAX_CHUNKS {
            let header = rest.head(9)?;
            // A chunk of odd size should have a zero after it, which some programs leave out.
            let padding = usize::from(header.first() == Some(&0));
            let &[id, digits] = header[padding..].as_chunks().0 else { break };
            if !id.iter().all(|byte| (b' '..=b'~').contains(byte)) {
                break;
            }
            let (start, size) = (padding as u64 + 8, size(&id, digits));
            let end = start.saturating_add(size);
            chunks.push(Chunk { id, body: rest.part(start..end), size });
            rest = rest.part(end..u64::MAX);
        }
        Ok(chunks)
    }
}

/// The first chunk with an id.
pub fn find<'a>(chunks: &'a [Chunk], id: &[u8; 4]) -> Option<&'a Chunk> {
    chunks.iter().find(|chunk| chunk.id == *id)
}

impl Read for FilePart {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.len().saturating_sub(self.position).min(buffer.len() as u64) as usize;
        let (start, buffer) =
            (self.bytes.start + self.position.min(self.len()), &mut buffer[..wanted]);
        let count = match &self.whole {
            Whole::InMemory(all) => (&all[start as usize..]).read(buffer)?,
            Whole::OnDisk(path) => {
                let mut file = File::open(path)?;
                file.seek(SeekFrom::Start(start))?;
                file.read(buffer)?
            }
        };
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for FilePart {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::End(offset) => self.len().checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// The numbers in a header. Those past its end are zero.
#[derive(Clone, Copy)]
pub struct Fields<'a> {
    pub bytes: &'a [u8],
    pub is_big_endian: bool,
}

impl<'a> Fields<'a> {
    pub fn little(bytes: &'a [u8]) -> Self {
        Self { bytes, is_big_endian: false }
    }

    pub fn number(self, at: usize, width: usize) -> u64 {
        let bytes = self.bytes.get(at..at + width).unwrap_or_default().iter();
        let shift_in = |number, byte: &u8| number << 8 | u64::from(*byte);
        if self.is_big_endian { bytes.fold(0, shift_in) } else { bytes.rev().fold(0, shift_in) }
    }

    pub fn u16(self, at: usize) -> u16 {
        self.number(at, 2) as u16
    }

    pub fn u32(self, at: usize) -> u32 {
        self.number(at, 4) as u32
    }
}
