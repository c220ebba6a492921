//! The instrument that a layer runs: it plays one module, and crossfades to the next.

use consort_core::instrument::{Instrument, Meters, Ports, Settings};
use consort_core::notes::{Event, Message, Situation};
use consort_core::params::{Curve, Dial, Group, Unit};
use consort_core::script::KNOBS;
use consort_core::{
    Activity, Attachment, Failure, Processor, Reader, Receiver, Setup, Writer, knobs,
};
use consort_dsp::{Frames, QUANTUM, Quantum, SimdLevel, math, vectorize};
use consort_effects::{OutputKnobs, OutputMode, OutputStage, Stereo};

use crate::lag::Lag;
use crate::player::{NEVER, Player};
use crate::workshop::{Built, Recipe, Workshop};
use crate::{audio_file, script_file};

const CROSSFADE_S: f32 = 0.03;
/// How far a script may go past the output stage's ceiling: 6 dB. A power of two changes no bit.
const HEADROOM: f32 = 2.0;
/// Nobody knows how long a script rings.
const TAIL_S: f32 = 30.0;
/// All that an event ring holds.
const MAX_EVENTS: usize = 2048;

knobs! {
    /// One of a script's slots.
    pub struct Slot {
        /// The position of one of the script's knobs, in the order of their declaring. A patch or
        /// `--set` can also give the knob's own key, and a value in its own unit.
        "" => position: f32 = Dial::linear("", Unit::None, 0.0, 1.0, 0.0).curved(Curve::Slot),
    }
}

knobs! {
    /// A script's slots.
    pub struct ScriptKnobs {
        /// Its knobs.
        "knob" => slots: [Slot; KNOBS] = Group::new("Knob").numbered(),
    }
}

/// Runs a WebAssembly module.
pub struct Script {
    events: Receiver<Event>,
    settings: Reader<Settings>,
    meters: Writer<Meters>,
    input: Reader<Stereo>,
    /// This quantum's events.
    news: Vec<Event>,
    situation: Situation,
    wanted: Recipe,
    generation: u64,
    stage: Stage,
    lag: Option<Lag>,
    limiter: OutputStage,
    simd: SimdLevel,
}

/// The players that sound.
struct Stage {
    current: Option<Box<Built>>,
    /// With how far the crossfade from it has come.
    leaving: Option<(Box<Built>, f32)>,
    fade_step: f32,
    workshop: Workshop,
}

impl Instrument for Script {
    const KEY: &'static str = "script";
    const NAME: &'static str = "Script";
    const ATTACHMENTS: &'static [Attachment] = &[script_file::ATTACHMENT, audio_file::ATTACHMENT];
    const CROSSFADES: bool = true;
    const LISTENS: bool = true;

    type Knobs = ScriptKnobs;

    fn tail_s(_: &ScriptKnobs) -> f32 {
        TAIL_S
    }
}

impl Processor for Script {
    type Arg = Ports;

    fn init(setup: &Setup, ports: Ports) -> Result<Self, Failure> {
        let (mut settings, rate) = (ports.settings.reader()?, setup.sample_rate);
        let workshop = Workshop::new(rate, &ports)?;
        Ok(Self {
            events: ports.events.receiver()?,
            meters: ports.meters.writer()?,
            input: ports.input.reader()?,
            news: Vec::with_capacity(MAX_EVENTS),
            situation: Situation::new(rate),
            wanted: Recipe::of(&settings.latest().attachments),
            generation: settings.latest().generation,
            settings,
            stage: Stage {
                current: None,
                leaving: None,
                fade_step: QUANTUM as f32 / (CROSSFADE_S * rate),
                workshop,
            },
            lag: (!ports.patience.is_offline()).then(|| Lag::new(rate)),
            limiter: OutputStage::new(rate),
            simd: setup.simd,
        })
    }

    fn process(&mut self, block: &mut [Quantum], start_frame: u64) -> Result<Activity, Failure> {
        let out: &mut Stereo = block.try_into().expect("a script is stereo");
        self.take_news(start_frame).map_err(|failure| self.wanted.blame(&failure))?;

        let Self { stage, situation, input, simd, .. } = self;
        let mut render = || stage.render(*simd, start_frame, situation, input.latest(), out);
        let outcome = match &mut self.lag {
            Some(lag) => lag.time(render),
            None => render(),
        };
        let Some(current) = &mut stage.current else { return Ok(Activity::AsleepUntil(0)) };
        stage.workshop.pass_on_log(current, start_frame);
        let sounds = outcome.map_err(|failure| current.recipe.blame(&failure))?;

        let is_changing = stage.leaving.is_some() || current.recipe != self.wanted;
        let player = current.player.as_mut();
        let wake_frame = player.as_ref().map_or(NEVER, |player| player.wake_frame);
        let meters = player.filter(|_| sounds).map(|player| &player.body.report().meters);
        self.meters.publish(meters.unwrap_or(&Meters::default()));
        if !sounds {
            self.limiter.reset();
            return Ok(Activity::AsleepUntil(if is_changing { 0 } else { wake_frame }));
        }
        vectorize!(self.simd, simd => {
            if self.limiter.would_limit(out[0].load(simd).louder(out[1].load(simd)).peak() / HEADROOM) {
                for channel in out.iter_mut() {
                    channel.store(math::flush(channel.load(simd)) * (1.0 / HEADROOM));
                }
                self.limiter.process(simd, &OutputKnobs { mode: OutputMode::Limiter }, out);
                for channel in out.iter_mut() {
                    channel.store(channel.load(simd) * HEADROOM);
                }
            }
        });
        Ok(Activity::Sounding)
    }
}

impl Script {
    /// Has the right player on stage, and tells it of this quantum's settings and events.
    fn take_news(&mut self, start_frame: u64) -> Result<(), Failure> {
        if let Some(settings) = self.settings.changed() {
            self.wanted = Recipe::of(&settings.attachments);
            // The rack has made a silence, so nothing is left to fade from.
            if std::mem::replace(&mut self.generation, settings.generation) != settings.generation {
                self.stage.dismiss_all_but(&self.wanted);
            }
            // Another module's knobs may lie in other slots.
            let current =
                self.stage.current.as_mut().filter(|current| current.recipe == self.wanted);
            current
                .and_then(|current| current.player.as_mut())
                .into_iter()
                .for_each(|player| player.turn(settings));
        }

        self.news.clear();
        let mut is_reset = false;
        for event in std::iter::from_fn(|| self.events.receive()).take(MAX_EVENTS) {
            self.news.push(event);
            if event.message == Message::Reset {
                self.news.drain(..).for_each(|event| self.situation.apply(&event));
                is_reset = true;
            }
        }
        if is_reset {
            self.limiter.reset();
            self.stage.dismiss_all_but(&self.wanted);
        }
        if self.stage.change_to(&self.wanted, is_reset)? || is_reset {
            // If a fresh player isn't ready for a reset, the one that has played gets the message.
            if let Some(player) =
                self.stage.current.as_mut().and_then(|current| current.player.as_mut())
            {
                player.turn(self.settings.latest());
                player.brief(&self.situation, start_frame);
            }
        }
        for event in &self.news {
            self.situation.apply(event);
            self.stage.players().for_each(|player| player.send(*event));
        }
        Ok(())
    }
}

impl Stage {
    fn players(&mut self) -> impl Iterator<Item = &mut Player> {
        let leaving = self.leaving.iter_mut().map(|(built, _)| built);
        self.current.iter_mut().chain(leaving).filter_map(|built| built.player.as_mut())
    }

    fn dismiss_all_but(&mut self, wanted: &Recipe) {
        let others = [
            self.leaving.take().map(|(built, _)| built),
            self.current.take_if(|built| built.recipe != *wanted),
        ];
        others.into_iter().flatten().for_each(|built| self.workshop.retire(built));
    }

    /// Returns whether a fresh player has come. One crossfade ends before the next begins.
    #[inline]
    fn change_to(&mut self, wanted: &Recipe, is_reset: bool) -> Result<bool, Failure> {
        let is_right =
            !is_reset && self.current.as_ref().is_some_and(|built| built.recipe == *wanted);
        if is_right || self.leaving.is_some() {
            return Ok(false);
        }
        let Some(fresh) = self.workshop.fetch(wanted)? else { return Ok(false) };
        match self.current.replace(fresh) {
            Some(older) if is_reset || older.player.is_none() => self.workshop.retire(older),
            older => self.leaving = older.map(|older| (older, 0.0)),
        }
        Ok(true)
    }

    /// Fills `out`, which arrives zeroed, and returns whether it holds sound.
    #[inline]
    fn render(
        &mut self,
        simd: SimdLevel,
        start_frame: u64,
        situation: &Situation,
        input: &Stereo,
        out: &mut Stereo,
    ) -> Result<bool, Failure> {
        let play = |built: &mut Built, out: &mut Stereo| {
            built
                .player
                .as_mut()
                .map_or(Ok(false), |player| player.render(simd, start_frame, situation, input, out))
        };
        let sounds = self.current.as_mut().map_or(Ok(false), |current| play(current, out))?;
        let Some((leaving, share)) = &mut self.leaving else { return Ok(sounds) };

        let mut older = Stereo::default();
        let outcome = play(leaving, &mut older);
        // One that fails as it leaves is simply gone.
        if outcome.is_err() {
            older = Stereo::default();
        }
        let from = std::mem::replace(share, (*share + self.fade_step).min(1.0));
        vectorize!(simd, simd => {
            let gain = math::ease(Frames::ramp(simd, from, *share));
            for (new, old) in out.iter_mut().zip(&older) {
                new.store(old.load(simd) + (new.load(simd) - old.load(simd)) * gain);
            }
        });
        if let Some((spent, _)) =
            self.leaving.take_if(|(_, share)| *share == 1.0 || outcome.is_err())
        {
            self.workshop.retire(spent);
        }
        Ok(sounds || outcome == Ok(true))
    }
}
