//! Head-related impulse responses in a SOFA file (AES69).
//!
//! Only sofar's HDF5 reader is used. Its SOFA layer takes a missing sample rate for 48 kHz, and turns
//! angles into places with the platform's math.

use consort_core::{Failure, contain};
use sofar::hdf::{self, DataObject, ParsedHdf};

const SIGNATURE: &[u8] = b"\x89HDF";
const RATES_HZ: [f32; 2] = [8_000.0, 768_000.0];
/// HDF5's class of floating-point numbers, and its bit for their byte order.
const FLOATS: u8 = 1;
const BIG_ENDIAN: u32 = 1;

/// Why a file can't be used.
#[derive(Debug, PartialEq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("it is no SOFA file")]
    Unknown,
    #[error("it is larger than the limit of {} MiB", crate::midi::MAX_BYTES >> 20)]
    TooLarge,
    #[error("it is damaged, or in a form of HDF5 that can't be read")]
    Damaged,
    #[error("it holds data of the type {0}, and only impulse responses (FIR) can be used")]
    Type(String),
    #[error("it has {0} receivers, and a head has two ears")]
    Receivers(u64),
    #[error("its {0} is missing or can't be read")]
    Variable(&'static str),
    #[error("its sample rate is {0} Hz; the limits are 8,000 and 768,000")]
    Rate(f32),
}

/// What reaches the two ears from many directions.
pub struct Sofa {
    /// Whose head it is, as far as the file says.
    pub name: String,
    /// Frames a second.
    pub sample_rate: f32,
    /// Where each sound came from, in metres to the listener's right, above and behind.
    pub places: Vec<[f64; 3]>,
    responses: Vec<f32>,
    /// In frames: a pair for all measurements, or for each.
    delays: Vec<f32>,
}

impl Sofa {
    /// Reads a file's bytes.
    pub fn parse(file: &[u8]) -> Result<Self, Error> {
        if !file.starts_with(SIGNATURE) {
            return Err(Error::Unknown);
        } else if file.len() > crate::midi::MAX_BYTES {
            return Err(Error::TooLarge);
        }
        let read =
            || Ok::<_, Failure>(hdf::parse_with_children(file).ok().map(|file| Self::read(&file)));
        contain(read).ok().flatten().unwrap_or(Err(Error::Damaged))
    }

    fn read(file: &ParsedHdf<'_>) -> Result<Self, Error> {
        let said = |name| attribute(&file.root, name);
        match (said("Conventions"), said("DataType")) {
            ("SOFA", "FIR") => {}
            ("SOFA", other) => return Err(Error::Type(other.chars().take(16).collect())),
            _ => return Err(Error::Unknown),
        }
        let (object, responses) = variable(file, "Data.IR")?;
        let count = match object.ds.dimension_size[..] {
            [count, 2, len]
                if count.checked_mul(len) == Some(responses.len() as u64 / 2)
                    && responses.len() > 1 =>
            {
                count as usize
            }
            [_, receivers, _] if receivers != 2 => return Err(Error::Receivers(receivers)),
            _ => return Err(Error::Variable("Data.IR")),
        };
        let sample_rate = variable(file, "Data.SamplingRate")?.1[0];
        if !(RATES_HZ[0]..=RATES_HZ[1]).contains(&sample_rate) {
            return Err(Error::Rate(sample_rate));
        }
        // Writers leave a variable unstored if it is all zeros.
        let delays = variable(file, "Data.Delay").map_or(vec![0.0; 2], |delays| delays.1);
        if ![2, 2 * count].contains(&delays.len()) {
            return Err(Error::Variable("Data.Delay"));
        }
        let names = [said("DatabaseName"), said("ListenerShortName")];
        let name =
            names.iter().flat_map(|name| name.split_whitespace()).collect::<Vec<_>>().join(" ");
        Ok(Self { name, sample_rate, places: places(file, count)?, responses, delays })
    }

    /// A measurement's impulse response at the left ear (0) or the right, and the frames by which it is
    /// to be delayed.
    pub fn response(&self, measurement: usize, ear: usize) -> (&[f32], f32) {
        let (len, index) = (self.responses.len() / (2 * self.places.len()), 2 * measurement + ear);
        (&self.responses[index * len..][..len], self.delays[index % self.delays.len()])
    }
}

/// In most sets the source has gone round the head. In some the head has turned.
fn places(file: &ParsedHdf<'_>, count: usize) -> Result<Vec<[f64; 3]>, Error> {
    let (sources, front) = (points(file, "SourcePosition", count)?, vec![[1.0, 0.0, 0.0]]);
    let heads = points(file, "ListenerPosition", count).unwrap_or(vec![[0.0; 3]]);
    let views = points(file, "ListenerView", count).unwrap_or(front);
    let place = |index: usize| {
        let [source, head, view] = [&sources, &heads, &views].map(|all| all[index % all.len()]);
        // SOFA's axes point ahead, to the left and up.
        let [ahead, left, up] = [0, 1, 2].map(|axis| source[axis] - head[axis]);
        let (sin, cos) = libm::sincos(libm::atan2(view[1], view[0]));
        let place = [ahead * sin - left * cos, up, -(ahead * cos + left * sin)];
        (place != [0.0; 3]).then_some(place).ok_or(Error::Variable("SourcePosition"))
    };
    (0..count).map(place).collect()
}

/// One point for all measurements, or one for each.
fn points(file: &ParsedHdf<'_>, name: &'static str, count: usize) -> Result<Vec<[f64; 3]>, Error> {
    let (object, values) = variable(file, name)?;
    let is_spherical = attribute(&object, "Type").eq_ignore_ascii_case("spherical");
    let point = |point: &[f32; 3]| {
        let [azimuth, elevation, radius] = point.map(f64::from);
        let [(left, ahead), (up, level)] =
            [azimuth, elevation].map(|angle| libm::sincos(angle.to_radians()));
        if is_spherical {
            [ahead * level, left * level, up].map(|share| share * radius)
        } else {
            point.map(f64::from)
        }
    };
    match [3, 3 * count].contains(&values.len()) {
        true => Ok(values.as_chunks().0.iter().map(point).collect()),
        false => Err(Error::Variable(name)),
    }
}

fn attribute<'a>(object: &'a DataObject, name: &str) -> &'a str {
    let found = object.parsed_attributes.iter().find(|attribute| attribute.name == name);
    found
        .and_then(|attribute| attribute.value.as_deref())
        .unwrap_or_default()
        .trim_end_matches('\0')
}

/// At least one number, and only finite ones.
fn variable(file: &ParsedHdf<'_>, name: &'static str) -> Result<(DataObject, Vec<f32>), Error> {
    let object = file.get_child(name).and_then(Result::ok).ok_or(Error::Variable(name))?;
    let (kind, bytes) = (&object.dt, &object.data);
    let values: Vec<_> =
        match (kind.class_and_version & 0x0F, kind.class_bit_field & BIG_ENDIAN, kind.size) {
            (FLOATS, 0, 8) => {
                bytes.as_chunks().0.iter().map(|bytes| f64::from_le_bytes(*bytes) as f32).collect()
            }
            (FLOATS, 0, 4) => {
                bytes.as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect()
            }
            _ => Vec::new(),
        };
    match !values.is_empty() && values.iter().all(|value| value.is_finite()) {
        true => Ok((object, values)),
        false => Err(Error::Variable(name)),
    }
}
