//! Layers as sources.

use consort_measure::{Spectrum, cents, db, first_difference, onset, peak, peak_above, rms};
use consort_rack::Rack;
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::notes::Event;
use consort_rack::space::{Layout, Listener, Source};

use super::{Game, offline};
use crate::support::*;

const SINE: &str = "a.synth.osc1.wave=sine a.synth.env1.release=0.01 a.synth.env1.sustain=100";

fn levels(settings: &str) -> [f64; 2] {
    let heard = |settings: &str| {
        play(&format!("{SINE} {settings}"), &[on(0, 81)], RATE / 4)
            .map(|side| rms(&side[RATE / 8..]))
    };
    heard(settings).map(|level| level / heard("")[0])
}

#[test]
fn its_keys_give_openals_gains() {
    for (settings, gain) in [
        ("z=-4", 0.25),
        ("z=-0.5", 1.0),
        ("z=-40 max_distance=10 reference=2 rolloff=0.5", 1.0 / 3.0),
        ("z=-0.5 model=inverse max_gain=4", 2.0),
        ("y=6 model=linear_clamped max_distance=11", 0.5),
        ("z=20 model=linear max_distance=11 min_gain=0.1", 0.1),
        ("z=-4 model=exponent rolloff=2", 1.0 / 16.0),
        ("z=-90 model=none", 1.0),
        ("z=-1 inner_cone=60 outer_cone=120 outer_gain=0.2", 0.2),
        ("z=-1 inner_cone=60 outer_cone=120 outer_gain=0.2 heading=135", 0.6),
        ("y=-1 inner_cone=60 outer_cone=120 tilt=80", 1.0),
    ] {
        let settings: String =
            settings.split(' ').map(|setting| format!(" a.space.{setting}")).collect();
        levels(&format!("a.space.mode=pan{settings}"))
            .into_iter()
            .for_each(|level| assert_near(db(level / gain), 0.0, 0.01));
    }
    assert_eq!(levels("a.space.z=-40 a.space.x=3"), [1.0; 2]);
}

#[test]
fn the_patch_or_the_game_says_where_the_listener_and_a_layer_are() {
    let [left, right] =
        levels("a.space.mode=pan a.space.z=-1 master.listener.z=1 master.listener.heading=90");
    assert!((left - 0.5 * 2_f64.sqrt()).abs() < 1e-3 && right < 1e-3, "{left} {right}");

    let mut game = Game::playing(&patch(SINE), offline(RATE), 1);
    game.tracks
        .set_listener(Listener { position: [5000.0, 0.0, 0.0], ..Listener::default() })
        .unwrap();
    game.tracks.place_layer(0, Source::at([5034.33, 0.0, 0.0])).unwrap();
    let Cue::Say(message) = on(0, 81).1 else { unreachable!() };
    game.rack.connect().send(Event { frame: 0, message });
    let heard = game.finish(RATE / 2);
    assert!(peak(&heard[0]) < 1e-6 && peak(&heard[1]) > 1e-3);
    assert_near(onset(&heard[1]).unwrap() as f64, 0.1 * RATE as f64, 5.0);
}

/// Automation of one key in a straight line, as a host with blocks of 512 frames gives it.
fn sweep(key: &str, from: f64, speed: f64, frames: usize) -> Vec<(usize, Cue)> {
    (0..frames)
        .step_by(512)
        .map(|frame| set(frame, key, &(from + speed * frame as f64 / RATE as f64).to_string()))
        .collect()
}

#[test]
fn a_layer_that_passes_by_has_dopplers_pitch_from_its_first_frame() {
    for (speed, percent) in [(30.0, 100.0), (8.0, 200.0), (30.0, 0.0)] {
        let mut cues = sweep("a.space.z", -2.0 * speed, speed, 4 * RATE);
        cues.push(on(RATE / 2, 81));
        cues.sort_by_key(|cue| cue.0);
        let heard = left(
            &format!("{SINE} a.space.mode=pan a.space.model=none a.space.doppler={percent}"),
            &cues,
            4 * RATE,
        );
        let (start, mach) = (onset(&heard).unwrap() + 500, speed * percent / 100.0 / 343.3);
        for (part, ratio) in [
            (&heard[start..][..RATE / 5], 1.0 / (1.0 - mach)),
            (&heard[3 * RATE..], 1.0 / (1.0 + mach)),
        ] {
            let spectrum = Spectrum::new(part, RATE as f64);
            assert_near(cents(spectrum.strongest_hz(), 880.0 * ratio), 0.0, 1.0);
            // The steps of the automation would lie 94 Hz to either side.
            let sidebands = spectrum.band(20.0, 880.0 * ratio - 50.0)
                + spectrum.band(880.0 * ratio + 50.0, 2e4);
            assert!(db(sidebands / spectrum.amplitude(880.0 * ratio)) < -60.0, "{speed} m/s");
        }
    }
}

#[test]
fn no_change_of_mode_or_place_clicks() {
    let steps = [
        ("mode", "pan"),
        ("x", "2"),
        ("mode", "binaural"),
        ("x", "-1"),
        ("doppler", "100"),
        ("mode", "off"),
        ("mode", "binaural"),
        ("doppler", "0"),
        ("model", "none"),
    ];
    let changes = (1..)
        .zip(steps)
        .map(|(step, (key, value))| set(step * 7001, &format!("a.space.{key}"), value));
    let cues: Vec<_> = [on(0, 45)].into_iter().chain(changes).collect();
    for side in play(SINE, &cues, 2 * RATE) {
        assert!(db(peak_above(&side[4000..], 3000.0, RATE as f64) / peak(&side)) < -60.0);
    }
}

#[test]
fn a_far_layer_is_heard_to_its_end_and_then_sleeps() {
    let settings = format!(
        "{SINE} a.space.mode=binaural a.space.model=none a.space.x=100 a.space.doppler=100"
    );
    let (cues, mut far) = ([on(0, 81), off(2000, 81)], rack(&patch(&settings), RATE));
    let [_, heard] = play_on(&mut far, &cues, RATE / 2);
    let near = play(&format!("{settings} a.space.doppler=0"), &cues, RATE / 2);
    assert_near(db(rms(&heard) / rms(&near[1])), 0.0, 0.01);
    assert!(
        far.is_idle()
            && heard.iter().rposition(|&sample| sample != 0.0).unwrap()
                < far.tail_frames() as usize
    );
}

#[test]
fn placed_layers_have_the_same_bits_at_any_block_size_and_level_and_after_a_reset() {
    let settings = "a.space.mode=binaural a.space.doppler=100 a.space.y=1 a.reverb=20 b.processor=pluck b.space.mode=pan b.space.z=2";
    let mut cues = [
        sweep("a.space.x", -5.0, 20.0, RATE / 2),
        sweep("master.listener.heading", 0.0, 300.0, RATE / 2),
    ]
    .concat();
    cues.extend([on(100, 60), off(9000, 60)]);
    cues.sort_by_key(|cue| cue.0);
    let render = |rack: &mut Rack, block: usize| {
        let mut out = [vec![0.0; RATE], vec![0.0; RATE]];
        without_allocating(|| drive(rack, &cues, block, &mut out));
        out.concat()
    };
    let mut first = rack(&patch(settings), RATE);
    let usual = render(&mut first, 256);
    first.reset();
    assert!(rms(&usual) > 1e-3 && first_difference(&usual, &render(&mut first, 256)).is_none());
    for (level, block) in SimdLevel::available().zip([1, 33, 4096, 100]) {
        assert_eq!(
            first_difference(&usual, &render(&mut rack_at(&patch(settings), RATE, level), block)),
            None
        );
    }
}

#[test]
fn in_surround_every_speaker_has_the_inserts_and_the_limiter_and_the_front_has_the_reverb() {
    let channels = |settings: &str| {
        let mut game = Game::playing(
            &patch(&format!("{SINE} {settings}")),
            offline(RATE).with_layout(Layout::Surround71),
            1,
        );
        let Cue::Say(message) = on(0, 45).1 else { unreachable!() };
        game.rack.connect().send(Event { frame: 0, message });
        game.finish(RATE / 2)
            .iter()
            .map(|channel| peak(&channel[RATE / 4..]))
            .map(|peak| if peak < 1e-5 { 0.0 } else { peak })
            .collect::<Vec<_>>()
    };
    let (plain, aside) = (channels(""), "a.space.mode=binaural a.space.x=1");
    assert!(plain[0] > 0.01 && plain[2..] == [0.0; 6]);
    assert_near(channels(aside)[7] / plain[0], 2_f64.sqrt(), 1e-3);
    let boosted = "eq.on=true eq.low=6";
    assert_near(
        channels(&format!("{aside} {boosted}"))[7] / channels(boosted)[0],
        2_f64.sqrt(),
        1e-3,
    );
    let loud = channels(&format!("{aside} a.level=24 master.level=24 a.reverb=10"));
    assert!((loud[7] - 0.988).abs() < 0.01 && loud[0] > 0.0 && loud[2..7] == [0.0; 5], "{loud:?}");
}
