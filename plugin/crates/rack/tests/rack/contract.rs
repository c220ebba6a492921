//! What every registered processor promises. A new one is tested here with no line added.

use consort_measure::{first_difference, peak};
use consort_rack::core::Status;
use consort_rack::core::dsp::{Random, SimdLevel};
use consort_rack::core::instrument::Kind;
use consort_rack::core::notes::{Dimension, Message, NoteOn, Target, cc};
use consort_rack::{Catalog, Patch, Rack};
use nice_assert_no_alloc::{assert_no_alloc, reset_violation_count, violation_count};

use crate::support::{Cue, drive, lull, on, patch, play_on, rack, rack_at};

const RATES: [usize; 4] = [8000, 44_100, 48_000, 192_000];
const FRAMES: usize = 6000;

/// One processor in layer A, with settings, events and automation drawn from a seed.
pub struct Scene {
    name: String,
    pub patch: Patch,
    /// What the patch links to.
    pub files: Option<tempfile::TempDir>,
    rate: usize,
    pub cues: Vec<(usize, Cue)>,
}

fn scenes(count: u64) -> impl Iterator<Item = Scene> {
    let kinds = Catalog::built_in().kinds().to_vec();
    kinds.into_iter().flat_map(move |kind| (0..count).map(move |seed| Scene::new(&kind, seed)))
}

impl Scene {
    fn new(kind: &Kind, seed: u64) -> Self {
        let mut random = Random::new(seed);
        let mut patch = patch(&format!("a.processor={}", kind.key));
        patch.make_dry();
        let catalog = patch.catalog().clone();
        let prefix = format!("a.{}.", kind.key);
        let own: Vec<_> =
            (0..).zip(catalog.params()).filter(|(_, p)| p.key.starts_with(&prefix)).collect();
        // All at the bottom, all at the top, and then each at either end, anywhere, or mostly at rest.
        let position = |random: &mut Random, default: f32| match (seed, seed % 3) {
            (0 | 1, _) => seed as f32,
            (_, 0) => random.below(2) as f32,
            (_, 1) if random.below(4) > 0 => default,
            _ => random.unit(),
        };
        for &(index, param) in &own {
            let value = param.value_at(position(&mut random, param.position(param.default)));
            patch.set_value(index, value.into());
        }

        let mut cues = vec![on(0, 60)];
        let mut down = Vec::new();
        for _ in 0..300 {
            let frame = random.below(FRAMES);
            let (index, param) = own[random.below(own.len())];
            let turn = Cue::Set(index, param.value_at(random.below(3) as f32 / 2.0));
            cues.push((
                frame,
                if random.below(8) == 0 { turn } else { Cue::Say(any_message(&mut random)) },
            ));
        }
        cues.sort_by_key(|(frame, _)| *frame);

        // Each key and pedal is let go by a message of its own, which finds it or leaves it stuck.
        for (_, cue) in &cues {
            if let Cue::Say(Message::NoteOn(NoteOn { channel, key, id, .. })) = *cue {
                down.push(Message::NoteOff(Target { id, ..Target::key(channel, key) }));
            }
        }
        for channel in 0..16 {
            down.extend([cc::SUSTAIN, cc::SOSTENUTO].map(|number| Message::Control {
                channel,
                number,
                value: 0,
            }));
        }
        cues.extend(down.into_iter().map(|message| (FRAMES, Cue::Say(message))));
        let mut scene = Self {
            files: None,
            name: format!("{}, seed {seed}", kind.key),
            patch,
            rate: RATES[seed as usize / 3 % 4],
            cues,
        };
        if kind.key == "sampler" {
            crate::sampler::with_file(&mut scene, seed);
        }
        scene
    }

    fn render(&self, rack: &mut Rack, block: usize) -> Vec<f32> {
        let mut out = [0; 2].map(|_| vec![f32::NAN; FRAMES + 1000]);
        reset_violation_count();
        assert_no_alloc(|| drive(rack, &self.cues, block, &mut out));
        assert_eq!(rack.layers().failure(0), None, "{}", self.name);
        assert_eq!(violation_count(), 0, "{} allocates", self.name);
        out.concat()
    }
}

fn any_message(random: &mut Random) -> Message {
    const CONTROLS: [u8; 10] = [1, 6, 7, 10, 11, 64, 66, 74, 100, 101];
    const DIMENSIONS: [Dimension; 7] = {
        use Dimension::*;
        [Pressure, Tuning, Timbre, Vibrato, Volume, Dynamics, Pan]
    };
    let channel = [0, 0, 1, random.below(16) as u8][random.below(4)];
    let key = [60, 64, 0, 127, random.below(128) as u8, random.below(128) as u8][random.below(6)];
    let value = [0, 0, 127, random.below(128) as u8][random.below(4)];
    let id = (random.below(3) == 0).then(|| random.below(8) as u32);
    let target = Target {
        channel: (random.below(9) > 0).then_some(channel),
        key: (random.below(9) > 0).then_some(key),
        id,
    };
    match random.below(40) {
        0..18 => Message::NoteOn(NoteOn { id, ..NoteOn::new(channel, key, random.unit()) }),
        18..24 => Message::NoteOff(target),
        24 => Message::Choke(target),
        25 => Message::Express(
            target,
            DIMENSIONS[random.below(DIMENSIONS.len())],
            5.0 * random.bipolar(),
        ),
        31 => Message::Tempo(400.0 * f64::from(random.unit())),
        32 => Message::Locate(100.0 * f64::from(random.bipolar())),
        26 => Message::Pressure { channel, value },
        27..30 => Message::Bend { channel, value: (8192.0 * random.bipolar()) as i16 },
        30 => Message::Control { channel, number: random.below(128) as u8, value },
        _ => Message::Control { channel, number: CONTROLS[random.below(CONTROLS.len())], value },
    }
}

#[test]
fn it_stays_bounded_allocates_nothing_and_sleeps_after_its_tail() {
    let mut heard = 0;
    for mut scene in scenes(72) {
        // What an instrument sends to the effects would outlast it.
        scene.patch.make_dry();
        let sends = scene.patch.catalog().ways_to_effects();
        scene.cues.retain(|(_, cue)| !matches!(cue, Cue::Set(index, _) if sends.contains(index)));
        scene.cues.extend(lull(FRAMES, &scene.patch));
        let mut rack = rack(&scene.patch, scene.rate);
        let mut remote = rack.remote();
        let loudest = peak(&scene.render(&mut rack, 128));
        assert!(loudest <= 100.0, "{} peaks at {loudest}", scene.name);
        heard += usize::from(loudest > 1e-3);

        assert!(rack.tail_frames() < u32::MAX, "{} has no end", scene.name);
        // A knob on its way down may hold the tail a moment longer than its target would.
        let (mut left, mut right) = ([0.0; 64], [0.0; 64]);
        let deadline = rack.frame() + u64::from(rack.tail_frames()) + scene.rate as u64 / 10;
        while remote.meters().layers[0].status != Status::Asleep {
            assert!(rack.frame() < deadline, "{} has a stuck note", scene.name);
            rack.process([&mut left, &mut right], []);
        }
        rack.process([&mut left, &mut right], []);
        let layer = remote.meters().layers[0];
        assert_eq!(
            (layer.instrument.voices, layer.peaks, left, right),
            (0, [0.0; 2], [0.0; 64], [0.0; 64])
        );
    }
    assert!(heard > 30, "only {heard} scenes made a sound");
}

#[test]
fn it_gives_the_same_bits_at_any_block_size_and_simd_level() {
    for scene in scenes(24) {
        let expected = scene.render(&mut rack(&scene.patch, scene.rate), 512);
        let best = SimdLevel::best();
        let blocks = [1, 37, 4096].map(|block| (block, best));
        for (block, level) in
            blocks.into_iter().chain(SimdLevel::available().map(|level| (64, level)))
        {
            let found = scene.render(&mut rack_at(&scene.patch, scene.rate, level), block);
            assert_eq!(
                first_difference(&found, &expected),
                None,
                "{}, {block}, {level}",
                scene.name
            );
        }
    }
}

#[test]
fn flush_to_zero_changes_nothing() {
    for scene in scenes(48) {
        let render = || {
            let mut rack = rack(&scene.patch, scene.rate);
            [scene.render(&mut rack, 128), play_on(&mut rack, &[], 8000).concat()].concat()
        };
        let flushed = consort_measure::with_flush_to_zero(render);
        assert_eq!(first_difference(&flushed, &render()), None, "{}", scene.name);
    }
}

#[test]
fn after_a_reset_it_plays_as_a_new_one_does() {
    for mut scene in scenes(24) {
        // Bend ranges outlast a reset by design.
        scene
            .cues
            .retain(|(_, cue)| !matches!(cue, Cue::Say(Message::Control { number: 100, .. })));
        let mut rack = rack(&scene.patch, scene.rate);
        let first = scene.render(&mut rack, 100);
        play_on(&mut rack, &[on(0, 50), on(11, 57)], 45);
        reset_violation_count();
        assert_no_alloc(|| {
            scene
                .patch
                .values()
                .iter()
                .enumerate()
                .for_each(|(index, &value)| rack.set(index, value));
            rack.reset();
        });
        assert_eq!(violation_count(), 0);
        assert_eq!(first_difference(&scene.render(&mut rack, 100), &first), None, "{}", scene.name);
    }
}
