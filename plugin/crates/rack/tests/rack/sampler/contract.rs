//! What every processor promises, with files loaded; and that streaming changes no bit.

use std::path::{Path, PathBuf};

use consort_measure::fixtures::Wav;
use consort_measure::{first_difference, peak};
use consort_rack::core::dsp::Random;

use super::soundfont::font;
use super::{Folder, playing, sound_of};
use crate::contract::Scene;
use crate::support::{Cue, RATE, midi, off, on, play_on, rack};

fn noise(seed: u64, samples: usize) -> Vec<f32> {
    let mut random = Random::new(seed);
    (0..samples).map(|_| 0.5 * random.bipolar()).collect()
}

/// Instruments that use every path through the voice, on samples that are long enough to stream.
fn instruments(folder: &Folder) -> [PathBuf; 3] {
    folder.write("short.wav", Wav::mono(noise(1, 90_000), 44_100).bytes());
    let wide = Wav {
        samples: noise(2, 140_000),
        channels: 2,
        rate: 96_000,
        is_float: true,
        marks: Some([60, 9000, 50_000]),
    };
    let mut font = font(&[(
        0,
        0,
        "8=9000 9=60 11=2000 28=-2000 17=-500 16=300, 8=9000 9=60 11=2000 28=-2000 17=500 16=300 53=1, 6=30 38=0 54=3",
    )]);
    font.samples = vec![noise(3, 60_000), noise(4, 60_000)];
    let sfz = "<global> ampeg_release=0.3 effect2=20
        <region> sample=short.wav hikey=64 offset=30000 offset_random=40000 cutoff=2000 fil_type=hpf_4p lfo1_freq=7 lfo1_cutoff=900 eq1_gain_oncc1=9
        <region> sample=wide.wav lokey=55 loop_mode=loop_sustain loop_crossfade=0.1 width=40 pitcheg_depth=900 pitcheg_decay=0.1 pan_oncc1=50 pan_smoothcc1=20
        <region> sample=short.wav lokey=60 direction=reverse loop_mode=loop_continuous loop_type=alternate loop_start=70000 loop_end=80000 group=1 off_by=1
        <region> sample=wide.wav trigger=release end=1000 pitch_keytrack=0";
    [
        folder.write("all.sfz", sfz),
        folder.write("all.sf2", font.bytes()),
        folder.write("wide.wav", wide.bytes()),
    ]
}

fn streaming(path: &Path) -> PathBuf {
    format!("{} | 0 MiB", path.display()).into()
}

/// The scenes that [`crate::contract`] plays on the sampler.
pub fn with_file(scene: &mut Scene, seed: u64) {
    let folder = Folder::new();
    let path = &instruments(&folder)[seed as usize / 2 % 3];
    let path = if seed % 5 == 4 { streaming(path) } else { path.clone() };
    scene.patch.choose_file(super::file_index(&scene.patch), &path).unwrap();
    sound_of(&scene.patch);
    scene.files = Some(folder.0);
    // A one-shot ignores its key, and slowed down it lasts for minutes.
    let trigger = scene.patch.catalog().index_of("a.sampler.trigger").unwrap();
    scene.patch.set_value(trigger, (seed % 2) as f64);
    scene.cues.retain(|(_, cue)| !matches!(*cue, Cue::Set(index, _) if index == trigger));
    // Hundreds of tails of half a minute take minutes at the best quality.
    let last = scene.cues.last().unwrap().0;
    scene
        .cues
        .push((last, Cue::Set(scene.patch.catalog().index_of("a.sampler.quality").unwrap(), 0.0)));
}

#[test]
fn a_streamed_render_equals_the_same_from_memory() {
    let folder = Folder::new();
    let mut cues = vec![
        on(0, 60),
        on(7, 40),
        on(900, 64),
        on(2000, 91),
        on(2001, 127),
        midi(9000, [0xE0, 127, 127]),
    ];
    cues.extend([off(50_000, 64), on(51_000, 57), off(81_000, 60), off(90_000, 91)]);
    for path in instruments(&folder) {
        for settings in [
            "",
            "quality=best start=50 reverse=true",
            "loop=alternate loop_start=5 loop_end=5.5 speed=3",
        ] {
            let [whole, streamed] = [path.clone(), streaming(&path)].map(|path| {
                let patch = playing(&path, settings);
                (
                    sound_of(&patch).samples.iter().all(|sample| sample.streams()),
                    play_on(&mut rack(&patch, RATE), &cues, 120_000).concat(),
                )
            });
            assert!(!whole.0 && streamed.0 && peak(&whole.1) > 0.02);
            assert_eq!(
                first_difference(&whole.1, &streamed.1),
                None,
                "{} {settings}",
                path.display()
            );
        }
    }
}
