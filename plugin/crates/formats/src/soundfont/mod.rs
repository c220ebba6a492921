//! SoundFont 2 banks, and SF3, whose samples are Ogg Vorbis. Where the specification leaves room,
//! this follows FluidSynth, which most banks have been made for.

mod modulators;
mod region;
mod samples;
mod zones;

use std::path::Path;

use self::modulators::Curves;
use self::samples::{Data, Samples};
use self::zones::{INSTRUMENT, SAMPLE, Zone};
use crate::bank::{Bank, Error, Format, MAX_REGIONS, Place, Program, Sharing};
use crate::file_part::{Chunk, Fields, FilePart, find};

/// Ten times the largest table that 16-bit indices can reach.
const MAX_TABLE_BYTES: u64 = 32 << 20;
/// FluidSynth's default level, at which dense songs just stay under full scale.
const GAIN: f32 = 0.1682;

fn size(_: &[u8; 4], digits: [u8; 4]) -> u64 {
    u32::from_le_bytes(digits).into()
}

/// A name of up to 20 letters. The specification asks for ASCII, and banks use Windows's Latin.
fn name(record: &[u8]) -> String {
    let name = record[..20].split(|&byte| byte < b' ').next().unwrap_or_default();
    encoding_rs::WINDOWS_1252.decode(name).0.replace(char::is_control, "").trim().to_owned()
}

/// The chunks of the list with this name.
fn list(lists: &[Chunk], name: &[u8]) -> Result<Vec<Chunk>, Error> {
    for list in lists.iter().filter(|chunk| chunk.id == *b"LIST") {
        if list.body.head(4)? == name && list.body.len() == list.size {
            return Ok(list.body.chunks(4, size)?);
        }
    }
    Err(Error::Damaged(format!("its `{}` list is missing or cut short", name.escape_ascii())))
}

pub(crate) fn read(path: &Path) -> Result<Bank, Error> {
    let lists = FilePart::whole(path)?.chunks(12, size)?;
    let (sound, tables) = (list(&lists, b"sdta")?, list(&lists, b"pdta")?);
    let table = |id: &[u8; 4]| match find(&tables, id) {
        Some(chunk) if chunk.size <= MAX_TABLE_BYTES => Ok(chunk.body.head(chunk.size)?),
        Some(_) => Err(Error::TooLarge(format!("{} MiB in one table", MAX_TABLE_BYTES >> 20))),
        None => Err(Error::Damaged(format!("it has no `{}` table", id.escape_ascii()))),
    };
    let (headers, place) = (table(b"phdr")?, Place::whole(path));
    let presets = zones::read::<38>(
        &headers,
        24,
        [&table(b"pbag")?, &table(b"pgen")?, &table(b"pmod")?],
        INSTRUMENT,
    )?;
    let instruments = zones::read::<22>(
        &table(b"inst")?,
        20,
        [&table(b"ibag")?, &table(b"igen")?, &table(b"imod")?],
        SAMPLE,
    )?;
    let mut bank = Bank::new(Format::SoundFont, GAIN);
    let mut samples = Samples::new(&table(b"shdr")?, Data::of(&sound), &place);
    let (mut sharing, mut curves, mut pairs) = (Sharing::default(), Curves::default(), 0);

    for (header, preset) in headers.as_chunks::<38>().0.iter().zip(&presets) {
        let [number, bank_number] = [20, 22].map(|at| Fields::little(header).u16(at));
        let remark = |bank: &mut Bank, what: &str| {
            bank.problems.remark(&place, format!("preset `{}` {what}", preset.name))
        };
        let first = bank.regions.len();
        for outer in preset.zones.iter().filter(|_| number < 128) {
            let Some(instrument) = instruments.get(outer.plays) else {
                remark(&mut bank, "names an instrument that isn't there, which is skipped");
                continue;
            };
            pairs += instrument.zones.len();
            if pairs > 100 * MAX_REGIONS {
                return Err(Error::TooLarge(format!("{MAX_REGIONS} regions")));
            }
            for inner in
                instrument.zones.iter().filter(|inner| Zone::overlap(outer, inner).is_some())
            {
                let Some(sample) = samples.get(inner.plays, &instrument.name, &mut bank) else {
                    continue;
                };
                let wiring =
                    modulators::wire([outer, inner], &mut curves, &mut sharing, &mut bank, &place)?;
                let region = region::new(
                    [outer, inner],
                    &sample,
                    sharing.wiring(wiring)?,
                    &mut bank.problems,
                    &place,
                );
                bank.add(region)?;
            }
        }
        match u8::try_from(number) {
            Ok(number @ ..128) => {
                let (name, regions) = (preset.name.clone(), first..bank.regions.len());
                bank.programs.push(Program { name, bank: bank_number, number, regions });
            }
            _ => remark(&mut bank, "has a number above 127, and is skipped"),
        }
    }

    bank.programs.sort_by_key(|program| (program.bank, program.number));
    bank.programs.dedup_by(|later, first| {
        let is_twin = (later.bank, later.number) == (first.bank, first.number);
        if is_twin {
            bank.problems.remark(
                &place,
                format!(
                    "preset `{}` has the number of `{}`, and is skipped",
                    later.name, first.name
                ),
            );
        }
        is_twin
    });
    bank.regions.shrink_to_fit();
    if bank.programs.is_empty() {
        Err(Error::Damaged("it has no presets".to_owned()))
    } else {
        Ok(bank)
    }
}
