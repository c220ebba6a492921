//! Fits the piano's curves to recordings, starting from those that it has.
//! `cargo xtask fit-piano FOLDER` runs it, and docs/piano.md gives the method.

mod forecast;
mod recordings;
mod report;
mod solver;

use std::fmt::Write;
use std::path::PathBuf;

use anyhow::{Result, bail};
use consort_measure::key_hz;
use consort_measure::piano::{BANDS, FLOOR_DB, Note, Table, band_edge_hz, loudness, power_db};
use consort_rack::core::notes::Message;
use consort_rack::core::params::{Knobs, Values};
use consort_rack::core::{Inline, Pace};
use consort_rack::instruments::piano::{Curves, GAIN_DB, GRAND, Model, PianoKnobs, Place};
use consort_rack::{Catalog, Options, Patch, Rack};
use rayon::prelude::*;

use crate::forecast::Forecast;
use crate::recordings::{FALLS_S, Recording, VALLEYS_S};
use crate::solver::{Free, fit};

const HEAD: &str = "\
//! Written by `cargo xtask fit-piano`, from Bengt Nilsson's Headroom Piano (CC BY 4.0), a Yamaha C3.

use super::curves::{Curves, Spline};

/// The grand.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = \"a fitted number may lie near any constant\")]
pub const GRAND: Curves = Curves {
";

/// From this stretch on, what lies below a note's partials is the room's rumble, which isn't copied.
const RUMBLE: usize = 7;

const fn free(name: &'static str, stiffness: f64) -> Free {
    Free { name, stiffness, usual: (0.0, 0.0) }
}

/// The curves that the bands of the notes decide. Several could stand in for each other, so each is
/// drawn to a usual value, which keeps its meaning.
const TONE: [Free; 30] = [
    free("level", 2.5),
    free("loudness", 4.0).near(7.0, 1.0),
    free("tilt", 6.0).near(-4.0, 1.2),
    free("tilt_speed", 5.0).near(0.0, 1.5),
    free("corner", 12.0).near(11.8, 3.0),
    free("felt", 40.0).near(0.5, 15.0),
    free("felt_bend", 40.0).near(0.0, 15.0),
    free("steepness", 15.0).near(4.8, 10.0),
    free("steepness_speed", 25.0).near(0.0, 10.0),
    free("strike", 25.0).near(-3.1, 12.0),
    free("node", 1.0).near(-14.0, 0.4),
    free("radiation", 2.5).near(0.0, 0.15),
    free("string_loss", 6.0),
    free("string_loss_by_key", 8.0).near(0.0, 2.0),
    free("bridge_loss", 14.0),
    free("bridge_loss_by_key", 7.0).near(0.0, 2.0),
    free("loss_speed", 15.0).near(0.0, 8.0),
    free("aftersound", 1.2).near(-20.0, 0.5),
    free("knock", 0.8),
    free("knock_by_key", 1.0).near(0.0, 0.3),
    free("knock_tilt", 3.0).near(0.0, 0.7),
    free("knock_speed", 3.0).near(8.0, 1.0),
    free("knock_speed_by_key", 3.0).near(0.0, 1.0),
    free("knock_bend", 4.0).near(0.0, 2.0),
    free("board_loss", 4.0).near(3.3, 1.0),
    free("board_weight", 3.0).near(0.0, 1.0),
    free("thump", 0.5),
    free("thump_by_key", 1.0).near(0.0, 0.3),
    free("thump_speed", 3.0).near(8.0, 0.5),
    free("board_spread", 8.0).near(1.0, 3.0),
];

fn main() -> Result<()> {
    let paths: Vec<_> = std::env::args_os().skip(1).map(PathBuf::from).collect();
    let [folder, output] = &paths[..] else {
        bail!("give the folder that holds soft, medium and loud, and the file to write");
    };
    let recordings = recordings::read(folder)?;
    let used: Vec<_> = recordings.iter().filter(|recording| !recording.is_left_out).collect();
    let rendered: Vec<_> = recordings.par_iter().map(render).collect();
    report::distances(&recordings, &rendered);

    let defaults: Vec<_> = PianoKnobs::params().iter().map(|param| param.default).collect();
    let knobs = PianoKnobs::read(&mut Values::new(&defaults));
    let pairs = recordings.iter().zip(&rendered).filter(|(recording, _)| !recording.is_left_out);
    let corrections: Vec<_> =
        pairs.map(|(recording, ours)| correction(&knobs, recording, ours)).collect();
    let mut curves = GRAND;
    fit_strings(&mut curves, &used);
    fit(&mut curves, &TONE, |curves| {
        let (model, notes) = (Model { curves, knobs: &knobs }, used.iter().zip(&corrections));
        notes
            .flat_map(|(recording, correction)| tone_errors(model, recording, correction))
            .collect()
    });

    let mut text = HEAD.to_owned();
    for (name, coefficients) in curves.each() {
        writeln!(text, "    {name}: Spline({coefficients:.2?}),")?;
    }
    std::fs::write(output, text + "};\n")?;
    report::ranges(&recordings);
    Ok(())
}

/// The same note on the piano as it has been built.
fn render(recording: &Recording) -> Note {
    const RATE: f32 = 48_000.0;
    let mut patch = Patch::new(Catalog::built_in());
    patch.set("a.processor", "piano").expect("there is a piano");
    patch.make_dry();
    let mut rack = Rack::new(&patch, Options::new(RATE, Pace::Offline), Inline::default());
    let mut channels = [0; 2].map(|_| vec![0.0; 10 * RATE as usize]);
    let stroke = Message::note_on(0, recording.note.key, f32::from(recording.velocity) / 127.0);
    rack.process(channels.each_mut().map(|channel| &mut channel[..]), [(0, stroke)]);
    Note::new(recording.note.key, channels, RATE)
}

/// What a forecast leaves out, such as the strings that ring in sympathy. It changes a little with the
/// curves, so a second run fits closer.
struct Correction {
    factors: Table,
    falls_db: [f64; FALLS_S.len()],
}

fn correction(knobs: &PianoKnobs, recording: &Recording, rendered: &Note) -> Correction {
    let forecast =
        Forecast::new(Model { curves: &GRAND, knobs }, recording.note.key, recording.velocity);
    let (mut factors, table) = (rendered.table(), forecast.table());
    let floor = 1e-7 * loudness(&table);
    for (power, forecast) in factors.as_flattened_mut().iter_mut().zip(table.as_flattened()) {
        *power = ((*power + floor) / (forecast + floor)).clamp(0.1, 10.0);
    }
    let (found, expected) = (rendered.falls_db(FALLS_S), forecast.falls_db());
    Correction {
        factors,
        falls_db: std::array::from_fn(|time| (found[time] - expected[time]).clamp(-6.0, 6.0)),
    }
}

/// Fits what can be read straight from the partials' frequencies and levels.
fn fit_strings(curves: &mut Curves, recordings: &[&Recording]) {
    let place = |recording: &Recording| Place::of_key(recording.note.key.into());
    let measured = |measure: &dyn Fn(&Recording) -> f64| {
        let points = recordings.iter().map(|recording| (place(recording), measure(recording)));
        points.filter(|(_, value)| value.is_finite()).collect::<Vec<_>>()
    };
    let errors = |points: &[(Place, f64)], weight: f64, curve: &dyn Fn(Place) -> f32| {
        points.iter().map(|&(place, value)| weight * (f64::from(curve(place)) - value)).collect()
    };
    let points = measured(&|recording| recording.note.series().stiffness.log2());
    fit(curves, &[free("stiffness", 1.0)], |curves| {
        errors(&points, 10.0, &|at| curves.stiffness.at(at))
    });
    let points = measured(&|recording| recording.note.cents());
    fit(curves, &[free("stretch", 0.15)], |curves| {
        errors(&points, 1.0, &|at| curves.stretch.at(at))
    });
    let points = measured(&|recording| match (recording.velocity, recording.note.key) {
        (120.., ..=66) => recording.note.phantoms_db(),
        _ => f64::NAN,
    });
    fit(curves, &[free("phantoms", 1.0)], |curves| {
        errors(&points, 0.5, &|at| curves.phantoms.at(at))
    });
}

/// In dB, with weights: of the note's loudness, its bands, the noise between its partials, and how
/// the first of those fall.
fn tone_errors(model: Model<'_>, recording: &Recording, correction: &Correction) -> Vec<f64> {
    let forecast = Forecast::new(model, recording.note.key, recording.velocity);
    let mut table = forecast.table();
    let cells = table.as_flattened_mut().iter_mut();
    cells.zip(correction.factors.as_flattened()).for_each(|(power, factor)| *power *= factor);
    let (ours, theirs) = (loudness(&table), loudness(&recording.table));
    let error = |own: f64, recorded: f64, floor_db: f64| {
        let floor = 10.0_f64.powf(floor_db / 10.0);
        power_db(own / ours + floor) - power_db(recorded / theirs + floor)
    };
    let mut errors = vec![3.0 * (power_db(ours / theirs) - f64::from(GAIN_DB))];
    for (stretch, (own, recorded)) in table.iter().zip(&recording.table).enumerate() {
        for band in 0..BANDS {
            let is_below = band_edge_hz(band + 1) < 0.9 * key_hz(recording.note.key);
            let weight = match (stretch < RUMBLE, is_below) {
                (true, _) => 1.0,
                (false, false) => 0.7,
                (false, true) => 0.0,
            };
            // Late in a soft note, the recording's own noise comes close.
            let floor_db = if stretch >= RUMBLE && recording.velocity < 64 {
                FLOOR_DB + 12.0
            } else {
                FLOOR_DB - 2.0
            };
            errors.push(weight * error(own[band], recorded[band], floor_db));
        }
    }
    for (stretch, recorded) in recording.valleys.iter().enumerate() {
        let own = forecast.knock(VALLEYS_S[stretch], VALLEYS_S[stretch + 1]);
        let both =
            own.iter().zip(recorded).filter_map(|(own, recorded)| Some((*own, (*recorded)?)));
        errors.extend(both.map(|(own, recorded)| 0.4 * error(own, recorded, FLOOR_DB - 2.0)));
    }
    if recording.velocity >= 64 {
        let falls = forecast.falls_db().into_iter().zip(correction.falls_db);
        let falls = falls.map(|(own, more)| own + more).zip(recording.falls_db);
        let is_above_the_noise = |(_, recorded): &(f64, f64)| *recorded < -FLOOR_DB - 5.0;
        errors
            .extend(falls.filter(is_above_the_noise).map(|(own, recorded)| 7.0 * (own - recorded)));
    }
    // Soft notes have the fewest bands above the floor, and would otherwise count least.
    let weight = if recording.velocity < 64 { 2.0 } else { 1.0 };
    errors.into_iter().map(|error| weight * error).collect()
}
