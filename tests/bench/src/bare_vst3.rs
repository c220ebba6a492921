//! Starting the VST3 with none of a host's own work. vst3-host reads every parameter's description and
//! activates a plugin several times as it loads one.

use std::ffi::c_void;
use std::ptr::null_mut;

use anyhow::{Context, Result, ensure};
use consort_hosts::bundled;
use libloading::Library;
use vst3::Steinberg::Vst::*;
use vst3::Steinberg::{IPluginBaseTrait, IPluginFactory, IPluginFactoryTrait, kResultOk};
use vst3::{ComPtr, Interface};

use crate::timing::{BLOCK, RATE};

pub struct BareVst3(ComPtr<IPluginFactory>);

impl BareVst3 {
    /// The library stays loaded.
    pub fn load() -> Result<Self> {
        let binary = format!("Consort.vst3/Contents/{}-linux/Consort.so", std::env::consts::ARCH);
        // SAFETY: the library is our own plugin, whose entry has this type.
        unsafe {
            let library = Box::leak(Box::new(Library::new(bundled(&binary))?));
            let factory =
                library.get::<extern "system" fn() -> *mut IPluginFactory>(b"GetPluginFactory")?();
            ComPtr::from_raw(factory).map(Self).context("it has no factory")
        }
    }

    /// An instance with its default preset, after its first block.
    pub fn start(&self) -> Result<ComPtr<IComponent>> {
        let (mut made, mut out) = (null_mut::<c_void>(), [[0.0_f32; BLOCK]; 2]);
        let mut sides = out.each_mut().map(|side| side.as_mut_ptr());
        let __field0 = AudioBusBuffers__type0 { channelBuffers32: sides.as_mut_ptr() };
        let outputs = &mut AudioBusBuffers { numChannels: 2, silenceFlags: 0, __field0 };
        // SAFETY: the calls come in VST3's order, and zeros stand for what is usual or absent.
        unsafe {
            let mut class = std::mem::zeroed();
            self.0.getClassInfo(0, &mut class);
            self.0.createInstance(class.cid.as_ptr(), IComponent::IID.as_ptr().cast(), &mut made);
            let component =
                ComPtr::<IComponent>::from_raw(made.cast()).context("it makes no instance")?;
            let processor = component.cast::<IAudioProcessor>().context("it has no processor")?;
            let (frames, rate) = (BLOCK as i32, RATE.into());
            let results = [
                component.initialize(null_mut()),
                processor.setupProcessing(&mut ProcessSetup {
                    maxSamplesPerBlock: frames,
                    sampleRate: rate,
                    ..std::mem::zeroed()
                }),
                component.setActive(1),
                processor.setProcessing(1),
                processor.process(&mut ProcessData {
                    numSamples: frames,
                    numOutputs: 1,
                    outputs,
                    ..std::mem::zeroed()
                }),
            ];
            ensure!(results == [kResultOk; 5], "it doesn't start: {results:?}");
            Ok(component)
        }
    }
}
