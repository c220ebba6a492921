//! What a head does to the sound from each direction, and its text in a patch.

mod design;
mod filters;
mod grid;

use std::sync::OnceLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use consort_core::Resource;
use consort_formats::sofa::Sofa;

pub use self::filters::{Filters, GROUP, PARTS};
use self::grid::DIRECTIONS;
pub use self::grid::{Blend, NODES};

/// The KEMAR dummy head, as measured by Bill Gardner and Keith Martin. Copyright 1994 by the MIT Media
/// Laboratory, and free to use if they are credited. A test remakes this from their SOFA file.
const KEMAR: &str = include_str!("kemar.txt");

/// The rate and the length of the responses that are kept.
const RATE: f64 = 48_000.0;
const TAPS: usize = 64;
/// What a tap of 1 is kept as.
const UNITY: f64 = 4096.0;
/// The most by which one ear hears later than the other. No head comes near it.
pub const MAX_LAG_S: f32 = 0.001;
const VERSION: &str = "hrtf1";

/// What one direction does.
#[derive(Clone, Copy)]
struct Node {
    /// By how many microseconds the left ear is later.
    left_lag_us: i16,
    /// For each ear, with no delay: they are of minimum phase.
    responses: [[i16; TAPS]; 2],
}

const NODE_BYTES: usize = 2 * (1 + 2 * TAPS);

/// A head-related transfer function.
pub struct Hrtf {
    name: String,
    nodes: Vec<Node>,
    made: OnceLock<Box<Made>>,
}

/// The filters for each sample rate that has been asked for, in a list that can be read without a lock.
struct Made {
    sample_rate: f32,
    filters: Filters,
    next: OnceLock<Box<Self>>,
}

impl Resource for Hrtf {}

impl Hrtf {
    /// The text that stands for a SOFA file in a patch: its name on one line, and then its filters.
    pub fn import(file: &[u8]) -> Result<String, String> {
        let sofa = Sofa::parse(file).map_err(|why| why.to_string())?;
        let nodes = design::nodes(&sofa).ok_or("its responses are silent")?;
        let numbers = nodes
            .iter()
            .flat_map(|node| [&node.left_lag_us].into_iter().chain(node.responses.as_flattened()));
        let bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let name: String =
            sofa.name.chars().filter(|letter| !letter.is_control()).take(80).collect();
        Ok(format!("{VERSION} {name}\n{}\n", BASE64_STANDARD.encode(bytes)))
    }

    /// Reads such a text. With none, it is the built-in head.
    pub fn parse(text: &str) -> Result<Self, String> {
        let text = if matches!(text, "" | "none") { KEMAR } else { text };
        let parts = text.trim_start().strip_prefix(VERSION).and_then(|rest| rest.split_once('\n'));
        let (name, code) =
            parts.ok_or("it is no HRTF that this version knows; choose a SOFA file")?;
        let bytes = BASE64_STANDARD
            .decode(code.trim())
            .ok()
            .filter(|bytes| bytes.len() == DIRECTIONS * NODE_BYTES);
        let node = |bytes: &[u8; NODE_BYTES]| {
            let number = |at: usize| i16::from_le_bytes([bytes[2 * at], bytes[2 * at + 1]]);
            let responses =
                [0, 1].map(|ear| std::array::from_fn(|tap| number(1 + ear * TAPS + tap)));
            Node { left_lag_us: number(0), responses }
        };
        let nodes = bytes
            .ok_or("its filters are damaged; choose its SOFA file again")?
            .as_chunks()
            .0
            .iter()
            .map(node)
            .collect();
        Ok(Self { name: name.trim().to_owned(), nodes, made: OnceLock::new() })
    }

    /// Whose head it is. That may be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its filters at a sample rate. The first call for each rate makes them, so make that one off the
    /// audio thread.
    pub fn filters(&self, sample_rate: f32) -> &Filters {
        let mut place = &self.made;
        loop {
            let made = place.get_or_init(|| {
                let filters = Filters::new(&self.nodes, sample_rate);
                Box::new(Made { sample_rate, filters, next: OnceLock::new() })
            });
            if made.sample_rate == sample_rate {
                return &made.filters;
            }
            place = &made.next;
        }
    }
}
