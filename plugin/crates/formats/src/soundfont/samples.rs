//! A SoundFont's samples, checked as zones first use them.

use std::ops::Range;

use crate::audio::{Encoding, Raw, Source};
use crate::bank::{Bank, Origin, Place, Recording};
use crate::file_part::{Chunk, Fields, find};

const HEADER: usize = 46;
const COMPRESSED: u16 = 0x10;
const IN_ROM: u16 = 0x8000;

/// Where the sound lies in the file.
pub struct Data {
    words: Range<u64>,
    low_bytes: Option<u64>,
}

impl Data {
    pub fn of(chunks: &[Chunk]) -> Self {
        let words = find(chunks, b"smpl").map_or(0..0, |chunk| chunk.body.bytes.clone());
        let low = find(chunks, b"sm24")
            .filter(|chunk| chunk.body.len().abs_diff((words.end - words.start) / 2) <= 1);
        Self { words, low_bytes: low.map(|chunk| chunk.body.bytes.start) }
    }
}

/// What a zone needs of its sample.
#[derive(Clone)]
pub struct Sample {
    pub name: String,
    pub recording: u32,
    pub rate: u32,
    pub root_key: u8,
    pub correction_cents: i8,
    /// From its own first frame.
    pub looped: [i64; 2],
    /// Unless it is compressed.
    pub frames: Option<i64>,
}

pub struct Samples {
    /// Each header, and what has been made of it.
    headers: Vec<([u8; HEADER], Option<Option<Sample>>)>,
    data: Data,
    place: Place,
}

impl Samples {
    pub fn new(table: &[u8], data: Data, place: &Place) -> Self {
        let headers =
            table.as_chunks().0.iter().take(1 << 16).map(|header| (*header, None)).collect();
        Self { headers, data, place: place.clone() }
    }

    pub fn get(&mut self, index: usize, instrument: &str, bank: &mut Bank) -> Option<Sample> {
        let Some((header, made)) = self.headers.get_mut(index) else {
            let text = format!(
                "instrument `{instrument}` names a sample that isn't there, which is skipped"
            );
            bank.problems.remark(&self.place, text);
            return None;
        };
        made.get_or_insert_with(|| check(header, &self.data, &self.place, bank)).clone()
    }
}

fn check(header: &[u8; HEADER], data: &Data, place: &Place, bank: &mut Bank) -> Option<Sample> {
    let (name, fields) = (super::name(header), Fields::little(header));
    let mut remark = |what: &str| bank.problems.remark(place, format!("sample `{name}` {what}"));
    let [start, end, loop_start, loop_end] = [20, 24, 28, 32].map(|at| fields.number(at, 4));
    let (kind, mut rate) = (fields.u16(44), fields.u32(36));
    let is_compressed = kind & COMPRESSED != 0;
    let [first, last] =
        [start, end].map(|at| data.words.start + if is_compressed { at } else { 2 * at });
    if kind & IN_ROM != 0 {
        remark("lies in a sound card's ROM, and is skipped");
        return None;
    } else if first >= last.min(data.words.end) {
        remark("is empty or lies outside the file, and is skipped");
        return None;
    } else if last > data.words.end {
        remark("runs past the end of the sound, and is shortened");
    }
    if !(400..=crate::audio::MAX_RATE).contains(&rate) {
        remark(&format!("has a rate of {rate} Hz, and plays at 44,100"));
        rate = 44_100;
    }

    let bytes = first..last.min(data.words.end);
    let raw = Raw { encoding: Encoding::Signed(2), is_big_endian: false, rate, channels: 1 };
    let source = Source {
        path: place.file.to_path_buf(),
        bytes: Some(bytes.clone()),
        raw: (!is_compressed).then_some(raw),
        low_bytes: data.low_bytes.filter(|_| !is_compressed).map(|at| at + start),
    };
    bank.recordings.push(Recording {
        name: name.clone(),
        origin: Origin::File(source),
        place: place.clone(),
    });
    Some(Sample {
        name,
        recording: bank.recordings.len() as u32 - 1,
        rate,
        root_key: if header[40] < 128 { header[40] } else { 60 },
        correction_cents: header[41].cast_signed(),
        looped: [loop_start, loop_end]
            .map(|at| at as i64 - if is_compressed { 0 } else { start as i64 }),
        frames: (!is_compressed).then_some((bytes.end - bytes.start) as i64 / 2),
    })
}
