//! The opcodes that are understood, each brought to one spelling.

use consort_core::params::Unit;

use crate::bank::{CONTROLLERS, KEY_PRESSURE};

/// Stands for a controller in the opcodes that are moved by velocity under a name of their own.
pub const BY_VELOCITY: u16 = CONTROLLERS as u16;
/// The same for `_random`.
pub const BY_CHANCE: u16 = BY_VELOCITY + 1;

/// What an opcode says of its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    Value,
    /// How far a controller moves it.
    On(u16),
    Curve(u16),
    Smooth(u16),
    Step(u16),
}

#[derive(Clone, Debug)]
pub enum Value {
    Number(f64),
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Opcode {
    /// Its name, without any controller's part and without leading zeros.
    pub target: String,
    /// The same with `N` for each number, and those numbers.
    pub pattern: String,
    pub numbers: Vec<u16>,
    pub role: Role,
    pub value: Value,
}

impl Opcode {
    pub fn number(&self) -> f64 {
        if let Value::Number(number) = self.value { number } else { 0.0 }
    }
}

/// Other spellings of whole names.
const ALIASES: &[(&str, &str)] = &[
    ("loopstart", "loop_start"),
    ("loopend", "loop_end"),
    ("loopmode", "loop_mode"),
    ("looptype", "loop_type"),
    ("loopcount", "loop_count"),
    ("offby", "off_by"),
    ("offmode", "off_mode"),
    ("polyphony_group", "group"),
    ("bendup", "bend_up"),
    ("benddown", "bend_down"),
    ("bendstep", "bend_step"),
    ("rtdecay", "rt_decay"),
    ("tune", "pitch"),
    ("gain", "volume"),
    ("amp", "volume"),
    ("filtype", "fil1_type"),
    ("fil", "cutoff1"),
    ("fil1", "cutoff1"),
    ("fil2", "cutoff2"),
    ("cutoff", "cutoff1"),
    ("resonance", "resonance1"),
    ("tune_keytrack", "pitch_keytrack"),
    ("tune_veltrack", "pitch_veltrack"),
];
/// Other spellings of the starts of names.
const PREFIXES: &[(&str, &str)] =
    &[("fil_", "fil1_"), ("start_locc", "on_locc"), ("start_hicc", "on_hicc")];

/// What LFOs, envelopes and variables can be wired to.
const DESTINATIONS: &[&str] = &[
    "pitch",
    "volume",
    "amplitude",
    "pan",
    "width",
    "cutoffN",
    "resonanceN",
    "eqNfreq",
    "eqNbw",
    "eqNgain",
    "freq_lfoN",
];
/// Numbers that any controller can move.
const TARGETS: &[&str] = &[
    "pitch",
    "volume",
    "amplitude",
    "pan",
    "width",
    "position",
    "delay",
    "offset",
    "end",
    "loop_start",
    "loop_end",
    "pitch_keytrack",
    "pitch_veltrack",
    "amp_keytrack",
    "amp_veltrack",
    "pan_keytrack",
    "pan_veltrack",
    "rt_decay",
    "cutoffN",
    "resonanceN",
    "filN_gain",
    "filN_keytrack",
    "filN_veltrack",
    "eqN_freq",
    "eqN_bw",
    "eqN_gain",
    "effectN",
    "varN",
    "lfoN_freq",
    "lfoN_delay",
    "lfoN_fade",
    "lfoN_phase",
    "egN_timeN",
    "egN_levelN",
];
const STAGES: &[&str] = &["delay", "start", "attack", "hold", "decay", "sustain", "release"];
/// Numbers that stand still.
const CONSTANTS: &[&str] = &[
    "lovel",
    "hivel",
    "lochan",
    "hichan",
    "lobend",
    "hibend",
    "lochanaft",
    "hichanaft",
    "lopolyaft",
    "hipolyaft",
    "lorand",
    "hirand",
    "lobpm",
    "hibpm",
    "loprog",
    "hiprog",
    "loccN",
    "hiccN",
    "lohdccN",
    "hihdccN",
    "on_loccN",
    "on_hiccN",
    "seq_length",
    "seq_position",
    "group",
    "off_by",
    "off_time",
    "off_shape",
    "polyphony",
    "note_polyphony",
    "sustain_cc",
    "count",
    "loop_count",
    "loop_crossfade",
    "transpose",
    "bend_up",
    "bend_down",
    "bend_step",
    "bend_stepup",
    "bend_stepdown",
    "bend_smooth",
    "amp_velcurve_N",
    "xfin_lovel",
    "xfin_hivel",
    "xfout_lovel",
    "xfout_hivel",
    "xfin_loccN",
    "xfin_hiccN",
    "xfout_loccN",
    "xfout_hiccN",
    "global_volume",
    "master_volume",
    "group_volume",
    "global_amplitude",
    "master_amplitude",
    "group_amplitude",
    "global_tune",
    "master_tune",
    "group_tune",
    "lfoN_count",
    "egN_points",
    "egN_sustain",
    "egN_shapeN",
    "egN_ampeg",
    "egN_dynamic",
    "ampeg_dynamic",
    "ampeg_attack_shape",
    "ampeg_decay_shape",
    "ampeg_release_shape",
    "pitcheg_dynamic",
    "pitcheg_attack_shape",
    "pitcheg_decay_shape",
    "pitcheg_release_shape",
    "fileg_dynamic",
    "fileg_attack_shape",
    "fileg_decay_shape",
    "fileg_release_shape",
];
/// Keys, which may be given by name.
const KEYS: &[&str] = &[
    "key",
    "lokey",
    "hikey",
    "pitch_keycenter",
    "amp_keycenter",
    "pan_keycenter",
    "filN_keycenter",
    "sw_lokey",
    "sw_hikey",
    "sw_last",
    "sw_lolast",
    "sw_hilast",
    "sw_default",
    "sw_down",
    "sw_up",
    "sw_previous",
    "xfin_lokey",
    "xfin_hikey",
    "xfout_lokey",
    "xfout_hikey",
];
const LABELS: &[&str] =
    &["sample", "region_label", "group_label", "master_label", "global_label", "sw_label"];
const SWITCH: &[&str] = &["on", "off"];
const FADE: &[&str] = &["power", "gain"];
const CHOICES: &[(&str, &[&str])] = &[
    ("trigger", &["attack", "first", "legato", "release", "release_key"]),
    ("loop_mode", &["no_loop", "one_shot", "loop_continuous", "loop_sustain"]),
    ("loop_type", &["forward", "backward", "alternate"]),
    ("direction", &["forward", "reverse"]),
    ("phase", &["normal", "invert"]),
    ("off_mode", &["fast", "normal", "time"]),
    ("note_selfmask", SWITCH),
    ("rt_dead", SWITCH),
    ("sustain_sw", SWITCH),
    ("sostenuto_sw", SWITCH),
    ("xf_keycurve", FADE),
    ("xf_velcurve", FADE),
    ("xf_cccurve", FADE),
    ("varN_mod", &["add", "mult"]),
    ("eqN_type", &["peak", "lshelf", "hshelf"]),
    ("lfoN_wave", &["0", "1", "2", "3", "4", "5", "6", "7", "12", "-1"]),
    (
        "filN_type",
        &[
            "lpf_1p",
            "lpf_2p",
            "lpf_2p_sv",
            "lpf_4p",
            "lpf_6p",
            "hpf_1p",
            "hpf_2p",
            "hpf_2p_sv",
            "hpf_4p",
            "hpf_6p",
            "bpf_1p",
            "bpf_2p",
            "bpf_2p_sv",
            "brf_1p",
            "brf_2p",
            "brf_2p_sv",
            "apf_1p",
            "lsh",
            "hsh",
            "peq",
            "pkf_2p",
        ],
    ),
];

fn split_number(value: &str) -> (&str, &str) {
    let end = value.find(|letter: char| !letter.is_ascii_digit() && !"+-.eE".contains(letter));
    value.split_at(end.unwrap_or(value.len()))
}

/// What follows a value's number, if that looks like another number or opcode and not like a unit.
pub fn lost_after_number(value: &str) -> Option<&str> {
    let rest = number(value).map(|_| split_number(value).1)?;
    rest.contains(|letter: char| letter == '=' || letter.is_ascii_digit()).then_some(rest.trim())
}

/// The first number in a value, which may have a comment or a unit after it.
pub fn number(value: &str) -> Option<f64> {
    let (digits, rest) = split_number(value);
    // A decimal comma would silently lose the fraction.
    let has_comma =
        rest.strip_prefix(',').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    digits.parse::<f64>().ok().filter(|_| !has_comma).map(|number| number.clamp(-1e10, 1e10))
}

/// A name without leading zeros, the same with `N` for each number, and those numbers.
pub fn split_numbers(name: &str) -> Option<(String, String, Vec<u16>)> {
    let (mut plain, mut pattern, mut numbers) = (String::new(), String::new(), Vec::<u16>::new());
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        let text = str::from_utf8(run).ok()?;
        if run[0].is_ascii_digit() {
            numbers.push(text.parse().ok()?);
            plain += &numbers[numbers.len() - 1].to_string();
            pattern.push('N');
        } else {
            plain += text;
            pattern += text;
        }
    }
    Some((plain, pattern, numbers))
}

fn is_target(pattern: &str) -> bool {
    TARGETS.contains(&pattern)
        || match pattern.split_once('_') {
            Some(("ampeg", stage)) => STAGES.contains(&stage),
            Some(("pitcheg" | "fileg", stage)) => STAGES.contains(&stage) || stage == "depth",
            Some(("amplfo" | "pitchlfo" | "fillfo", part)) => {
                ["freq", "delay", "fade", "depth"].contains(&part)
            }
            Some(("lfoN" | "egN" | "varN", destination)) => DESTINATIONS.contains(&destination),
            _ => false,
        }
}

fn respelt(name: &str) -> String {
    let whole = ALIASES.iter().find(|alias| alias.0 == name).map(|alias| alias.1.to_owned());
    let start =
        || PREFIXES.iter().find_map(|(old, new)| Some(format!("{new}{}", name.strip_prefix(old)?)));
    // As in `lfo1_cutoff`.
    let has_no_number = name.ends_with("_cutoff") || name.ends_with("_resonance");
    whole
        .or_else(start)
        .unwrap_or_else(|| if has_no_number { format!("{name}1") } else { name.to_owned() })
}

/// The ways in which a name can be read as something that moves a target.
fn modulations(name: &str) -> impl Iterator<Item = (String, Role)> {
    type Make = fn(u16) -> Role;
    const BY_CONTROLLER: [(&str, Make); 6] = [
        ("_oncc", Role::On),
        ("_curvecc", Role::Curve),
        ("_smoothcc", Role::Smooth),
        ("_stepcc", Role::Step),
        ("_cc", Role::On),
        ("cc", Role::On),
    ];
    const BY_NAME: [(&str, u16); 5] = [
        ("_chanaft", 129),
        ("chanaft", 129),
        ("_polyaft", 130),
        ("polyaft", 130),
        ("_random", BY_CHANCE),
    ];
    let stem = name.trim_end_matches(|letter: char| letter.is_ascii_digit());
    let number =
        name[stem.len()..].parse().ok().filter(|&number| usize::from(number) < CONTROLLERS);
    let numbered = BY_CONTROLLER
        .into_iter()
        .filter_map(move |(end, role)| Some((stem.strip_suffix(end)?, role(number?))));
    let named = BY_NAME
        .into_iter()
        .filter_map(move |(end, number)| Some((name.strip_suffix(end)?, Role::On(number))));
    let by_velocity =
        name.contains("_vel2").then(|| (name.replace("_vel2", "_"), Role::On(BY_VELOCITY)));
    numbered.chain(named).map(|(target, role)| (target.to_owned(), role)).chain(by_velocity)
}

/// Reads an opcode whose name is in lower case. Keys are moved by `key_shift`.
pub fn parse(name: &str, text: &str, key_shift: f64) -> Result<Opcode, String> {
    let unknown = || format!("unknown opcode `{name}` is ignored");
    let spelt = |(name, role): (String, Role)| Some((split_numbers(&respelt(&name))?, role));
    let (plain, ..) = split_numbers(name).ok_or_else(unknown)?;
    let moved =
        modulations(&plain).filter_map(spelt).find(|((_, pattern, _), _)| is_target(pattern));
    let ((target, pattern, numbers), role) =
        moved.or_else(|| spelt((plain.clone(), Role::Value))).ok_or_else(unknown)?;
    let most = |part: &str| match part {
        "cutoff" | "resonance" | "fil" | "effect" => 1..=2,
        "eq" => 1..=3,
        "time" | "level" | "shape" => 0..=63,
        "on_locc" | "on_hicc" if numbers == [KEY_PRESSURE.into()] => 0..=u16::MAX,
        "velcurve_" | "on_locc" | "on_hicc" => 0..=127,
        _ => 0..=CONTROLLERS as u16 - 1,
    };
    let parts =
        pattern.split('N').map(|part| part.trim_start_matches('_').trim_start_matches("amp_"));
    if parts.zip(&numbers).any(|(part, number)| !most(part).contains(number)) {
        return Err(unknown());
    }

    let word = text.split_whitespace().next().unwrap_or_default().to_lowercase();
    let named_key = Unit::key_named(&word.replace('♯', "#").replace('♭', "b"));
    let unusable = |takes: &str| format!("`{name}={text}` is ignored: it takes {takes}");
    let value = if LABELS.contains(&&*pattern) {
        Value::Text(text.to_owned())
    } else if let Some((_, choices)) = CHOICES.iter().find(|choice| choice.0 == pattern) {
        Value::Text(
            choices
                .contains(&&*word)
                .then_some(word)
                .ok_or_else(|| unusable(&choices.join(", ")))?,
        )
    } else if pattern == "pitch_keycenter" && word == "sample" {
        Value::Text(word)
    } else if KEYS.contains(&&*pattern) {
        let key = named_key.or(number(text)).ok_or_else(|| unusable("a key, such as 60 or c4"))?;
        Value::Number(if key < 0.0 { key } else { key + key_shift })
    } else if is_target(&pattern) || CONSTANTS.contains(&&*pattern) {
        let pitch = named_key
            .filter(|_| pattern == "cutoffN")
            .map(|key| 440.0 * libm::exp2((key - 69.0) / 12.0));
        Value::Number(pitch.or(number(text)).ok_or_else(|| unusable("a number, such as 1.5"))?)
    } else {
        return Err(unknown());
    };
    Ok(Opcode { target, pattern, numbers, role, value })
}
