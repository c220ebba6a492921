//! A SoundFont's default and custom modulators.

use consort_core::notes::cc;

use super::region::{self, generator};
use super::zones::{Written, Zone};
use crate::bank::{Bank, Error, Input, Modulator, Place, Sharing, Source, Wiring};

/// The bits of a source, from section 8.2 of the specification.
const CONTROLLER: u16 = 0x80;
const FALLING: u16 = 0x100;
const BIPOLAR: u16 = 0x200;
const CONCAVE: u16 = 0x400;
const VELOCITY: u16 = 2;
const KEY: u16 = 3;
const KEY_PRESSURE: u16 = 10;
const CHANNEL_PRESSURE: u16 = 13;
const WHEEL: u16 = 14;
const WHEEL_RANGE: u16 = 16;

const fn default(source: u16, target: usize, amount: i16) -> Written {
    Written { source, target: target as u16, amount, via: 0, transform: 0 }
}

const BEND: Written =
    Written { via: WHEEL_RANGE, ..default(WHEEL | BIPOLAR, generator::FINE_TUNE, 12_700) };

/// Section 8.4's, but for velocity to cutoff. The two versions of the specification disagree on that
/// one, so players leave it out and banks bring their own.
const DEFAULTS: [Written; 9] = [
    default(VELOCITY | FALLING | CONCAVE, generator::ATTENUATION, 960),
    default(CHANNEL_PRESSURE, generator::VIBRATO_TO_PITCH, 50),
    default(CONTROLLER | cc::MOD_WHEEL as u16, generator::VIBRATO_TO_PITCH, 50),
    default(CONTROLLER | cc::VOLUME as u16 | FALLING | CONCAVE, generator::ATTENUATION, 960),
    default(CONTROLLER | cc::PAN as u16 | BIPOLAR, generator::PAN, 500),
    default(CONTROLLER | cc::EXPRESSION as u16 | FALLING | CONCAVE, generator::ATTENUATION, 960),
    default(CONTROLLER | cc::REVERB as u16, generator::REVERB, 200),
    default(CONTROLLER | cc::CHORUS as u16, generator::CHORUS, 200),
    BEND,
];

/// The places of the sixteen curves among the bank's, once they are used.
#[derive(Default)]
pub struct Curves([Option<u16>; 16]);

/// A curve at one of MIDI's steps. `kind` is the upper byte of a source.
fn curve(kind: u16, step: usize) -> f32 {
    let step = if (kind << 8) & FALLING == 0 { step } else { 127 - step } as f32;
    // A gain of x², as a share of 96 dB of attenuation.
    let concave = |x: f32| (-40.0 / 96.0 * libm::log10f((1.0 - x).max(1e-9))).clamp(0.0, 1.0);
    let bent = |x: f32| if kind >> 2 == 1 { concave(x) } else { 1.0 - concave(1.0 - x) };
    match (kind >> 2, (kind << 8) & BIPOLAR != 0) {
        (0, false) => step / 128.0,
        (0, true) => step / 64.0 - 1.0,
        (3, false) => f32::from(step >= 64.0),
        (3, true) => 1_f32.copysign(step - 63.5),
        (_, false) => bent(step / 127.0),
        (_, true) if step >= 64.0 => bent((step - 64.0) / 63.0),
        (_, true) => -bent(1.0 - step / 64.0),
    }
}

/// A preset's modulators add to those of its instrument, which take the place of defaults like them.
pub fn wire(
    zones: [&Zone; 2],
    Curves(curves): &mut Curves,
    sharing: &mut Sharing,
    bank: &mut Bank,
    place: &Place,
) -> Result<Wiring, Error> {
    let mut written = DEFAULTS.to_vec();
    zones[1].modulators.iter().for_each(|modulator| modulator.supersede(&mut written));
    let mut wiring = region::common_wiring();
    wiring.bends_itself = written.extract_if(.., |modulator| *modulator == BEND).count() == 0;
    written.extend(&zones[0].modulators);

    for written in
        written.iter().filter(|written| written.amount != 0 && written.source & 0xFF != 0)
    {
        let mut input = |bits: u16| -> Result<Option<Input>, Error> {
            let (Some(source), Some(known)) =
                (source(bits), curves.get_mut(usize::from(bits >> 8)))
            else {
                return Ok(None);
            };
            if known.is_none() {
                *known = Some(sharing.curve(bank, |step| curve(bits >> 8, step))?);
            }
            Ok(Some(Input(source, *known)))
        };
        let (first, via) = (input(written.source)?, input(written.via)?);
        match (first, region::target(written.target.into())) {
            (Some(input), Some((target, step))) if via.is_some() || written.via & 0xFF == 0 => {
                let modulator = Modulator::new(input, f32::from(written.amount) * step, target);
                wiring.modulators.push(Modulator {
                    via,
                    is_absolute: written.transform == 2,
                    ..modulator
                });
            }
            _ => bank.problems.remark(
                place,
                "a modulator that is linked, or has an unknown source or target, is skipped"
                    .to_owned(),
            ),
        }
    }

    for first in [generator::MOD_ENVELOPE, generator::VOLUME_ENVELOPE] {
        for (time, by_key) in [(first + 2, first + 6), (first + 3, first + 7)] {
            let is_modulated =
                wiring.modulators.iter().any(|modulator| modulator.target == region::own(by_key));
            if is_modulated || region::value(zones, by_key) != 0.0 {
                wiring.modulators.push(Modulator::scaled(
                    Source::KeysFrom(60),
                    region::own(by_key),
                    -1.0,
                    region::own(time),
                ));
            }
        }
    }
    Ok(wiring)
}

fn source(bits: u16) -> Option<Source> {
    Some(match bits & 0xFF {
        number @ CONTROLLER.. => Source::Controller(number - CONTROLLER),
        VELOCITY => Source::Velocity,
        KEY => Source::Key,
        KEY_PRESSURE => Source::KeyPressure,
        CHANNEL_PRESSURE => Source::ChannelPressure,
        WHEEL => Source::BendPosition,
        WHEEL_RANGE => Source::BendRange,
        _ => return None,
    })
}
