//! The plugins' editor on a screen, in clack and in vst3-host.

use std::collections::HashMap;
use std::fs;
use std::time::Duration;

use clack_host::events::event_types::{
    MidiEvent, ParamGestureBeginEvent, ParamGestureEndEvent, ParamValueEvent,
};
use consort_hosts::{ClapHost, bundled};
use consort_measure::{first_difference, peak};
use consort_rack::{DEFAULT_PRESET, Patch, Presets, demo_song};
use egui::{Pos2, vec2};
use vst3_host::{AudioBuffers, MidiChannel, Plugin, Vst3Host, WindowHandle};

use crate::screen::{self, Screen, place_of};
use crate::support::*;

const SIZE: [u32; 2] = [1200, 780];
const BLOCK: usize = 256;
const OPENINGS: usize = 50;
/// In the terms of [`footprint`]. baseview never frees a window's XKB keymap, and nice-plug never
/// frees a VST3 view's task queue and socket pair.
const LOST_BY_BASEVIEW: [usize; 3] = [0, 0, 100];
const LOST_BY_NICE_PLUG_TOO: [usize; 3] = [0, 2, 270];
/// These sort after all others, so that each is one step back from the next.
const EVERYTHING: [&str; 2] = ["Everything 1", "Everything 2"];

fn started_clap() -> ClapHost {
    let mut host = ClapHost::bundled().unwrap();
    host.start(RATE, BLOCK).unwrap();
    host
}

fn started_vst3() -> (Vst3Host, Plugin) {
    let mut host = Vst3Host::builder().sample_rate(RATE.into()).block_size(BLOCK).build().unwrap();
    let mut plugin = host.load_plugin(bundled("Consort.vst3")).unwrap();
    plugin.start_processing().unwrap();
    (host, plugin)
}

fn clap_block(host: &mut ClapHost) -> [f32; BLOCK] {
    let [mut left, mut right] = [[0.0; BLOCK]; 2];
    host.process([&mut left, &mut right]).unwrap();
    left
}

fn vst3_block(plugin: &mut Plugin) -> Vec<f32> {
    let mut buffers = AudioBuffers::new(0, 2, BLOCK, RATE.into());
    plugin.service_run_loop();
    plugin.process_audio(&mut buffers).unwrap();
    buffers.outputs.swap_remove(0)
}

fn saved_patch(state: &[u8]) -> Patch {
    let start = state.windows(2).position(|pair| pair == b"{\"").unwrap();
    let mut values =
        serde_json::Deserializer::from_slice(&state[start..]).into_iter::<serde_json::Value>();
    let text = values.next().unwrap().unwrap()["fields"]["patch"].as_str().unwrap().to_owned();
    Patch::parse(consort_script::catalog(), &text).unwrap().patch
}

/// Saves two presets that differ from the usual sound, and from each other, in all but a few of the
/// parameters that would silence them or have too few values. Returns all presets.
fn presets_with_everything() -> Presets {
    let (catalog, folder) = (consort_script::catalog(), Presets::user_folder().unwrap());
    fs::create_dir_all(&folder).unwrap();
    for (name, positions) in EVERYTHING.into_iter().zip([[0.61, 0.83], [0.43, 0.29]]) {
        let mut patch = Patch::new(catalog.clone());
        patch.category = "Zzz".into();
        for (index, param) in catalog.params().iter().enumerate() {
            let mut values =
                positions.into_iter().chain([1.0, 0.0]).map(|position| param.value_at(position));
            patch.set_value(index, values.find(|value| *value != param.default).unwrap().into());
        }
        let heard = "master.mute=false a.processor=synth a.mute=false a.channel=1 a.key_low=1 a.key_high=126 \
                     a.velocity_low=2 a.velocity_high=126";
        for (key, value) in heard.split_whitespace().filter_map(|pair| pair.split_once('=')) {
            patch.set(key, value).unwrap();
        }
        fs::write(folder.join(format!("{name}.toml")), patch.to_string()).unwrap();
    }
    Presets::factory(catalog).with_folder(&folder)
}

/// A host that has to go by what it is told: the values, and that each came within a gesture.
struct Mirror {
    values: HashMap<u32, f64>,
    open: Vec<u32>,
}

impl Mirror {
    fn listen(&mut self, host: &mut ClapHost) {
        for event in host.heard.iter() {
            if let Some(begin) = event.as_event::<ParamGestureBeginEvent>() {
                self.open.push(begin.param_id().unwrap().get());
            } else if let Some(end) = event.as_event::<ParamGestureEndEvent>() {
                assert_eq!(self.open.pop(), Some(end.param_id().unwrap().get()));
            } else if let Some(set) = event.as_event::<ParamValueEvent>() {
                assert_eq!(self.open, [set.param_id().unwrap().get()]);
                self.values.insert(self.open[0], set.value());
            }
        }
        host.heard.clear();
    }

    fn agrees(&self, host: &mut ClapHost, patch: &Patch, first: &Patch) -> bool {
        self.open.is_empty()
            && patch.catalog().params().iter().enumerate().all(|(index, param)| {
                let told =
                    self.values.get(&host.param_id(index).unwrap().get()).map(|&plain| match param
                        .is_continuous()
                    {
                        true => param.value_at(plain as f32),
                        false => param.bounds().0 + plain.round() as f32,
                    });
                told.unwrap_or(first.values()[index]) == patch.values()[index]
            })
    }
}

#[test]
fn every_preset_gives_the_same_samples_from_the_editor_from_saved_state_and_from_the_command_line()
{
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, presets, mut host, mut restored) =
        (Screen::connect(), presets_with_everything(), started_clap(), started_clap());
    let [next, previous] =
        ["Next preset", "Previous preset"].map(|name| place_of(&[name]).center());
    host.window().open(screen.frame()).unwrap();
    eventually(|| screen.shows_editor(SIZE).then_some(()));
    let (first, mut mirror) = (
        presets.load(DEFAULT_PRESET).unwrap().patch,
        Mirror { values: HashMap::new(), open: Vec::new() },
    );

    let step = |host: &mut ClapHost, button: Pos2, meanwhile: fn(&mut ClapHost)| {
        let before = saved_patch(&host.save().unwrap()).name;
        screen.click(button);
        eventually(|| {
            meanwhile(host);
            host.window().serve();
            Some(saved_patch(&host.save().unwrap()).name).filter(|name| *name != before)
        })
    };
    let mut check = |host: &mut ClapHost, name: &str, meanwhile: fn(&mut ClapHost)| {
        let (patch, state) = (presets.load(name).unwrap().patch, host.save().unwrap());
        assert_eq!(saved_patch(&state), patch);
        // The command line plays no demo phrase on a one-shot.
        let is_one_shot = patch.kind(0).is_some_and(|kind| kind.key == "sfx");
        let song = if is_one_shot { consort_rack::one_note(60, 127, 1.0) } else { demo_song() };
        let render = |host: &mut ClapHost| {
            host.reset();
            bounce(&song, BLOCK, Some(RATE.into())).collect(host).unwrap().concat()
        };
        let mut command = std::process::Command::new(bundled("consort"));
        command.args(["render", "--preset", name, "-o", "out.wav"]);
        command.args(["--note=60,127,1", "--duration=1"].into_iter().filter(|_| is_one_shot));
        assert_eq!(outcome(&mut command).status, 0);
        let channels = read_wav(&fs::read("out.wav").unwrap()).1;
        let expected: Vec<_> =
            channels.iter().flat_map(|channel| channel[..RATE as usize].to_vec()).collect();
        assert!(peak(&expected) > 0.0, "{name}");
        restored.load(&state).unwrap();
        assert_eq!(first_difference(&render(&mut restored), &expected), None, "{name}, restored");
        // Once while the host is still being told, and once after.
        assert_eq!(first_difference(&render(host), &expected), None, "{name}");
        eventually(|| {
            host.window().serve();
            meanwhile(host);
            mirror.listen(host);
            mirror.agrees(host, &patch, &first).then_some(())
        });
        assert_eq!(first_difference(&render(host), &expected), None, "{name}, later");
    };

    let running: fn(&mut ClapHost) = |host| _ = clap_block(host);
    let stopped: fn(&mut ClapHost) = |host| host.flush().unwrap();
    let frozen: fn(&mut ClapHost) = |_| {};
    let mut seen = Vec::new();
    for meanwhile in [running, stopped].into_iter().cycle().take(presets.names().count()) {
        seen.push(step(&mut host, next, meanwhile));
        let name = &seen[seen.len() - 1];
        check(&mut host, name, meanwhile);
        if name == EVERYTHING[1] {
            // Each of the two the other way too, and then past a host that takes nothing for a while.
            let other = if seen.len() % 2 == 0 { [stopped, running] } else { [running, stopped] };
            for (button, name, meanwhile) in
                [(previous, EVERYTHING[0], other[0]), (next, EVERYTHING[1], other[1])]
            {
                assert_eq!(step(&mut host, button, meanwhile), name);
                check(&mut host, name, meanwhile);
            }
            [previous, next, previous, next]
                .into_iter()
                .for_each(|button| _ = step(&mut host, button, frozen));
            check(&mut host, EVERYTHING[1], running);
        }
    }
    assert!(presets.names().all(|name| seen.iter().any(|seen| seen == name)));
    host.window().close().unwrap();
}

#[test]
fn a_vst3_host_is_told_of_a_preset_that_changes_everything_and_of_a_turned_knob() {
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, presets, (_host, mut plugin)) =
        (Screen::connect(), presets_with_everything(), started_vst3());
    plugin.open_editor(WindowHandle::from_x11(screen.frame())).unwrap();
    eventually(|| screen.shows_editor(SIZE).then_some(()));
    let ids: HashMap<_, _> =
        plugin.get_parameters().unwrap().into_iter().map(|p| (p.name, p.id)).collect();
    let mut told = HashMap::new();
    let mut wait_for = |plugin: &mut Plugin, patch: &Patch| {
        let first = presets.load(DEFAULT_PRESET).unwrap().patch;
        eventually(|| {
            vst3_block(plugin);
            told.extend(plugin.get_parameter_changes());
            let mut params =
                patch.catalog().params().iter().zip(patch.values()).zip(first.values());
            params
                .all(|((param, value), first)| {
                    told.get(&ids[&param.name]).map_or(*first, |&at| param.value_at(at as f32))
                        == *value
                })
                .then_some(())
        });
        assert_eq!(saved_patch(&plugin.save_state().unwrap()), *patch);
    };

    let (knob, mut patch) =
        (place_of(&["A Piano Width"]).center(), presets.load(DEFAULT_PRESET).unwrap().patch);
    screen.press(knob, true);
    std::thread::sleep(Duration::from_millis(500));
    screen.press(knob - vec2(0.0, 260.0), false);
    patch.set("a.piano.width", "200").unwrap();
    wait_for(&mut plugin, &patch);

    // From a sound that isn't in the list, a step back leads to its last.
    for clicks in [&["Menu"][..], &["Menu", "New patch"], &["Previous preset"]] {
        screen.click(place_of(clicks).center());
        std::thread::sleep(Duration::from_millis(500));
    }
    wait_for(&mut plugin, &presets.load(EVERYTHING[1]).unwrap().patch);
    plugin.close_editor().unwrap();
}

/// Threads, open files, and KiB of the heap in use.
fn footprint() -> [usize; 3] {
    let count = |folder| fs::read_dir(folder).unwrap().count();
    // SAFETY: it only reads the allocator's counts.
    let heap = unsafe { libc::mallinfo2() };
    [count("/proc/self/task"), count("/proc/self/fd"), (heap.uordblks + heap.hblkhd) >> 10]
}

/// Has `cycle` open, resize and close the editor again and again. It gets the size that the editor
/// should remember, and the one to give it. `lost` is what libraries are known to keep each time.
fn assert_no_leak(lost: [usize; 3], mut cycle: impl FnMut([u32; 2], [u32; 2])) {
    let (mut size, mut footprints) = (SIZE, Vec::new());
    for round in 0..OPENINGS as u32 {
        let next = [1100 + round % 7 * 40, 720 + round % 5 * 30];
        cycle(std::mem::replace(&mut size, next), next);
        footprints.push(footprint());
    }
    println!("threads, files and KiB: {footprints:?}");
    // The least of a stretch, since a helper thread may still be on its way out.
    let least = |stretch: &[[usize; 3]]| {
        [0, 1, 2].map(|at| stretch.iter().map(|figures| figures[at]).min().unwrap())
    };
    let (early, late) = (least(&footprints[10..20]), least(&footprints[40..]));
    assert!((0..3).all(|at| late[at] <= early[at] + 30 * lost[at]), "{early:?} to {late:?}");
}

#[test]
fn the_claps_editor_opens_resizes_and_closes_while_another_thread_plays() {
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, [mut host, mut undisturbed]) =
        (Screen::connect(), [(); 2].map(|()| ClapHost::bundled().unwrap()));
    for host in [&mut host, &mut undisturbed] {
        // Unlike the piano's, the synth's notes last.
        host.load(&consort_hosts::state_of("a.processor = 'synth'")).unwrap();
        host.start(RATE, BLOCK).unwrap();
        [48, 55, 64]
            .into_iter()
            .for_each(|key| host.events.push(&MidiEvent::new(0, 0, [0x90, key, 100])));
        clap_block(host);
    }
    let frame = screen.frame();
    let played = host.play_during(BLOCK, Duration::from_millis(5), |mut window| {
        assert_no_leak(LOST_BY_BASEVIEW, |remembered, size| {
            assert_eq!(window.open(frame).unwrap(), remembered);
            eventually(|| screen.shows_editor(remembered).then(|| window.serve()));
            window.resize(size).unwrap();
            eventually(|| screen.shows_editor(size).then(|| window.serve()));
            window.close().unwrap();
        });
    });
    let expected: Vec<_> =
        (0..played.len() / BLOCK).flat_map(|_| clap_block(&mut undisturbed)).collect();
    assert!(peak(&played[played.len() - RATE as usize..]) > 0.01);
    assert_eq!(first_difference(&played, &expected), None);
}

#[test]
fn the_vst3s_editor_opens_resizes_and_closes_between_blocks() {
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, [(_one, mut plugin), (_other, mut undisturbed)]) =
        (Screen::connect(), [(); 2].map(|()| started_vst3()));
    let frame = screen.frame();
    assert_no_leak(LOST_BY_NICE_PLUG_TOO, |remembered, size| {
        for plugin in [&mut plugin, &mut undisturbed] {
            plugin.note_on(MidiChannel::Ch1, 55, 100).unwrap();
        }
        let mut loudest = 0.0;
        let mut play_until_it_shows = |plugin: &mut Plugin, size| {
            eventually(|| {
                let played = vst3_block(plugin);
                assert_eq!(first_difference(&played, &vst3_block(&mut undisturbed)), None);
                loudest = peak(&played).max(loudest);
                screen.shows_editor(size).then_some(())
            });
        };
        plugin.open_editor(WindowHandle::from_x11(frame)).unwrap();
        play_until_it_shows(&mut plugin, remembered);
        plugin.resize_editor(size[0] as i32, size[1] as i32).unwrap();
        play_until_it_shows(&mut plugin, size);
        plugin.close_editor().unwrap();
        assert!(loudest > 0.01);
    });
}

#[test]
fn zoom_and_the_corner_ask_the_host_for_room_and_the_next_instance_opens_so() {
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, mut host) = (Screen::connect(), started_clap());
    let (frame, mut window) = (screen.frame(), host.window());
    window.open(frame).unwrap();
    eventually(|| screen.shows_editor(SIZE).then_some(()));
    for clicks in [&["Menu"][..], &["Menu", "Zoom 125%"]] {
        screen.click(place_of(clicks).center());
        std::thread::sleep(Duration::from_millis(500));
    }
    eventually(|| window.serve().filter(|size| *size == [1500, 975]));
    eventually(|| screen.shows_editor([1500, 975]).then_some(()));
    // A busy editor may get the press and the release in one frame, which is no drag.
    eventually(|| {
        screen.press(egui::pos2(1495.0, 970.0), true);
        std::thread::sleep(Duration::from_millis(500));
        screen.press(egui::pos2(900.0, 700.0), false);
        std::thread::sleep(Duration::from_millis(500));
        window.serve().filter(|size| *size == [1325, 875])
    });
    eventually(|| screen.shows_editor([1325, 875]).then_some(()));
    window.close().unwrap();
    drop(host);

    let mut next = started_clap();
    assert_eq!(next.window().open(frame).unwrap(), [1325, 875]);
    eventually(|| screen.shows_editor([1325, 875]).then_some(()));
    // Some hosts remove a plugin without closing its editor first.
    drop(next);
}

#[test]
fn an_editor_whose_frame_is_hidden_lets_go_and_comes_back_with_it() {
    if !in_own_process(screen::provide) {
        return;
    }
    let (screen, (_host, mut plugin)) = (Screen::connect(), started_vst3());
    let frame = screen.frame();
    plugin.open_editor(WindowHandle::from_x11(frame)).unwrap();
    eventually(|| screen.shows_editor(SIZE).then_some(()));
    screen.press(place_of(&["Keyboard"]).center(), true);
    eventually(|| (peak(&vst3_block(&mut plugin)) > 0.01).then_some(()));

    screen.set_shown(frame, false);
    eventually(|| {
        (peak(&(0..50).flat_map(|_| vst3_block(&mut plugin)).collect::<Vec<_>>()) == 0.0)
            .then_some(())
    });
    screen.set_shown(frame, true);
    eventually(|| screen.shows_editor(SIZE).then_some(()));
    plugin.close_editor().unwrap();
}
