//! What the synth reports of its latest note, as places in [`Meters::gauges`].
//!
//! [`Meters::gauges`]: consort_core::instrument::Meters::gauges

use consort_core::instrument::{GAUGES, MACROS};

use super::matrix::Matrix;
use super::modulators::Modulators;
use super::plan::Plan;
use super::{ENVELOPES, LFOS, ROUTES, Source, SynthKnobs};

/// From here, the value of each of [`Source::NAMES`] but the macros.
pub const SOURCE_VALUES: usize = 0;
/// From here, each envelope's [place](consort_dsp::Envelopes::place).
pub const ENVELOPE_PLACES: usize = SOURCE_VALUES + Source::NAMES.len() - MACROS;
/// From here, how far each LFO is through its cycle, before its `phase` is added.
pub const LFO_TURNS: usize = ENVELOPE_PLACES + ENVELOPES;
/// From here, the modulated value of each routing's target, with percentages as fractions.
pub const TARGET_VALUES: usize = LFO_TURNS + LFOS;
/// The filter's cutoff, with all that moves it.
pub const CUTOFF_HZ: usize = TARGET_VALUES + ROUTES;

/// `matrix` holds the controls of the bank that `modulators` belong to.
pub(super) fn read(
    modulators: &Modulators,
    matrix: &Matrix,
    (knobs, plan): (&SynthKnobs, &Plan),
    lane: usize,
    cutoff_hz: f32,
) -> [f32; GAUGES] {
    let mut gauges = [0.0; GAUGES];
    for (gauge, (_, source)) in gauges[SOURCE_VALUES..ENVELOPE_PLACES].iter_mut().zip(Source::NAMES)
    {
        *gauge = modulators.sources.of(*source).map_or(0.0, |lanes| lanes[lane]);
    }
    gauges[ENVELOPE_PLACES..LFO_TURNS].copy_from_slice(&modulators.envelope_places(lane));
    // An envelope that nothing uses stands still.
    for unused in (1..ENVELOPES).filter(|&index| !plan.envelopes[index]) {
        (gauges[SOURCE_VALUES + 1 + unused], gauges[ENVELOPE_PLACES + unused]) = (0.0, 0.0);
    }
    let turns = modulators.lfo_places(lane).map(|(turns, _)| turns as f32);
    gauges[LFO_TURNS..TARGET_VALUES].copy_from_slice(&turns);
    let targets = knobs.routes.map(|route| route.target.map_or(0.0, |at| matrix.value(at, lane)));
    gauges[TARGET_VALUES..CUTOFF_HZ].copy_from_slice(&targets);
    gauges[CUTOFF_HZ] = cutoff_hz;
    gauges
}
