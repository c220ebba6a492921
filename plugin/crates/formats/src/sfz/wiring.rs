//! From opcodes to a region's registers, and the modulators that move them.

use std::collections::{BTreeMap, HashMap};

use consort_core::notes::cc;

use super::opcode::{BY_CHANCE, BY_VELOCITY, Role};
use super::settings::Settings;
use super::{Draft, movers};
use crate::bank::{
    Bank, Error, Filter, FilterKind, Input, MAX_SMOOTHED, Modulator, Place, Register, Sharing,
    Source, Wiring, register,
};

/// The places of the built-in curves that General MIDI's controllers use.
const BIPOLAR: u16 = 1;
const SQUARE: u16 = 4;

/// What a controller's number stands for. Those from 128 on are the player's other doings.
pub fn controller(number: u16) -> Source {
    match number {
        128 => Source::Bend,
        129 => Source::ChannelPressure,
        130 => Source::KeyPressure,
        131 | BY_VELOCITY => Source::Velocity,
        133 => Source::Key,
        134 => Source::Gate,
        135 => Source::Random,
        136 => Source::BipolarRandom,
        137 => Source::Alternate,
        140 => Source::KeyStep,
        141 => Source::KeyDistance,
        BY_CHANCE => Source::OwnRandom,
        _ => Source::Controller(number),
    }
}

/// Straight lines through some points, from 0 at the first step to 1 at the last unless they say otherwise.
fn through(points: &BTreeMap<usize, f32>) -> impl Fn(usize) -> f32 {
    |step| {
        let (&before, &from) = points.range(..=step).next_back().unwrap_or((&0, &0.0));
        let (&after, &to) = points.range(step..).next().unwrap_or((&127, &1.0));
        if after == step {
            to
        } else {
            from + (to - from) * (step - before) as f32 / (after - before) as f32
        }
    }
}

/// What all regions of a file have in common.
pub struct Context {
    /// From the file's numbers for curves to their places in the bank.
    curves: HashMap<u16, u16>,
    /// Volume, pan and expression, unless the file has uses of its own for their controllers.
    defaults: Vec<Modulator>,
}

impl Context {
    pub fn new(
        written: &[(u16, BTreeMap<usize, f32>)],
        drafts: &[Draft],
        sharing: &mut Sharing,
        bank: &mut Bank,
    ) -> Result<Self, Error> {
        // The middle step is exactly 0, so that a centred controller pans nothing.
        let centred = |x: f32| (127.0 * x - 64.0) / if x > 0.5 { 63.0 } else { 64.0 };
        let built_in: [&dyn Fn(f32) -> f32; 7] =
            [&|x| x, &centred, &|x| 1.0 - x, &|x| -centred(x), &|x| x * x, &f32::sqrt, &|x| {
                (1.0 - x).sqrt()
            }];
        let mut curves = HashMap::new();
        for (number, curve) in (0..).zip(built_in) {
            curves.insert(number, sharing.curve(bank, |step| curve(step as f32 / 127.0))?);
        }
        let input =
            |number: u8, curve| Input(Source::Controller(number.into()), Some(curves[&curve]));
        let level = |number| Modulator {
            multiplies: true,
            ..Modulator::new(input(number, SQUARE), 1.0, register::AMPLITUDE)
        };
        let pan = Modulator::new(input(cc::PAN, BIPOLAR), 100.0, register::PAN);
        let mut defaults = vec![level(cc::VOLUME), level(cc::EXPRESSION), pan];
        defaults.retain(|modulator| !matches!(modulator.input.0, Source::Controller(number) if drafts.iter().any(|draft| draft.uses(number))));
        // The straight line is left out, so that it passes sources that go below zero.
        curves.remove(&0);
        for (number, points) in written {
            curves.insert(*number, sharing.curve(bank, through(points))?);
        }
        Ok(Self { curves, defaults })
    }

    pub fn wire(
        &mut self,
        settings: &Settings<'_>,
        sharing: &mut Sharing,
        bank: &mut Bank,
        place: &Place,
    ) -> Result<(Box<[f32]>, Wiring), Error> {
        let mut board = Board {
            settings,
            registers: register::DEFAULTS.to_vec(),
            targets: BTreeMap::new(),
            wiring: Wiring { modulators: self.defaults.clone(), ..Wiring::default() },
            late: Vec::new(),
            remarks: Vec::new(),
        };
        board.add_common();
        board.add_filters();
        movers::add(&mut board);
        board.add_controllers(&self.curves);
        board.add_bend();
        board.add_fades(sharing, bank)?;
        board.wiring.modulators.append(&mut board.late);
        board.remarks.into_iter().for_each(|remark| bank.problems.remark(place, remark));
        match board.registers.len() {
            ..=256 => Ok((board.registers.into(), board.wiring)),
            _ => Err(Error::PastLimit(
                place.clone(),
                "256 modulated numbers in one region".to_owned(),
            )),
        }
    }
}

/// A region's wiring as it is being made.
pub struct Board<'a> {
    pub settings: &'a Settings<'a>,
    registers: Vec<f32>,
    /// The register that controllers move for each name.
    pub targets: BTreeMap<String, Register>,
    pub wiring: Wiring,
    /// The modulators that read registers, and so come last.
    pub late: Vec<Modulator>,
    pub remarks: Vec<String>,
}

impl Board<'_> {
    pub fn constant(&mut self, value: f32) -> Register {
        self.registers.push(value);
        (self.registers.len() - 1) as Register
    }

    /// The register for an opcode.
    pub fn own(&mut self, name: &str, default: f32) -> Register {
        let register = self.constant(self.settings.or(name, default));
        self.targets.insert(name.to_owned(), register);
        register
    }

    /// The same for one that nothing is wired to, which needs none unless the file mentions it.
    pub fn plain(&mut self, name: &str, default: f32) -> Register {
        if default == 0.0 && !self.settings.mentions(name) {
            register::ZERO
        } else {
            self.own(name, default)
        }
    }

    /// Has a source move a register by as much as an opcode says.
    pub fn track(&mut self, name: &str, source: Source, amount: f32, target: Register) {
        if self.settings.mentions(name) {
            let depth = self.own(name, 0.0);
            self.late.push(Modulator::scaled(source, depth, amount, target));
        }
    }

    /// `name` is that of the key and velocity tracking opcodes, as in `amp_keytrack`.
    fn track_key(&mut self, name: &str, target: Register) {
        let centre = self.settings.key(&format!("{name}_keycenter")).unwrap_or(60);
        self.track(&format!("{name}_keytrack"), Source::KeysFrom(centre), 1.0, target);
    }

    fn add_common(&mut self) {
        let settings = self.settings;
        let by_header = |name: &str, default| {
            ["global", "master", "group"]
                .map(|level| settings.or(&format!("{level}_{name}"), default))
        };
        let sum = |name| by_header(name, 0.0).iter().sum::<f32>();
        let sign = if settings.word("phase") == "invert" { -1.0 } else { 1.0 };
        let amplitude = by_header("amplitude", 100.0)
            .iter()
            .fold(sign * settings.or("amplitude", 100.0), |a, b| a * (b / 100.0));
        let plain = |name, register, default| (name, register, settings.or(name, default));
        for (name, register, value) in [
            (
                "pitch",
                register::PITCH,
                settings.or("pitch", 0.0) + 100.0 * settings.or("transpose", 0.0) + sum("tune"),
            ),
            ("volume", register::VOLUME, settings.or("volume", 0.0) + sum("volume")),
            ("amplitude", register::AMPLITUDE, amplitude / 100.0),
            plain("pitch_keytrack", register::KEY_TRACK, 100.0),
            plain("amp_veltrack", register::VELOCITY_TRACK, 100.0),
            plain("pan", register::PAN, 0.0),
            plain("width", register::WIDTH, 100.0),
            plain("position", register::POSITION, 0.0),
            plain("effect1", register::REVERB, 0.0),
            plain("effect2", register::CHORUS, 0.0),
            plain("delay", register::DELAY, 0.0),
            ("offset", register::OFFSET, 0.0),
            ("end", register::END, 0.0),
            ("loop_start", register::LOOP_START, 0.0),
            ("loop_end", register::LOOP_END, 0.0),
        ] {
            self.registers[usize::from(register)] = value;
            self.targets.insert(name.to_owned(), register);
        }
        self.track_key("amp", register::VOLUME);
        self.track_key("pan", register::PAN);
        self.track("pitch_veltrack", Source::Velocity, 1.0, register::PITCH);
        self.track("pan_veltrack", Source::Velocity, 1.0, register::PAN);
        self.track("rt_decay", Source::HeldSeconds, -1.0, register::VOLUME);
    }

    fn add_filters(&mut self) {
        let settings = self.settings;
        for number in 1..=2 {
            let Some(hz) = settings.number(&format!("cutoff{number}")) else { continue };
            let (kind, sections) = match settings.word(&format!("fil{number}_type")) {
                "lpf_1p" => (FilterKind::OnePoleLowpass, 1),
                "hpf_1p" => (FilterKind::OnePoleHighpass, 1),
                "bpf_1p" => (FilterKind::OnePoleBandpass, 1),
                "brf_1p" => (FilterKind::OnePoleNotch, 1),
                "apf_1p" => (FilterKind::OnePoleAllpass, 1),
                "lpf_4p" => (FilterKind::Lowpass, 2),
                "lpf_6p" => (FilterKind::Lowpass, 3),
                "hpf_2p" | "hpf_2p_sv" => (FilterKind::Highpass, 1),
                "hpf_4p" => (FilterKind::Highpass, 2),
                "hpf_6p" => (FilterKind::Highpass, 3),
                "bpf_2p" | "bpf_2p_sv" => (FilterKind::Bandpass, 1),
                "brf_2p" | "brf_2p_sv" => (FilterKind::Notch, 1),
                "lsh" => (FilterKind::LowShelf, 1),
                "hsh" => (FilterKind::HighShelf, 1),
                "peq" | "pkf_2p" => (FilterKind::Peak, 1),
                _ => (FilterKind::Lowpass, 1),
            };
            let (hz, cents) = (self.constant(hz as f32), self.constant(0.0));
            self.targets.insert(format!("cutoff{number}"), cents);
            let (resonance, gain) = (
                self.own(&format!("resonance{number}"), 0.0),
                self.plain(&format!("fil{number}_gain"), 0.0),
            );
            self.track_key(&format!("fil{number}"), cents);
            self.track(&format!("fil{number}_veltrack"), Source::Velocity, 1.0, cents);
            self.wiring
                .filters
                .extend(std::iter::repeat_n(Filter { kind, hz, cents, resonance, gain }, sections));
        }
        for (number, hz) in [(1, 50.0), (2, 500.0), (3, 5000.0)] {
            let is_wired = |end: &str| {
                settings.all().any(|opcode| {
                    opcode.pattern.ends_with("eqNgain") && opcode.target.ends_with(end)
                })
            };
            if settings.mentions(&format!("eq{number}_gain")) || is_wired(&format!("{number}gain"))
            {
                let kind = match settings.word(&format!("eq{number}_type")) {
                    "lshelf" => FilterKind::LowShelf,
                    "hshelf" => FilterKind::HighShelf,
                    _ => FilterKind::Band,
                };
                let [hz, width, gain] = [("freq", hz), ("bw", 1.0), ("gain", 0.0)]
                    .map(|(part, default)| self.own(&format!("eq{number}_{part}"), default));
                let resonance = if kind == FilterKind::Band { width } else { register::ZERO };
                self.wiring.filters.push(Filter {
                    kind,
                    hz,
                    cents: register::ZERO,
                    resonance,
                    gain,
                });
            }
        }
    }

    fn add_controllers(&mut self, curves: &HashMap<u16, u16>) {
        for opcode in self.settings.all() {
            let (Role::On(number), Some(&target)) = (opcode.role, self.targets.get(&opcode.target))
            else {
                continue;
            };
            let part = |role| self.settings.part(&opcode.target, role).unwrap_or(0.0) as f32;
            let curve = part(Role::Curve(number)) as u16;
            if curve != 0 && !curves.contains_key(&curve) {
                self.remarks
                    .push(format!("curve {curve} isn't defined, so a straight line is used"));
            }
            let scale = if target == register::AMPLITUDE { 0.01 } else { 1.0 };
            let is_product = opcode.pattern == "varN"
                && self.settings.word(&format!("{}_mod", opcode.target)) == "mult";
            let modulator = Modulator::new(
                Input(controller(number), curves.get(&curve).copied()),
                opcode.number() as f32 * scale,
                target,
            );
            let multiplies = is_product || target == register::AMPLITUDE;
            self.add_smoothed(
                Modulator { multiplies, step: part(Role::Step(number)) * scale, ..modulator },
                part(Role::Smooth(number)),
            );
        }
    }

    fn add_smoothed(&mut self, modulator: Modulator, smoothing_ms: f32) {
        let smoothed =
            self.wiring.modulators.iter().filter(|modulator| modulator.smoothing_s > 0.0);
        let has_room = smoothing_ms <= 0.0 || smoothed.count() < MAX_SMOOTHED;
        if !has_room {
            self.remarks.push(format!("only {MAX_SMOOTHED} controllers of a region are smoothed"));
        }
        let smoothing_s = if has_room { smoothing_ms.max(0.0) / 1000.0 } else { 0.0 };
        self.wiring.modulators.push(Modulator { smoothing_s, ..modulator });
    }

    /// A region that says nothing of the wheel follows the range that MIDI sets.
    fn add_bend(&mut self) {
        let settings = self.settings;
        self.wiring.bends_itself = settings.under("bend_").next().is_some();
        for (side, source, default) in
            [("up", Source::BendUp, 200.0), ("down", Source::BendDown, -200.0)]
        {
            if self.wiring.bends_itself {
                let modulator = Modulator::new(
                    Input(source, None),
                    settings.or(&format!("bend_{side}"), default),
                    register::PITCH,
                );
                let step = settings.or(&format!("bend_step{side}"), settings.or("bend_step", 0.0));
                self.add_smoothed(Modulator { step, ..modulator }, settings.or("bend_smooth", 0.0));
            }
        }
    }

    /// The velocity's curve and the crossfades, each as a table of gains.
    fn add_fades(&mut self, sharing: &mut Sharing, bank: &mut Bank) -> Result<(), Error> {
        let settings = self.settings;
        let mut scale = |source, curve, target| {
            self.wiring.modulators.push(Modulator {
                multiplies: true,
                ..Modulator::new(Input(source, Some(curve)), 1.0, target)
            });
        };
        let points = settings
            .under("amp_velcurve_")
            .map(|opcode| (opcode.numbers[0].into(), opcode.number() as f32));
        let curve = match points.collect::<BTreeMap<_, _>>() {
            points if points.is_empty() => SQUARE,
            points => sharing.curve(bank, through(&points))?,
        };
        scale(Source::Velocity, curve, register::VELOCITY_GAIN);

        let prefixes = ["xfin_locc", "xfin_hicc", "xfout_locc", "xfout_hicc"];
        let numbers: std::collections::BTreeSet<_> =
            prefixes.iter().flat_map(|prefix| settings.numbers_after(prefix)).collect();
        let controllers =
            numbers.into_iter().map(|number| (format!("cc{number}"), "cc", controller(number)));
        let notes = [("key", Source::Key), ("vel", Source::Velocity)]
            .map(|(name, source)| (name.to_owned(), name, source));
        for (name, kind, source) in
            notes.into_iter().chain(controllers).filter(|_| settings.under("xf").next().is_some())
        {
            let ends = [("in_lo", 0.0), ("in_hi", 0.0), ("out_lo", 127.0), ("out_hi", 127.0)];
            let [in_low, in_high, out_low, out_high] =
                ends.map(|(end, default)| settings.or(&format!("xf{end}{name}"), default));
            let keeps_power = settings.word(&format!("xf_{kind}curve")) != "gain";
            let gain = |step: usize| {
                // Where a fade has no width, the louder side has its one step.
                let rise = |from: f32, at: f32, to: f32| {
                    if at >= to {
                        1.0
                    } else if at <= from {
                        0.0
                    } else {
                        (at - from) / (to - from)
                    }
                };
                let gain =
                    rise(in_low, step as f32, in_high) * rise(-out_high, -(step as f32), -out_low);
                if keeps_power { gain.sqrt() } else { gain }
            };
            if in_high > 0.0 || out_low < 127.0 {
                scale(source, sharing.curve(bank, gain)?, register::AMPLITUDE);
            }
        }
        Ok(())
    }
}
