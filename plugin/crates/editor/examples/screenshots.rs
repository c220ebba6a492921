//! Draws every view into a folder: at the least size, at the usual one and at a zoom of 200%.

#[path = "../tests/editor/fragile.rs"]
mod fragile;
#[path = "../tests/editor/relay.rs"]
mod relay;
#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../tests/editor/rig.rs"]
mod rig;

use std::path::PathBuf;
use std::sync::Arc;

use consort_editor::{Change, Host, MIN_SIZE, Preferences};
use consort_measure::fixtures::{Wav, sine};
use consort_measure::scripts;
use consort_rack::Patch;
use consort_rack::core::notes::Message;
use egui::{Key, Modifiers, PointerButton};

use crate::rig::{RATE, Rig, preset};

const BANK: &str = "/usr/share/sounds/sf2/TimGM6mb.sf2";

fn main() {
    let folder = PathBuf::from(std::env::args_os().nth(1).expect("name a folder for the pictures"));
    std::fs::create_dir_all(&folder).expect("the folder can be made");
    let usual = Preferences::default().size();
    for (suffix, size, scale) in
        [("least", MIN_SIZE, 1.0), ("usual", usual, 1.0), ("200", usual, 2.0)]
    {
        let open = |patch| {
            let home = Arc::new(tempfile::tempdir().expect("there is a temporary folder"));
            Rig::at_home(patch, home, |_| size)
        };
        let shoot = |rig: &mut Rig, name: &str| {
            rig.window.set_render_cursor(false);
            magnify(rig, scale);
            let picture = rig.window.render().expect("a Vulkan driver is installed");
            picture.save(folder.join(format!("{name}-{suffix}.png"))).expect("it can be written");
            magnify(rig, 1.0);
        };
        tour(&mut open(preset("Scatter Field")), shoot);
        let mut empty = Patch::new(consort_script::catalog());
        empty.name = "Bell".into();
        tour_sampler(&mut open(empty), shoot);
        tour_strings(&mut open(preset("Grand Piano")), "piano", shoot);
        tour_strings(&mut open(preset("Steel Guitar")), "pluck", shoot);
        tour_games(&mut open(preset("Power-up")), &mut open(preset("Wind")), shoot);
        tour_space(&mut open(preset("Grand Piano")), shoot);
        tour_input(&mut open(Patch::new(consort_script::catalog())), shoot);
        tour_link(&mut open(preset("Grand Piano")), shoot);
        tour_scripts(&mut open(Patch::new(consort_script::catalog())), shoot);
        let mut broken = open(fragile::patch());
        broken.play(&[Message::note_on(0, fragile::BREAKING_KEY, 1.0)], 256);
        shoot(&mut broken, "failed-layer");
    }
}

/// As the screen's own scale, since the editor keeps the zoom in step with its preferences.
fn magnify(rig: &mut Rig, scale: f32) {
    for viewport in rig.window.input_mut().viewports.values_mut() {
        viewport.native_pixels_per_point = Some(scale);
    }
    rig.window.run_steps(3);
}

fn tour(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    let away = |rig: &mut Rig| rig.window.hover_at(egui::pos2(2.0, 2.0));
    rig.play(&[48, 55, 62, 64, 71].map(|key| Message::note_on(0, key, 0.8)), 64);
    (0..27).for_each(|_| _ = rig.play(&[], RATE / 30));
    shoot(rig, "synth");
    for page in ["Matrix", "Layers", "Effects", "Master"] {
        rig.click(&format!("{page} page"));
        away(rig);
        shoot(rig, &page.to_lowercase());
    }
    rig.click("Effects page");
    ["Drive On", "EQ On", "Chorus On", "Compressor On"]
        .into_iter()
        .for_each(|name| rig.click(name));
    rig.drag("Bell", egui::vec2(-20.0, 25.0));
    rig.drag("High shelf", egui::vec2(0.0, -18.0));
    away(rig);
    shoot(rig, "effects-on");
    rig.click("Layer D");
    away(rig);
    shoot(rig, "empty");

    rig.click("Layer A");
    let (source, knob) = (rig.centre("LFO 3"), rig.centre("A Synth Resonance"));
    rig.pull(source, knob);
    shoot(rig, "routing");
    rig.press(knob, false);
    rig.click_with("A Synth Cutoff", PointerButton::Secondary);
    shoot(rig, "menu");
    rig.click("Type a value…");
    rig.type_over("loud");
    rig.key(Modifiers::NONE, Key::Enter);
    shoot(rig, "entry");
    rig.key(Modifiers::NONE, Key::Escape);

    rig.click("Presets");
    rig.click("Favourite");
    away(rig);
    shoot(rig, "browser");
    rig.click("Save as");
    shoot(rig, "save");
    rig.click("Save");
    std::fs::write(rig.path("presets/Broken.toml"), "a.level = loud").expect("it can be written");
    rig.click("Open a file…");
    shoot(rig, "files");
    rig.click("Broken.toml");
    rig.click("Close the browser");
    away(rig);
    shoot(rig, "failed-load");
}

fn tour_strings(rig: &mut Rig, name: &str, shoot: impl Fn(&mut Rig, &str)) {
    rig.play(&[Message::Control { channel: 0, number: 64, value: 58 }], 64);
    rig.play(&[36, 43, 64, 67, 74, 52].map(|key| Message::note_on(0, key, 0.8)), 64);
    (0..8).for_each(|_| _ = rig.play(&[], RATE / 30));
    shoot(rig, name);
    rig.click("Matrix page");
    shoot(rig, &format!("{name}-matrix"));
}

fn tour_games(sfx: &mut Rig, wind: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    sfx.play(&[Message::note_on(0, 60, 1.0)], RATE / 4);
    shoot(sfx, "sfx");
    sfx.click("Laser");
    sfx.play(&[], RATE / 10);
    shoot(sfx, "sfx-generated");
    // The rig's clock goes on by 20 ms a frame.
    (0..480).for_each(|_| _ = wind.play(&[], RATE / 50));
    shoot(wind, "wind");
    wind.drag("A Wind Intensity", egui::vec2(-600.0, 0.0));
    wind.play(&[], RATE);
    shoot(wind, "wind-asleep");
}

fn tour_space(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    rig.click("Space page");
    shoot(rig, "space-empty");
    let mut patch = preset("Grand Piano");
    let settings = "a.space.mode=binaural a.space.x=-2.4 a.space.z=-2.8 a.space.heading=125 a.space.inner_cone=60
        a.space.outer_cone=160 a.space.outer_gain=0.2 a.space.reference=1.5 a.space.max_distance=5
        b.processor=pluck b.space.mode=pan b.space.x=3 b.space.z=-1.2 c.processor=wind c.space.mode=binaural
        c.space.x=1 c.space.z=3.5 master.listener.heading=-15";
    for (key, value) in settings.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        patch.set(key, value).expect("it is a setting");
    }
    rig.host.replace(&patch, Change::Load);
    rig.play(&[], RATE / 10);
    rig.play(&[48, 55, 64].map(|key| Message::note_on(0, key, 0.9)), RATE / 10);
    shoot(rig, "space");
}

fn tour_input(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    rig.click("Layer B");
    rig.click("Add Input");
    shoot(rig, "input-silent");
    rig.drag("The gate's threshold", egui::vec2(0.0, -130.0));
    // The rig's clock has stood still since the drag.
    rig.window.input_mut().time = None;
    let (tone, mut out) = (sine(220.0, RATE as u32, RATE / 50), [[0.0; RATE / 50]; 2]);
    for frame in 0..290 {
        let level = if frame % 110 < 12 { 0.6 - 0.04 * (frame % 110) as f32 } else { 0.0003 };
        let (voice, [left, right]): (Vec<_>, _) =
            (tone.iter().map(|sample| sample * level).collect(), &mut out);
        rig.rack.process_with(Some([&voice; 2]), &mut [left, right], []);
        rig.window.step();
    }
    shoot(rig, "input");
}

fn tour_link(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    let mut meeting = relay::Meeting::new();
    rig.click("Layer B");
    rig.click("Add Link");
    shoot(rig, "link-idle");
    meeting.join(rig);
    meeting.play(rig, 1.5);
    shoot(rig, "link");
}

fn tour_scripts(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    let show = |rig: &mut Rig, name: &str| {
        rig.play(&[48, 55, 64].map(|key| Message::note_on(0, key, 0.9)), 64);
        (0..4).for_each(|_| _ = rig.play(&[], RATE / 30));
        shoot(rig, name);
    };
    let (path, save) = (rig.path("epiano.wasm"), |path: &PathBuf, bytes: Vec<u8>| {
        std::fs::write(path, bytes).expect("it can be written")
    });
    save(
        &path,
        std::fs::read(scripts::example("epiano").expect("the examples are built"))
            .expect("it can be read"),
    );
    rig.open(&path);
    show(rig, "script");
    save(&path, scripts::crowded()[..40].to_vec());
    std::thread::sleep(std::time::Duration::from_secs(1));
    show(rig, "script-broken-save");
    save(&path, scripts::crowded());
    std::thread::sleep(std::time::Duration::from_secs(1));
    show(rig, "script-crowded");
    save(&path, scripts::on_a_note("unreachable"));
    std::thread::sleep(std::time::Duration::from_secs(1));
    show(rig, "script-failed");
    rig.click("More for the script");
    rig.click("Clear");
    show(rig, "script-empty");
}

fn tour_sampler(rig: &mut Rig, shoot: impl Fn(&mut Rig, &str)) {
    let show = |rig: &mut Rig, path: PathBuf, name: &str| {
        rig.open(&path);
        rig.play(&[Message::note_on(0, 60, 0.8)], 64);
        (0..8).for_each(|_| _ = rig.play(&[], RATE / 30));
        shoot(rig, name);
        rig.rack.reset();
    };
    let write = |rig: &Rig, name: &str, bytes: &[u8]| {
        std::fs::write(rig.path(name), bytes).expect("it can be written");
        rig.path(name)
    };
    show(rig, BANK.into(), "sampler-soundfont");

    let decay = |(frame, sample)| sample * (0.3 + 1.6 / (1.0 + frame as f32 / 3000.0));
    let samples = sine(262.0, 44_100, 44_100).into_iter().enumerate().map(decay).collect();
    let wav = Wav { marks: Some([60, 25_000, 40_000]), ..Wav::mono(samples, 44_100) };
    show(rig, write(rig, "Bell.wav", &wav.bytes()), "sampler-audio");

    let mut sfz = "<control> label_cc7=Volume label_cc20=Brightness label_cc21=Room set_cc20=90
        label_cc22=Hammer noise <global> sw_lokey=24 sw_hikey=25 sw_last=24 sw_default=24\n"
        .to_owned();
    for (key, (low, high)) in (36..96).step_by(6).flat_map(|key| [(key, (1, 70)), (key, (71, 127))])
    {
        sfz += &format!(
            "<region> sample=Bell.wav lokey={key} hikey={} lovel={low} hivel={high}\n",
            key + 5
        );
    }
    show(rig, write(rig, "Bells.sfz", sfz.as_bytes()), "sampler-sfz");
    sfz += "<region> sample=soft/Bell pp.wav key=100 wobble=3";
    show(rig, write(rig, "Torn.sfz", sfz.as_bytes()), "sampler-problems");
    show(rig, write(rig, "Broken.sf2", b"RIFF"), "sampler-failed");
    show(rig, write(rig, "Dump.raw", &[0; 400]), "sampler-raw");
}
