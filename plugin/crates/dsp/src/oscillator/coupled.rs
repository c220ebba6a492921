//! Oscillators that are synced or frequency-modulated. Their waves have no stored edges, so all but
//! the sine are read from tables, at four times the sample rate.

use std::f64::consts::PI;
use std::sync::LazyLock;

use fearless_simd::prelude::*;

use super::wavetable::{Level, Morph, Places, Reader, Spectrum, Wavetable};
use super::{Controls, MAX_UNISON, MidSide, Oscillators, START_TURNS, Stack, Wave};
use crate::{Frames, OVERSAMPLING, QUANTUM, Quantum, Real, SimdLevel, math, vectorize};

/// One channel's quantum at [`OVERSAMPLING`] times the sample rate.
pub type Fast = [Quantum; OVERSAMPLING];

/// In cycles a frame. What lies above 3.5 would fold back into the audible band.
const FM_BAND_LIMIT: f32 = 2.0;

/// Saw, triangle and sine.
static CLASSIC: LazyLock<Wavetable> =
    LazyLock::new(|| Wavetable::new(&[Wave::Saw, Wave::Triangle, Wave::Sine].map(Wave::spectrum)));

impl Wave {
    /// The Fourier series of a classic wave, with a pulse at half width.
    pub fn spectrum(self) -> Spectrum {
        let amplitude = |harmonic: usize| match (self, harmonic as f64, harmonic % 4) {
            (Self::Saw, n, 1 | 3) => 2.0 / (PI * n),
            (Self::Saw, n, _) => -2.0 / (PI * n),
            (Self::Pulse, n, 1 | 3) => 4.0 / (PI * n),
            (Self::Triangle, n, 1) => 8.0 / (PI * n * PI * n),
            (Self::Triangle, n, 3) => -8.0 / (PI * n * PI * n),
            (Self::Sine | Self::Table, 1.0, _) => 1.0,
            _ => 0.0,
        };
        (1..=Wavetable::MAX_HARMONICS).map(|harmonic| (0.0, amplitude(harmonic))).collect()
    }
}

/// How another oscillator acts on this one.
#[derive(Clone, Copy)]
pub enum Coupling<'a> {
    /// Not at all.
    Free,
    /// This one starts over with each cycle of a pitch, in turns a frame.
    Synced(f32),
    /// A signal is added to this one's phase.
    Modulated {
        /// In turns.
        phase: &'a Fast,
        /// How far that raises the pitch at most, in turns a frame.
        deviation: f32,
    },
}

impl Oscillators {
    /// Builds the tables that [`render_coupled`](Self::render_coupled) needs, once for the process.
    pub fn prepare() {
        LazyLock::force(&CLASSIC);
    }

    /// Renders the mid and side channels of one lane, at the high rate. Without `out` it only moves
    /// on.
    pub fn render_coupled(
        &mut self,
        level: SimdLevel,
        controls: &Controls<'_>,
        lane: usize,
        coupling: Coupling<'_>,
        out: Option<&mut [Fast; 2]>,
    ) {
        let stack = &mut self.0[lane];
        match out {
            Some(out) => stack.render(level, controls, lane, (coupling, f32::INFINITY), out),
            None => stack.render(level, controls, lane, (coupling, 0.0), &mut Default::default()),
        };
    }

    /// Renders the coming quantum's [modulating harmonics](Wavetable::MODULATING_HARMONICS) and
    /// doesn't move on. Returns their [steepness](Wavetable::steepness).
    pub fn preview_modulating(
        &self,
        level: SimdLevel,
        controls: &Controls<'_>,
        lane: usize,
        coupling: Coupling<'_>,
        out: &mut [Fast; 2],
    ) -> f32 {
        let max_harmonics = Wavetable::MODULATING_HARMONICS as f32;
        self.0[lane].clone().render(level, controls, lane, (coupling, max_harmonics), out)
    }
}

impl Stack {
    fn render(
        &mut self,
        level: SimdLevel,
        controls: &Controls<'_>,
        lane: usize,
        how: (Coupling<'_>, f32),
        out: &mut [Fast; 2],
    ) -> f32 {
        vectorize!(level, simd => self.run_coupled(simd, controls, lane, how, out))
    }

    #[inline(always)]
    fn run_coupled<S: Simd>(
        &mut self,
        simd: S,
        controls: &Controls<'_>,
        lane: usize,
        (coupling, max_harmonics): (Coupling<'_>, f32),
        out: &mut [Fast; 2],
    ) -> f32 {
        let own_step = controls.steps[lane];
        // A synced stack's phases are those of the cycles that restart it.
        let lead_step = if let Coupling::Synced(step) = coupling { step } else { own_step };
        let (phases, steps) = self.motion(simd, controls, lane, lead_step);
        self.advance(phases, steps);
        let (table, morph) = match controls.wave {
            Wave::Table => (controls.table, self.morph(controls, lane)),
            Wave::Saw | Wave::Pulse => (&*CLASSIC, Morph::at(0)),
            Wave::Triangle => (&*CLASSIC, Morph::at(1)),
            Wave::Sine => (&*CLASSIC, Morph::at(2)),
        };
        let mut harmonics = controls.max_harmonics(lane);
        if let Coupling::Modulated { deviation, .. } = coupling {
            harmonics = harmonics.min((FM_BAND_LIMIT / (own_step + deviation)).max(1.0));
        }
        let widths = [
            std::mem::replace(&mut self.pulse_width, controls.pulse_widths[lane]),
            controls.pulse_widths[lane],
        ];

        *out = Default::default();
        let levels = self.levels(harmonics).map(|level| level.max(Level::holding(max_harmonics)));
        let fades = levels[0] != levels[1];
        for read in 0..OVERSAMPLING << usize::from(fades) {
            let (age, part) = (read / OVERSAMPLING % 2, read % OVERSAMPLING);
            let Some(reader) = table.reader(levels[age], morph.part(part, OVERSAMPLING)) else {
                continue;
            };
            let times =
                (Frames::indices(simd) + (part * QUANTUM) as f32) * (1.0 / OVERSAMPLING as f32);
            let width = times * ((widths[1] - widths[0]) / QUANTUM as f32) + widths[0];
            let wave = Shaped { wave: controls.wave, reader, pulse_width: width };
            for voice in 0..controls.unison.count {
                let mut turns = times * steps[voice] + phases[voice];
                let (mut edge, ratio) = (None, own_step / lead_step);
                match coupling {
                    Coupling::Free => {}
                    Coupling::Modulated { phase, .. } => turns += phase[part].load(simd),
                    Coupling::Synced(_) => {
                        let lead = math::wrap(turns - START_TURNS);
                        turns = lead * ratio + START_TURNS;
                        edge = Some(rounded_step(lead, steps[voice] / OVERSAMPLING as f32));
                    }
                }
                let mut sample = wave.at(simd, turns);
                if let Some(edge) = edge
                    && edge.peak() > 0.0
                {
                    // A restart jumps from the wave's value at the cycle's end to that at its start.
                    let mut ends = Quantum::SILENT;
                    ends.store(wave.at(simd, Frames::indices(simd) * ratio + START_TURNS));
                    sample += edge * (ends[0] - ends[1]);
                }
                if fades {
                    let share = math::ease(times * (1.0 / QUANTUM as f32));
                    sample = sample * if age == 0 { share } else { share * -1.0 + 1.0 };
                }
                for (out, gains) in out.iter_mut().zip(&controls.unison.gains) {
                    out[part].mix(sample * gains[voice]);
                }
            }
        }
        table.steepness(morph)
    }
}

struct Shaped<'a, S: Simd> {
    wave: Wave,
    reader: Reader<'a>,
    pulse_width: Frames<S>,
}

impl<S: Simd> Shaped<'_, S> {
    #[inline(always)]
    fn at(&self, simd: S, turns: Frames<S>) -> Frames<S> {
        // A pulse is a saw less a later one.
        const SIGNS: [[f32; MAX_UNISON]; 2] = {
            let mut signs = [[0.0; MAX_UNISON]; 2];
            (signs[0][0], signs[0][1]) = (1.0, -1.0);
            signs
        };
        if self.wave == Wave::Sine {
            return math::sin_turns(turns - START_TURNS);
        }
        let (mut places, mut out) = ([Places::default(); 2], MidSide::default());
        let is_pulse = self.wave == Wave::Pulse;
        self.reader.locate(math::wrap(turns), &mut places[0]);
        if is_pulse {
            self.reader.locate(math::wrap(turns + self.pulse_width), &mut places[1]);
        }
        self.reader.read(simd, &places[..1 + usize::from(is_pulse)], &SIGNS, &mut out);
        out[0].load(simd)
    }
}

/// What rounds a step of 1, where `phases` wrap, over the sample on either side (polyBLEP).
#[inline(always)]
fn rounded_step<S: Simd>(phases: Frames<S>, step: f32) -> Frames<S> {
    let after = (phases * (-1.0 / step) + 1.0).within(0.0, 1.0);
    let before = ((phases - 1.0) * (1.0 / step) + 1.0).within(0.0, 1.0);
    (before * before - after * after) * 0.5
}
