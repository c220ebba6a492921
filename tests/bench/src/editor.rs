//! What the editor costs its own thread for a frame, and what it costs the audio thread.

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context as _, Result};
use consort_editor::{Editor, Folders, OwnRack, theme};
use consort_rack::core::notes::Message;
use consort_rack::core::{Inline, Pace};
use consort_rack::{Options, Patch, Rack};
use cpu_time::ThreadTime;
use egui::accesskit::{Action, ActionRequest, TreeId};
use egui::{Context, Event, FullOutput, Pos2, RawInput, Rect, Vec2, vec2};

use crate::timing::{BLOCK, Contender, RATE, Render, preset, race, with, with_all_effects};

const FRAMES: usize = 600;

fn playing(patch: &Patch) -> Rack {
    let mut rack = Rack::new(patch, Options::new(RATE as f32, Pace::Offline), Inline::default());
    let notes = (48..80).step_by(2).map(|key| (0, Message::note_on(0, key, 0.8)));
    rack.process([&mut [0.0; BLOCK], &mut [0.0; BLOCK]], notes);
    rack
}

pub fn run() -> Result<()> {
    frames()?;
    println!();
    audio_thread()
}

struct Window {
    ctx: Context,
    editor: Editor,
    size: Vec2,
    /// Pixels a point.
    scale: f32,
}

impl Window {
    /// All that is done before the graphics card has its triangles.
    fn frame(&mut self, events: Vec<Event>) -> FullOutput {
        let mut input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, self.size)),
            events,
            ..Default::default()
        };
        input.viewports.entry(input.viewport_id).or_default().native_pixels_per_point =
            Some(self.scale);
        let mut output = self.ctx.run_ui(input, |ui| self.editor.show(ui));
        black_box(self.ctx.tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point));
        output.textures_delta.clear();
        output
    }

    fn click(&mut self, name: &str) -> Result<()> {
        self.ctx.enable_accesskit();
        let tree = self.frame(Vec::new()).platform_output.accesskit_update.context("no tree")?;
        let (target_node, _) = *tree
            .nodes
            .iter()
            .find(|(_, node)| node.label() == Some(name))
            .context("no such control")?;
        let click = ActionRequest {
            action: Action::Click,
            target_tree: TreeId::ROOT,
            target_node,
            data: None,
        };
        self.frame(vec![Event::AccessKitActionRequest(click)]);
        self.ctx.disable_accesskit();
        while self.editor.is_busy() {
            self.frame(Vec::new());
        }
        Ok(())
    }
}

fn frames() -> Result<()> {
    // Two tables, a comb and all 16 routings are the most that there is to draw.
    let routes = (1..=16).map(|n| {
        let target =
            ["osc1.position", "osc2.position", "cutoff", "resonance", "noise", "pan"][n % 6];
        format!(
            "a.synth.mod{n}.source=lfo{} a.synth.mod{n}.target={target} a.synth.mod{n}.amount=20 ",
            n % 4 + 1
        )
    });
    let busiest = routes.collect::<String>()
        + "a.synth.osc1.wave=table a.synth.osc2.wave=table a.synth.filter=comb";
    let patch = with_all_effects(with(preset("Supersaw 14")?, &busiest)?)?;

    println!("| View | Window | ms a frame | 99th percentile |\n|---|---|---|---|");
    for (size, scale) in [(vec2(1200.0, 780.0), 1.0), (vec2(1920.0, 1080.0), 2.0)] {
        let (host, home) = (OwnRack::new(patch.clone()), tempfile::tempdir()?);
        let mut rack = host.build(playing);
        let mut window = Window {
            ctx: Context::default(),
            editor: Editor::new(host, &Folders::under(home.path())),
            size,
            scale,
        };
        theme::install(&window.ctx);
        for view in
            ["Synth page", "Matrix page", "Layers page", "Effects page", "Master page", "Presets"]
        {
            window.click(view)?;
            let [left, right] = &mut [[0.0; RATE as usize / 30]; 2];
            let time_one = |_| {
                rack.process([left, right], []);
                let started = ThreadTime::now();
                window.frame(Vec::new());
                started.elapsed()
            };
            let mut times: Vec<Duration> = (0..FRAMES).map(time_one).collect();
            times.sort();
            let mean = times.iter().sum::<Duration>() / FRAMES as u32;
            let [mean, p99] = [mean, times[FRAMES * 99 / 100]].map(|time| 1e3 * time.as_secs_f64());
            println!("| {view} | {} × {} | {mean:.2} | {p99:.2} |", scale * size.x, scale * size.y);
        }
    }
    Ok(())
}

fn audio_thread() -> Result<()> {
    let patch = preset("Supersaw 14")?;
    let contender = |(name, watching): (&str, Option<bool>)| {
        let mut rack = playing(&patch);
        let mut remote = watching.map(|watching| {
            let remote = rack.remote();
            remote.set_watching(watching);
            remote
        });
        let render: Render = Box::new(move |[left, right]| {
            rack.process([left, right], []);
            remote
                .iter_mut()
                .filter(|_| watching == Some(true))
                .for_each(|remote| remote.output().for_each(drop));
        });
        Contender { name: name.into(), render }
    };
    let mut contenders =
        [("No editor", None), ("A closed editor", Some(false)), ("An open editor", Some(true))]
            .map(contender);
    let costs = race(&mut contenders, 20_000);
    println!("| Supersaw with | ns a block | Against none |\n|---|---|---|");
    for (Contender { name, .. }, cost) in contenders.iter().zip(&costs) {
        println!(
            "| {name} | {:.0} | {:+.1}% |",
            cost.mean,
            100.0 * (cost.mean / costs[0].mean - 1.0)
        );
    }
    Ok(())
}
