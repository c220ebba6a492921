//! From opcodes to a region's envelopes, LFOs and variables, and the wires that lead from them.

use std::collections::BTreeSet;

use super::wiring::Board;
use crate::bank::{
    Envelope, Lfo, LfoWave, MAX_ENVELOPES, MAX_LFOS, Mover, Point, Quantity, Register, Scale,
    Shape, Source, Wire, register,
};

/// The level's decay and release times are those of a fall to e⁻⁹, as in sfizz.
pub const RANGE_DB: f32 = 78.173;
const DEFAULT_RELEASE_S: f32 = 0.001;
const MAX_WIRES: usize = 64;

pub fn add(board: &mut Board<'_>) {
    let settings = board.settings;
    board.wiring.level = standard_envelope(board, "ampeg");
    let mut movers = Vec::new();
    for (name, destination) in [("pitcheg", "pitch"), ("fileg", "cutoff1")] {
        if settings.mentions(&format!("{name}_depth")) {
            let envelope = standard_envelope(board, name);
            let mover = add_envelope(board, envelope);
            wire(board, mover, &format!("{name}_depth"), destination);
        }
    }
    for (name, destination) in [("amplfo", "volume"), ("pitchlfo", "pitch"), ("fillfo", "cutoff1")]
    {
        if settings.mentions(&format!("{name}_depth")) {
            let mover = add_lfo(board, name, LfoWave::Sine);
            wire(board, mover, &format!("{name}_depth"), destination);
        }
    }
    for name in settings.numbers_after("lfo").into_iter().map(|number| format!("lfo{number}")) {
        let wave = match settings.word(&format!("{name}_wave")) {
            "1" => LfoWave::Sine,
            "2" => LfoWave::Pulse(0.75),
            "3" => LfoWave::Pulse(0.5),
            "4" => LfoWave::Pulse(0.25),
            "5" => LfoWave::Pulse(0.125),
            "6" => LfoWave::Ramp,
            "7" => LfoWave::Saw,
            "12" | "-1" => LfoWave::Random,
            _ => LfoWave::Triangle,
        };
        movers.push((add_lfo(board, &name, wave), name));
    }
    for name in settings.numbers_after("eg").into_iter().map(|number| format!("eg{number}")) {
        let envelope = flexible_envelope(board, &name);
        if settings.or(&format!("{name}_ampeg"), 0.0) != 0.0 {
            board.wiring.level = envelope.clone();
        }
        movers.push((add_envelope(board, envelope), name));
    }

    // These come last, since one LFO may move another.
    for (mover, name) in movers {
        for (depth, destination) in destinations(board, &name) {
            wire(board, mover, &depth, &destination);
        }
    }
    for name in settings.numbers_after("var").into_iter().map(|number| format!("var{number}")) {
        let start = f32::from(settings.word(&format!("{name}_mod")) == "mult");
        let variable = Source::Register(board.own(&name, start));
        for (depth, destination) in destinations(board, &name) {
            if let Some(&target) = board.targets.get(&destination) {
                board.track(
                    &depth,
                    variable,
                    if target == register::AMPLITUDE { 0.01 } else { 1.0 },
                    target,
                );
            }
        }
    }
}

/// The opcodes that lead from a mover, each with the name of what it leads to.
fn destinations(board: &Board<'_>, mover: &str) -> BTreeSet<(String, String)> {
    let prefix = format!("{mover}_");
    let leads = board.settings.under(&prefix).filter_map(|opcode| {
        let written = &opcode.target[prefix.len()..];
        let destination = match (written.strip_prefix("freq_"), written.split_at_checked(3)) {
            (Some(lfo), _) => format!("{lfo}_freq"),
            (_, Some((band, part))) if band.starts_with("eq") => format!("{band}_{part}"),
            _ if written == "delay" => return None,
            _ => written.to_owned(),
        };
        Some((opcode.target.clone(), destination))
    });
    leads.collect()
}

fn wire(board: &mut Board<'_>, from: Option<Mover>, depth: &str, destination: &str) {
    let (Some(from), Some(&target)) = (from, board.targets.get(destination)) else { return };
    if board.wiring.wires.len() == MAX_WIRES {
        return board
            .remarks
            .push(format!("only {MAX_WIRES} routings of a region's LFOs and envelopes are used"));
    }
    let depth = board.own(depth, 0.0);
    board.wiring.wires.push(Wire { from, depth, target });
}

fn add_envelope(board: &mut Board<'_>, envelope: Envelope) -> Option<Mover> {
    if board.wiring.envelopes.len() == MAX_ENVELOPES {
        board.remarks.push(format!("only {MAX_ENVELOPES} envelopes of a region are used"));
        return None;
    }
    board.wiring.envelopes.push(envelope);
    Some(Mover::Envelope(board.wiring.envelopes.len() as u8 - 1))
}

fn add_lfo(board: &mut Board<'_>, name: &str, wave: LfoWave) -> Option<Mover> {
    if board.wiring.lfos.len() == MAX_LFOS {
        board.remarks.push(format!("only {MAX_LFOS} LFOs of a region are used"));
        return None;
    }
    let rate = plain(board.own(&format!("{name}_freq"), 0.0));
    let [delay, fade, phase] =
        ["delay", "fade", "phase"].map(|part| board.plain(&format!("{name}_{part}"), 0.0));
    let cycles = board.settings.or(&format!("{name}_count"), 0.0);
    board.wiring.lfos.push(Lfo { wave, rate, delay: plain(delay), fade, phase, cycles });
    Some(Mover::Lfo(board.wiring.lfos.len() as u8 - 1))
}

fn plain(register: Register) -> Quantity {
    Quantity(register, Scale::Plain)
}

fn standard_envelope(board: &mut Board<'_>, name: &str) -> Envelope {
    let (settings, is_level) = (board.settings, name == "ampeg");
    let mut part = |part: &str, default| board.plain(&format!("{name}_{part}"), default);
    let release_s = if is_level { DEFAULT_RELEASE_S } else { 0.0 };
    let times =
        [("delay", 0.0), ("attack", 0.0), ("hold", 0.0), ("decay", 0.0), ("release", release_s)];
    let times = times.map(|(stage, default)| plain(part(stage, default)));
    let levels = [("start", 0.0), ("sustain", if is_level { 100.0 } else { 0.0 })];
    let levels = levels.map(|(stage, default)| Quantity(part(stage, default), Scale::Percent));
    let shapes = ["attack", "decay", "release"].map(|stage| {
        match settings.number(&format!("{name}_{stage}_shape")) {
            Some(shape) => Shape::Curved(shape as f32),
            None if is_level && stage != "attack" => Shape::Fall(RANGE_DB),
            None => Shape::Curved(0.0),
        }
    });
    Envelope {
        is_dynamic: settings.or(&format!("{name}_dynamic"), 0.0) != 0.0,
        ..Envelope::standard(times, levels, shapes)
    }
}

fn flexible_envelope(board: &mut Board<'_>, name: &str) -> Envelope {
    let (settings, prefix) = (board.settings, format!("{name}_"));
    let is_of_a_point =
        |pattern: &str| matches!(pattern, "egN_timeN" | "egN_levelN" | "egN_shapeN");
    let last = settings
        .under(&prefix)
        .filter(|opcode| is_of_a_point(&opcode.pattern))
        .map(|opcode| opcode.numbers[1])
        .max();
    let point = |index| Point {
        time: plain(board.plain(&format!("{name}_time{index}"), 0.0)),
        level: plain(board.plain(&format!("{name}_level{index}"), 0.0)),
        shape: Shape::Curved(settings.or(&format!("{name}_shape{index}"), 0.0)),
    };
    let points: Vec<_> = (0..=last.unwrap_or(0)).map(point).collect();
    Envelope {
        sustain: (settings.or(&format!("{name}_sustain"), 0.0) as usize).min(points.len() - 1),
        points,
        is_standard: false,
        is_dynamic: settings.or(&format!("{name}_dynamic"), 0.0) != 0.0,
    }
}
