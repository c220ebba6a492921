//! A layer's way through space, from its instrument to its fader.

use std::sync::Arc;

use consort_core::{Attached, Attachment, Storage};
use consort_dsp::simd::Simd;
use consort_dsp::{SimdLevel, math, vectorize};
use consort_effects::Stereo;
use consort_effects::space::{
    Emitter, Filters, Flight, Head, Hrtf, Listener, MAX_PAIRS, Mode, Source, SpaceKnobs, Stage,
    Viewpoint,
};

use super::layer::Rendered;
use crate::LAYERS;

pub const HRTF: Attachment = Attachment {
    key: "hrtf",
    name: "HRTF",
    help: "The head that binaural sources are heard through. Without one, it is MIT's KEMAR dummy head.",
    default: "",
    file: "a SOFA file of head-related impulse responses",
    extensions: &["sofa"],
    names: Vec::new,
    implies: &[],
    storage: Storage::Embedded(Hrtf::import),
    open: |text| Ok(Attached(Arc::new(Hrtf::parse(text)?))),
};

/// The filters of what [`HRTF`] has opened. The first call for a rate isn't for the audio thread.
pub fn filters(hrtf: &Attached, sample_rate: f32) -> &Filters {
    hrtf.get::<Hrtf>().expect("the attachment is an HRTF").filters(sample_rate)
}

/// What a game says in place of the patch.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Scene {
    pub listener: Option<Listener>,
    pub layers: [Option<Source>; LAYERS],
    pub is_binaural: bool,
}

impl Scene {
    pub fn mode(&self) -> Mode {
        if self.is_binaural { Mode::Binaural } else { Mode::Pan }
    }
}

pub struct Placement {
    stage: Stage,
    emitter: Emitter,
    flight: Flight,
    head: Head,
    /// Whether the next quantum begins afresh, with whatever has been aimed at by then.
    is_cleared: bool,
    /// For how many quanta the emitter has yet to be fed silence.
    ringing: u32,
    /// The pairs of speakers, and how many of them hold the last quantum.
    pairs: [Stereo; MAX_PAIRS],
    pairs_in_use: usize,
    pub tail_s: f32,
}

impl Placement {
    pub fn new(stage: Stage) -> Self {
        Self {
            stage,
            emitter: Emitter::new(&stage),
            flight: Flight::new(stage.sample_rate),
            head: Head::new(stage.sample_rate, 1),
            is_cleared: true,
            ringing: 0,
            pairs: Default::default(),
            pairs_in_use: 1,
            tail_s: 0.0,
        }
    }

    /// `given` takes the place of the knobs.
    pub fn aim(
        &mut self,
        viewpoint: &Viewpoint,
        knobs: &SpaceKnobs,
        given: Option<(Mode, Source)>,
    ) {
        /// The ears' lag and filters, at any rate.
        const HEAD_TAIL_S: f32 = 0.02;
        let Some((mode, source)) =
            given.or_else(|| (knobs.mode != Mode::Off).then(|| (knobs.mode, knobs.source())))
        else {
            self.emitter.unplace();
            self.flight.aim(None);
            self.tail_s = 0.0;
            return;
        };
        let heard = viewpoint.hear(&source);
        let flight_s = source.doppler * heard.distance_m / viewpoint.listener.speed_of_sound;
        self.emitter.aim(&self.stage, mode, &heard);
        self.flight.aim((source.doppler > 0.0).then_some(flight_s));
        // A tail that followed the distance would have the host told of it in every block.
        self.tail_s = HEAD_TAIL_S + if source.doppler > 0.0 { Flight::LONGEST_S } else { 0.0 };
    }

    /// Forgets its sound and its motion.
    pub fn clear(&mut self) {
        self.emitter.rest();
        self.head.clear();
        (self.is_cleared, self.ringing) = (true, 0);
    }

    /// Whether it must be run although its instrument is silent.
    pub fn is_busy(&self) -> bool {
        self.ringing > 0 || self.head.is_sounding() || self.flight.is_busy()
    }

    /// What the speakers other than the front pair get of the last quantum.
    pub fn around(&mut self) -> &mut [Stereo] {
        &mut self.pairs[1..self.pairs_in_use]
    }

    /// Leaves the front pair in `rendered`, and returns whether the layer sounds.
    pub fn process(
        &mut self,
        (level, hrtf): (SimdLevel, &Attached),
        rendered: &mut Rendered,
        is_sounding: bool,
    ) -> bool {
        if std::mem::take(&mut self.is_cleared) {
            self.flight.clear();
        }
        let is_heard = (is_sounding || self.is_busy()) && {
            if !is_sounding {
                *rendered = Rendered::default();
            }
            let filters = filters(hrtf, self.stage.sample_rate);
            vectorize!(level, simd => self.place(simd, filters, rendered, is_sounding))
        };
        if !is_heard {
            self.emitter.rest();
        }
        is_heard
    }

    #[inline(always)]
    fn place<S: Simd>(
        &mut self,
        simd: S,
        filters: &Filters,
        rendered: &mut Rendered,
        mut is_sounding: bool,
    ) -> bool {
        if self.flight.is_on() {
            is_sounding =
                self.flight.process(simd, &self.stage, rendered.as_flattened_mut(), is_sounding);
        }
        if !is_sounding && self.ringing == 0 && !self.head.is_sounding() {
            return false;
        }
        let [block, sent] = rendered;
        self.emitter.steer(simd, &self.stage, filters);
        self.pairs_in_use = 1;
        if !self.emitter.is_plain() {
            self.pairs_in_use = self.stage.layout.pairs();
            let (pairs, sides) =
                (&mut self.pairs[..self.pairs_in_use], [block[0].load(simd), block[1].load(simd)]);
            pairs.fill(Stereo::default());
            if is_sounding || self.ringing > 0 {
                self.emitter.render_stereo(&self.stage, sides, pairs, &mut self.head);
            }
            *block = pairs[0];
            let gains = self.emitter.gains(simd);
            for channel in sent {
                channel.store(math::flush(channel.load(simd) * gains));
            }
        }
        self.ringing =
            if is_sounding { self.emitter.ringing() } else { self.ringing.saturating_sub(1) };
        self.head.render(simd, filters, block);
        true
    }
}
