//! Playing, changing and watching a rack from another thread.

use consort_measure::{first_difference, peak};
use consort_rack::core::Status;
use consort_rack::core::notes::{Event, Message};
use consort_rack::{Meters, Rack};

use crate::support::*;

#[test]
fn stamped_events_land_on_their_frames_in_whatever_order_they_were_sent() {
    let cues = [on(100, 60), on(777, 64), off(3001, 60)];
    let mut rack = rack(&patch(""), RATE);
    let mut remote = rack.remote();
    for (frame, cue) in [cues[2], cues[0]] {
        let Cue::Say(message) = cue else { unreachable!() };
        remote.send(Event { frame: frame as u64, message });
    }
    let [found, _] = play_on(&mut rack, &cues[1..2], 6000);
    assert_eq!(first_difference(&found, &left("", &cues, 6000)), None);
    assert_eq!(remote.frame(), 6032);
}

#[test]
fn a_loaded_patch_sounds_as_it_does_from_the_start() {
    let settings = "a.level=-9 a.synth.cutoff=500 a.synth.osc1.unison=4 c.processor=synth c.pan=1";
    let mut rack = rack(&patch(""), RATE);
    rack.loader().load(&patch(settings));
    let found = play_on(&mut rack, &[on(0, 60)], 3000).concat();
    assert_eq!(first_difference(&found, &play(settings, &[on(0, 60)], 3000).concat()), None);
}

#[test]
fn meters_follow_the_sound_and_are_zero_in_sleep() {
    let mut rack = rack(&patch("a.pan=-1 master.level=-6"), RATE);
    let mut remote = rack.remote();
    let [left, _] = play_on(&mut rack, &[on(0, 81), on(0, 88)], 2000);
    let Meters { layers: [a, b, ..], peaks, .. } = remote.meters();
    assert_eq!(
        (a.status, a.instrument.voices, a.peaks[1], b.status),
        (Status::Sounding, 2, 0.0, Status::Stopped)
    );
    assert_near(f64::from(peaks[0]) / peak(&left), 1.0, 0.1);
    assert_near(f64::from(a.peaks[0] / peaks[0]), 2.0, 0.01);

    play_on(&mut rack, &[off(0, 81), off(0, 88)], RATE);
    let Meters { layers: [a, ..], peaks, .. } = remote.meters();
    assert_eq!(
        (a.status, a.instrument.voices, a.peaks, peaks),
        (Status::Asleep, 0, [0.0; 2], [0.0; 2])
    );
}

#[test]
fn a_flood_is_counted_and_leaves_nothing_stuck() {
    let mut rack = rack(&patch(""), RATE);
    let mut remote = rack.remote();
    let keys = || (0..5000).map(|n| (n as u8 % 16, (n / 16 % 128) as u8));
    let pedal = |value| midi(0, [0xB0, 64, value]);
    let cues: Vec<_> = [pedal(127)]
        .into_iter()
        .chain(keys().map(|(channel, key)| (0, Cue::Say(Message::note_on(channel, key, 0.5)))))
        .chain(keys().map(|(channel, key)| (0, Cue::Say(Message::note_off(channel, key)))))
        .chain([pedal(0)])
        .collect();
    assert_eq!(peak(&play_on(&mut rack, &cues, RATE)[0][RATE / 2..]), 0.0);
    assert!((3900..4000).contains(&remote.meters().dropped_notes));
}

#[test]
fn watching_changes_no_bit() {
    let cues = [on(0, 60), on(500, 64), off(3000, 60)];
    let settings =
        "a.reverb=30 a.synth.mod1.source=lfo1 a.synth.mod1.target=pan a.synth.mod1.amount=50";
    let mut watched = rack(&patch(settings), RATE);
    let mut remote = watched.remote();
    let [found, _] = play_on(&mut watched, &cues, 4096);
    assert_eq!(first_difference(&found, &left(settings, &cues, 4096)), None);
    let shown: Vec<_> = remote.output().flat_map(|[left, _]| *left).collect();
    assert_eq!(first_difference(&shown[..4096], &found), None);
}

#[test]
fn a_hush_makes_no_click_and_the_next_note_is_as_the_first() {
    let settings = "a.synth.osc1.wave=sine a.reverb=50 a.delay=50";
    let mut rack = rack(&patch(settings), RATE);
    let [mut samples, _] = play_on(&mut rack, &[on(0, 45), midi(9, [0xB0, 7, 90])], RATE - 32);
    rack.hush();
    let mut ending = [0; 2].map(|_| vec![0.0; RATE / 10]);
    drive(&mut rack, &[], 64, &mut ending);
    samples.extend(&ending[0]);
    let splash = consort_measure::peak_above(&samples[RATE / 2..], 3000.0, RATE as f64);
    assert!(splash < 1e-3 * peak(&samples), "{splash}");
    assert_eq!(peak(&ending[0][(Rack::HUSH_S * RATE as f32) as usize + 128..]), 0.0);

    let [again, _] = play_on(&mut rack, &[on(0, 45)], 1000);
    assert_near(peak(&again), peak(&left(settings, &[on(0, 45)], 1000)), 1e-3);
}
