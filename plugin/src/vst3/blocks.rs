//! From any block that VST3 allows to one that nice-plug can take.

use std::ptr::null_mut;

use super::vst3::ComRef;
use super::vst3::Steinberg::Vst::*;

/// nice-plug's parameters from this id on are MIDI controllers: 130 for each channel.
const FIRST_CONTROLLER: ParamID = (1 << 31) - 16 * 130;

/// Calls `play` with the host's block, less the buses that it has left out or switched off.
pub unsafe fn mended<T>(
    host: &ProcessData,
    is_active: bool,
    play: impl FnOnce(*mut ProcessData) -> T,
) -> T {
    let has_sound = is_active && host.numSamples > 0;
    // SAFETY: the host's lists are as long as their counts.
    let buses =
        unsafe { [sides(host.inputs, host.numInputs), sides(host.outputs, host.numOutputs)] };
    let [input, mut output] = buses.map(|sides| sides.filter(|_| has_sound));
    let (mut block, mut unheard) = (*host, [0.0; 2]);
    // nice-plug drops the notes of a block with no sound, which would leave others hanging.
    // SAFETY: its lists of events are valid or null.
    if output.is_none() && is_active && unsafe { has_midi(host) } {
        (block.numSamples, output) = (1, Some(unheard.each_mut().map(std::ptr::from_mut)));
    }
    let mut channels = [input, output];
    let mut buses = channels.each_mut().map(|sides| sides.as_mut().map(bus));
    [(block.inputs, block.numInputs), (block.outputs, block.numOutputs)] = buses
        .each_mut()
        .map(|bus| bus.as_mut().map_or((null_mut(), 0), |bus| (std::ptr::from_mut(bus), 1)));
    play(&raw mut block)
}

/// A bus that points to a left and a right channel.
pub fn bus(sides: &mut [*mut f32; 2]) -> AudioBusBuffers {
    let __field0 = AudioBusBuffers__type0 { channelBuffers32: sides.as_mut_ptr() };
    AudioBusBuffers { numChannels: 2, silenceFlags: 0, __field0 }
}

/// The left and the right channel of the first bus, if it has both.
unsafe fn sides(buses: *const AudioBusBuffers, count: i32) -> Option<[*mut f32; 2]> {
    // SAFETY: a bus that is switched off may have null in place of its channels, but never less of them.
    unsafe {
        let bus = (count > 0).then_some(buses)?.as_ref().filter(|bus| bus.numChannels >= 2)?;
        let sides = *bus.__field0.channelBuffers32.cast::<[*mut f32; 2]>().as_ref()?;
        sides.iter().all(|side| !side.is_null()).then_some(sides)
    }
}

unsafe fn has_midi(block: &ProcessData) -> bool {
    // SAFETY: each pointer is to a live list or null.
    unsafe {
        let has_controllers = |changes: ComRef<'_, IParameterChanges>| {
            (0..changes.getParameterCount())
                .filter_map(|index| ComRef::from_raw(changes.getParameterData(index)))
                .any(|queue| queue.getParameterId() >= FIRST_CONTROLLER)
        };
        ComRef::from_raw(block.inputEvents).is_some_and(|events| events.getEventCount() > 0)
            || ComRef::from_raw(block.inputParameterChanges).is_some_and(has_controllers)
    }
}
