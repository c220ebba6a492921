//! One VST3 instance: nice-plug's wrapper, with its faults mended and its panics kept from the host.

use std::mem::ManuallyDrop;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use consort_rack::Rack;
use nice_plug::wrapper::vst3::Wrapper;

use super::blocks;
use super::vst3::Class;
use super::vst3::Steinberg::Vst::ChannelContext::{IInfoListener, IInfoListenerTrait};
use super::vst3::Steinberg::Vst::*;
use super::vst3::Steinberg::{
    FIDString, FUnknown, IBStream, IPlugView, IPluginBaseTrait, TBool, TUID, kInternalError,
    kResultFalse, kResultOk, tresult,
};
use crate::{Consort, contain};

pub struct Guard {
    inner: ManuallyDrop<Wrapper<Consort>>,
    is_active: AtomicBool,
    tail: AtomicU32,
}

impl Default for Guard {
    fn default() -> Self {
        Self {
            inner: ManuallyDrop::default(),
            is_active: AtomicBool::new(false),
            tail: AtomicU32::new(kInfiniteTail),
        }
    }
}

impl Drop for Guard {
    /// The last wrapper panics here if nice-plug's shared thread has ended. On Linux it does when
    /// automation meets a window that is opening, or an instance that has gone.
    fn drop(&mut self) {
        // SAFETY: it is never used again.
        contain(|| unsafe { ManuallyDrop::drop(&mut self.inner) });
    }
}

impl Class for Guard {
    type Interfaces = (
        IComponent,
        IEditController,
        IAudioProcessor,
        IMidiMapping,
        INoteExpressionController,
        IProcessContextRequirements,
        IUnitInfo,
        IInfoListener,
    );
}

/// Passes calls on as they are. After a panic they return an error, or the value behind `or`.
macro_rules! forward {
    ($interface:ident: $($method:ident($($name:ident: $kind:ty),*) $(-> $result:ty, or $failed:expr)?;)*) => {$(
        unsafe fn $method(&self, $($name: $kind),*) -> forward!(@first $($result,)? tresult) {
            // SAFETY: the arguments are the host's own.
            contain(|| unsafe { $interface::$method(&*self.inner, $($name),*) })
                .unwrap_or(forward!(@value $($failed,)? kInternalError))
        }
    )*};
    (@first $first:ty $(, $other:ty)?) => { $first };
    (@value $first:expr $(, $other:expr)?) => { $first };
}

impl IAudioProcessorTrait for Guard {
    forward! { IAudioProcessorTrait:
        getBusArrangement(way: BusDirection, index: i32, speakers: *mut SpeakerArrangement);
        canProcessSampleSize(size: i32);
        setProcessing(state: TBool);
    }

    /// nice-plug would read past the end of `inputs`. There is only one layout, and it begins with that.
    unsafe fn setBusArrangements(
        &self,
        inputs: *mut SpeakerArrangement,
        input_count: i32,
        outputs: *mut SpeakerArrangement,
        output_count: i32,
    ) -> tresult {
        let is_stereo = |first: *mut SpeakerArrangement| {
            // SAFETY: each list is as long as its count.
            unsafe { first.as_ref() }.is_some_and(|speakers| speakers.count_ones() == 2)
        };
        let suits = (input_count == 0 || input_count == 1 && is_stereo(inputs))
            && output_count == 1
            && is_stereo(outputs);
        if suits { kResultOk } else { kResultFalse }
    }

    /// Told through nice-plug, it would be a change, for which hosts restart each new instance.
    unsafe fn getLatencySamples(&self) -> u32 {
        Rack::LATENCY as u32
    }

    /// nice-plug takes up the mode of the call before, so that playing after a bounce would be offline.
    unsafe fn setupProcessing(&self, setup: *mut ProcessSetup) -> tresult {
        // SAFETY: the argument is the host's own.
        unsafe {
            self.inner.setupProcessing(setup);
            self.inner.setupProcessing(setup)
        }
    }

    unsafe fn process(&self, block: *mut ProcessData) -> tresult {
        // SAFETY: the block is the host's own, or one that `mended` has made of it.
        let played = contain(|| unsafe {
            let result = blocks::mended(block.as_ref()?, self.is_active.load(Relaxed), |block| {
                self.inner.process(block)
            });
            self.getTailSamples();
            Some(result)
        });
        played.flatten().unwrap_or(kInternalError)
    }

    /// nice-plug says that there is none until a block has been played, and hosts ask before that.
    unsafe fn getTailSamples(&self) -> u32 {
        // SAFETY: this only reads a value.
        match unsafe { self.inner.getTailSamples() } {
            0 => {}
            frames => self.tail.store(frames, Relaxed),
        }
        self.tail.load(Relaxed)
    }
}

impl IComponentTrait for Guard {
    forward! { IComponentTrait:
        getControllerClassId(id: *mut TUID);
        setIoMode(mode: IoMode);
        getBusCount(kind: MediaType, way: BusDirection) -> i32, or 0;
        getBusInfo(kind: MediaType, way: BusDirection, index: i32, bus: *mut BusInfo);
        getRoutingInfo(from: *mut RoutingInfo, to: *mut RoutingInfo);
        activateBus(kind: MediaType, way: BusDirection, index: i32, state: TBool);
        setState(state: *mut IBStream);
        getState(state: *mut IBStream);
    }

    unsafe fn setActive(&self, state: TBool) -> tresult {
        // SAFETY: the argument is the host's own.
        let result = contain(|| unsafe { self.inner.setActive(state) }).unwrap_or(kInternalError);
        self.is_active.store(state != 0 && result == kResultOk, Relaxed);
        result
    }
}

impl IPluginBaseTrait for Guard {
    forward! { IPluginBaseTrait:
        initialize(context: *mut FUnknown);
        terminate();
    }
}

impl IEditControllerTrait for Guard {
    forward! { IEditControllerTrait:
        setComponentState(state: *mut IBStream);
        setState(state: *mut IBStream);
        getState(state: *mut IBStream);
        getParameterCount() -> i32, or 0;
        getParameterInfo(index: i32, info: *mut ParameterInfo);
        getParamStringByValue(id: ParamID, position: f64, text: *mut String128);
        getParamValueByString(id: ParamID, text: *mut TChar, position: *mut f64);
        normalizedParamToPlain(id: ParamID, position: f64) -> f64, or 0.0;
        plainParamToNormalized(id: ParamID, plain: f64) -> f64, or 0.0;
        getParamNormalized(id: ParamID) -> f64, or 0.0;
        setParamNormalized(id: ParamID, position: f64);
        setComponentHandler(handler: *mut IComponentHandler);
        createView(name: FIDString) -> *mut IPlugView, or std::ptr::null_mut();
    }
}

impl IMidiMappingTrait for Guard {
    forward! { IMidiMappingTrait:
        getMidiControllerAssignment(bus: i32, channel: i16, number: CtrlNumber, id: *mut ParamID);
    }
}

impl INoteExpressionControllerTrait for Guard {
    forward! { INoteExpressionControllerTrait:
        getNoteExpressionCount(bus: i32, channel: i16) -> i32, or 0;
        getNoteExpressionInfo(bus: i32, channel: i16, index: i32, info: *mut NoteExpressionTypeInfo);
        getNoteExpressionStringByValue(bus: i32, channel: i16, id: u32, position: f64, text: *mut String128);
        getNoteExpressionValueByString(bus: i32, channel: i16, id: u32, text: *const TChar, position: *mut f64);
    }
}

impl IProcessContextRequirementsTrait for Guard {
    forward! { IProcessContextRequirementsTrait:
        getProcessContextRequirements() -> u32, or 0;
    }
}

impl IUnitInfoTrait for Guard {
    forward! { IUnitInfoTrait:
        getUnitCount() -> i32, or 0;
        getUnitInfo(index: i32, info: *mut UnitInfo);
        getProgramListCount() -> i32, or 0;
        getProgramListInfo(index: i32, info: *mut ProgramListInfo);
        getProgramName(list: ProgramListID, index: i32, name: *mut String128);
        getProgramInfo(list: ProgramListID, index: i32, attribute: CString, value: *mut String128);
        hasProgramPitchNames(list: ProgramListID, index: i32);
        getProgramPitchName(list: ProgramListID, index: i32, key: i16, name: *mut String128);
        getSelectedUnit() -> UnitID, or kRootUnitId;
        selectUnit(unit: UnitID);
        getUnitByBus(kind: MediaType, way: BusDirection, bus: i32, channel: i32, unit: *mut UnitID);
        setUnitProgramData(list: i32, index: i32, data: *mut IBStream);
    }
}

impl IInfoListenerTrait for Guard {
    forward! { IInfoListenerTrait:
        setChannelContextInfos(list: *mut IAttributeList);
    }
}

#[cfg(test)]
mod tests {
    use std::ptr::{dangling_mut, null_mut};

    use super::blocks::bus;
    use super::*;

    #[test]
    fn it_takes_a_stereo_output_with_a_stereo_sidechain_or_none() {
        let (guard, stereo, mono) = (Guard::default(), SpeakerArr::kStereo, SpeakerArr::kMono);
        for (inputs, output, result) in [
            (&[stereo][..], stereo, kResultOk),
            (&[], stereo, kResultOk),
            (&[mono], stereo, kResultFalse),
            (&[stereo], mono, kResultFalse),
        ] {
            let (list, count) = (inputs.as_ptr().cast_mut(), inputs.len() as i32);
            // SAFETY: each list is as long as its count.
            let found = unsafe { guard.setBusArrangements(list, count, &mut { output }, 1) };
            assert_eq!(found, result, "{inputs:?} and {output}");
        }
    }

    #[test]
    fn it_plays_with_a_sidechain_that_is_left_out_or_null_and_outlives_a_block_before_its_setup() {
        let (guard, mut nowhere) = (Guard::default(), [null_mut(); 2]);
        let play = |inputs: *mut AudioBusBuffers, count| {
            let mut out = [[f32::NAN; 64]; 2];
            let mut sides = out.each_mut().map(|side| side.as_mut_ptr());
            // SAFETY: zeros are a block with nothing in it, and what is added outlives the call.
            let result = unsafe {
                let (numSamples, numInputs, outputs) = (64, count, &mut bus(&mut sides));
                guard.process(&mut ProcessData {
                    numSamples,
                    numInputs,
                    inputs,
                    numOutputs: 1,
                    outputs,
                    ..std::mem::zeroed()
                })
            };
            (result, out == [[0.0; 64]; 2])
        };
        assert_eq!(play(null_mut(), 0), (kInternalError, false));
        // SAFETY: zeros are 32-bit samples in real time.
        unsafe {
            guard.setupProcessing(&mut ProcessSetup {
                maxSamplesPerBlock: 64,
                sampleRate: 48e3,
                ..std::mem::zeroed()
            });
            guard.setActive(1);
        }
        assert_eq!(play(dangling_mut(), 0), (kResultOk, true));
        assert_eq!(play(&mut bus(&mut nowhere), 1), (kResultOk, true));
    }
}
