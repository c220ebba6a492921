//! Eight voices, rendered together: oscillators across frames, then filter and gain across voices.

use consort_core::notes::Allocator;
use consort_dsp::lanes::{self, LANES, LaneQuantum, Lanes};
use consort_dsp::simd::{f32x8, prelude::*};
use consort_dsp::{Frames, QUANTUM, Quantum, Real, SvfBank, Unison, math};

use super::knobs::Wiring;
use super::voice::{Context, Voice};

/// How the oscillators sound in one quantum.
pub struct Sources<'a> {
    pub wiring: Wiring,
    pub unisons: &'a [Unison; 2],
    /// By oscillator, the gains of mid and side frame by frame, or `None` while it is silent.
    pub gains: [Option<[Quantum; 2]>; 2],
    pub seconds_a_frame: f32,
}

/// Room to work in, shared by all banks.
#[derive(Default)]
pub struct Scratch {
    by_voice: [[Quantum; LANES]; 2],
    by_frame: [LaneQuantum; 2],
    levels: LaneQuantum,
}

#[derive(Clone, Default)]
pub struct Bank {
    pub voices: [Voice; LANES],
    pub filter: SvfBank,
    /// Left and right, as they stood at the end of the last quantum. NaN for a new note.
    gains: [Lanes; 2],
}

/// The controls of a bank's voices, side by side. Idle lanes hold zeros.
#[derive(Default)]
struct LaneControls {
    key: Lanes,
    cutoff_semitones: Lanes,
    lfo: Lanes,
    level_line: [Lanes; 2],
    gains: [Lanes; 2],
    playing: [bool; LANES],
    cornered: [bool; LANES],
}

impl Bank {
    /// Readies a lane for a new note.
    pub fn clear(&mut self, lane: usize, lfo_seed: u64) {
        self.voices[lane].clear(lfo_seed);
        self.filter.clear(lane);
        for gains in &mut self.gains {
            gains.0[lane] = f32::NAN;
        }
    }

    /// Adds the voices from `first_voice` on to `mix`, and returns how many sound.
    #[inline(always)]
    pub fn render<S: Simd>(
        &mut self,
        simd: S,
        (allocator, first_voice): (&mut Allocator, usize),
        (context, sources): (&Context<'_>, &Sources<'_>),
        scratch: &mut Scratch,
        mix: &mut [LaneQuantum; 2],
    ) -> usize {
        let mut controls = LaneControls::default();
        for (lane, voice) in self.voices.iter_mut().enumerate() {
            let Some((note, channel)) = allocator.playing(first_voice + lane) else { continue };
            let now = voice.advance(note, channel, context);
            controls.key.0[lane] = now.key;
            controls.cutoff_semitones.0[lane] = now.cutoff_semitones;
            controls.lfo.0[lane] = now.lfo;
            for end in 0..2 {
                controls.level_line[end].0[lane] = now.level_line.unwrap_or_default()[end];
                controls.gains[end].0[lane] = now.gains[end];
            }
            (controls.playing[lane], controls.cornered[lane]) = (true, now.level_line.is_none());
            if voice.is_over() {
                allocator.finish(first_voice + lane);
            }
        }
        let sounding = controls.playing.iter().filter(|&&playing| playing).count();
        if sounding == 0 {
            return 0;
        }

        self.run_oscillators(simd, &controls, context, sources, &mut scratch.by_voice);
        for (by_voice, by_frame) in scratch.by_voice.iter().zip(&mut scratch.by_frame) {
            lanes::interleave(simd, by_voice, by_frame);
        }
        let knobs = context.knobs;
        let sweep = math::exp2(controls.cutoff_semitones.load(simd) * (1.0 / 12.0));
        let cutoff = sweep * (knobs.cutoff_hz * sources.seconds_a_frame);
        let resonance = f32x8::splat(simd, knobs.resonance);
        self.filter.process(sources.wiring.filter, cutoff, resonance, &mut scratch.by_frame);
        let trim = SvfBank::resonance_trim(sources.wiring.filter.0, resonance);
        self.amplify(&controls, trim, scratch, mix);
        sounding
    }

    #[inline(always)]
    fn run_oscillators<S: Simd>(
        &mut self,
        simd: S,
        controls: &LaneControls,
        Context { knobs, .. }: &Context<'_>,
        sources: &Sources<'_>,
        [lefts, rights]: &mut [[Quantum; LANES]; 2],
    ) {
        let (mut steps, mut pulse_widths) = ([Lanes::default(); 2], [Lanes::default(); 2]);
        for (index, oscillator) in knobs.oscillators.iter().enumerate() {
            let key =
                controls.key.load(simd) + (oscillator.semitones as f32 + oscillator.cents * 0.01);
            steps[index].store(math::key_to_hz(key) * sources.seconds_a_frame);
            let width = controls.lfo.load(simd) * knobs.lfo.pulse_width + oscillator.pulse_width;
            pulse_widths[index].store(width.within(0.03, 0.97));
        }
        for (lane, voice) in self.voices.iter_mut().enumerate() {
            let (mut mid, mut side) = (Frames::splat(simd, 0.0), Frames::splat(simd, 0.0));
            for (index, oscillator) in voice.oscillators.iter_mut().enumerate() {
                let (Some(gains), true) = (&sources.gains[index], controls.playing[lane]) else {
                    continue;
                };
                let stack = oscillator.render(
                    simd,
                    (sources.wiring.oscillators[index].0, &sources.unisons[index]),
                    steps[index].0[lane],
                    knobs.oscillators[index].detune_cents * (1.0 / 1200.0),
                    pulse_widths[index].0[lane],
                );
                mid += stack[0] * gains[0].load(simd);
                side += stack[1] * gains[1].load(simd);
            }
            lefts[lane].store(mid - side);
            rights[lane].store(mid + side);
        }
    }

    #[inline(always)]
    fn amplify<S: Simd>(
        &mut self,
        controls: &LaneControls,
        trim: f32x8<S>,
        Scratch { by_frame, levels, .. }: &mut Scratch,
        mix: &mut [LaneQuantum; 2],
    ) {
        const A_FRAME: f32 = 1.0 / QUANTUM as f32;
        let simd = trim.simd;
        let mut level = controls.level_line[0].load(simd);
        let step = (controls.level_line[1].load(simd) - level) * A_FRAME;
        for frame in levels.iter_mut() {
            level += step;
            frame.store(level);
        }
        for lane in (0..LANES).filter(|&lane| controls.cornered[lane]) {
            for (frame, level) in levels.iter_mut().zip(self.voices[lane].levels.0) {
                frame.0[lane] = level;
            }
        }

        for channel in 0..2 {
            let (last, target) =
                (self.gains[channel].load(simd), controls.gains[channel].load(simd) * trim);
            self.gains[channel].store(target);
            let mut gain = last.is_nan().select(target, last);
            let step = (target - gain) * A_FRAME;
            for ((sum, signal), level) in
                mix[channel].iter_mut().zip(&by_frame[channel]).zip(&*levels)
            {
                gain += step;
                sum.store(sum.load(simd) + signal.load(simd) * (level.load(simd) * gain));
            }
        }
    }
}
