//! A subtractive synth: two unison oscillators, a filter, two envelopes and an LFO a voice.

mod bank;
mod knobs;
mod voice;

use consort_core::instrument::{Instrument, Meters, Ports, Settings};
use consort_core::notes::{Allocator, Command, Event, Message};
use consort_core::params::Smoothed;
use consort_core::{Activity, Failure, Processor, Reader, Receiver, Setup, Writer};
use consort_dsp::lanes::{self, LANES, LaneQuantum};
use consort_dsp::simd::Simd;
use consort_dsp::{Dip, Frames, QUANTUM, Quantum, Random, Real, Smoothing, Unison, vectorize};

use self::bank::{Bank, Scratch, Sources};
use self::knobs::{MAX_VOICES, SynthKnobs, Wiring};
use self::voice::Context;

/// Each note that is stolen fades in a voice of its own.
const VOICE_SLOTS: usize = 2 * MAX_VOICES;
/// +30 dBFS. Many voices on one resonant peak can pass the level at which a processor is failed,
/// and no setting may do that.
const MAX_SAMPLE: f32 = 32.0;

/// The synth.
pub struct Synth {
    setup: Setup,
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    knobs: Smoothed<SynthKnobs>,
    wiring: Dip<Wiring>,
    unisons: [Unison; 2],
    /// Each oscillator's mid and side gain at the end of the last quantum.
    source_gains: [[f32; 2]; 2],
    smoothing: Smoothing,
    seed: u64,
    random: Random,
    allocator: Allocator,
    banks: Box<[Bank]>,
    scratch: Scratch,
}

impl Instrument for Synth {
    const KEY: &'static str = "synth";
    const NAME: &'static str = "Synth";

    type Knobs = SynthKnobs;

    fn tail_s(knobs: &SynthKnobs) -> f32 {
        knobs.envelopes[0].release_s
    }
}

impl Processor for Synth {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let knobs = Smoothed::<SynthKnobs>::new(setup.sample_rate);
        let wiring = knobs.wiring();
        Ok(Self {
            setup: *setup,
            events: ports.events.receiver()?,
            settings: ports.settings.reader()?,
            meters: ports.meters.writer()?,
            knobs,
            wiring: Dip::new(wiring, setup.sample_rate),
            unisons: wiring.oscillators.map(|(_, count)| Unison::new(count)),
            source_gains: Default::default(),
            smoothing: Smoothing::gesture(setup.sample_rate),
            seed: 0,
            random: Random::new(0),
            allocator: Allocator::new(VOICE_SLOTS),
            banks: vec![Bank::default(); VOICE_SLOTS / LANES].into(),
            scratch: Scratch::default(),
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        self.follow_settings();
        while let Some(event) = self.events.receive() {
            self.play(&event.message, event.offset_from(start_frame));
        }
        let voices = match self.allocator.end() {
            0 => 0,
            _ => vectorize!(self.setup.simd, simd => self.render(simd, block)),
        };
        self.meters.publish(&Meters { voices });
        Ok(if voices > 0 { Activity::Sounding } else { Activity::Asleep })
    }
}

impl Synth {
    fn follow_settings(&mut self) {
        if let Some(settings) = self.settings.changed() {
            self.knobs.aim(&settings.values);
            self.allocator.set_polyphony(self.knobs.polyphony());
            if std::mem::replace(&mut self.seed, settings.seed) != settings.seed {
                self.random = Random::new(self.seed);
            }
        }
        if self.allocator.end() == 0 {
            return self.settle();
        }
        self.knobs.advance();
        if self.wiring.follow(self.knobs.wiring()) {
            self.rewire();
        }
    }

    /// With nothing sounding, there is nothing to be smooth for.
    fn settle(&mut self) {
        self.knobs.settle();
        if self.wiring.jump(self.knobs.wiring()) {
            self.rewire();
        }
        self.source_gains = self.wanted_source_gains();
    }

    fn rewire(&mut self) {
        self.unisons = self.wiring.setting().oscillators.map(|(_, count)| Unison::new(count));
        for index in 0..self.allocator.end() {
            let bank = &mut self.banks[index / LANES];
            bank.filter.clear(index % LANES);
            let oscillators = &mut bank.voices[index % LANES].oscillators;
            for (oscillator, unison) in oscillators.iter_mut().zip(&self.unisons) {
                oscillator.start(unison, 0, &mut self.random);
            }
        }
    }

    fn play(&mut self, message: &Message, offset: usize) {
        let shapes = self.knobs.shapes(self.setup.sample_rate);
        self.allocator.handle(message, |index, command, _| {
            let (bank, lane) = (&mut self.banks[index / LANES], index % LANES);
            if command == Command::Start {
                bank.clear(lane, self.random.bits());
                let oscillators = &mut bank.voices[lane].oscillators;
                for (oscillator, unison) in oscillators.iter_mut().zip(&self.unisons) {
                    oscillator.start(unison, offset, &mut self.random);
                }
            }
            bank.voices[lane].obey(command, offset, &shapes);
        });
        if *message == Message::Reset {
            self.random = Random::new(self.seed);
            self.settle();
        }
    }

    #[inline(always)]
    fn wanted_source_gains(&self) -> [[f32; 2]; 2] {
        [0, 1].map(|index| {
            let knobs = &self.knobs.oscillators[index];
            self.unisons[index].width_gains(knobs.width).map(|gain| gain * knobs.level)
        })
    }

    #[inline(always)]
    fn render<S: Simd>(&mut self, simd: S, block: &mut [Quantum]) -> usize {
        let seconds_a_frame = 1.0 / self.setup.sample_rate;
        let to = self.wanted_source_gains();
        let from = std::mem::replace(&mut self.source_gains, to);
        let mut gains = [None; 2];
        for index in (0..2).filter(|&index| from[index][0] > 0.0 || to[index][0] > 0.0) {
            for (channel, ramp) in gains[index].insert([Quantum::SILENT; 2]).iter_mut().enumerate()
            {
                ramp.store(Frames::ramp(simd, from[index][channel], to[index][channel]));
            }
        }
        let wiring = self.wiring.setting();
        let sources = Sources { wiring, unisons: &self.unisons, gains, seconds_a_frame };
        let context = Context {
            knobs: &self.knobs,
            shapes: self.knobs.shapes(self.setup.sample_rate),
            lfo_turns: self.knobs.lfo.rate_hz * QUANTUM as f32 * seconds_a_frame,
            smoothing: self.smoothing,
        };

        let mut mix = [LaneQuantum::default(); 2];
        let mut voices = 0;
        let banks = &mut self.banks[..self.allocator.end().div_ceil(LANES)];
        for (index, bank) in banks.iter_mut().enumerate() {
            let notes = (&mut self.allocator, index * LANES);
            voices += bank.render(simd, notes, (&context, &sources), &mut self.scratch, &mut mix);
        }
        let dip = self.wiring.gains(simd);
        for (out, mix) in block.iter_mut().zip(&mix) {
            lanes::sum(simd, mix, out);
            out.store((out.load(simd) * dip).within(-MAX_SAMPLE, MAX_SAMPLE));
        }
        voices
    }
}
