//! OpenAL Soft's loopback device, from the system's library.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::{null, null_mut};

use libloading::Library;

/// The names of a source's and the listener's properties, from al.h.
#[expect(missing_docs, reason = "they are OpenAL's own")]
pub mod al {

    pub const CONE_INNER_ANGLE: i32 = 0x1001;
    pub const CONE_OUTER_ANGLE: i32 = 0x1002;
    pub const PITCH: i32 = 0x1003;
    pub const POSITION: i32 = 0x1004;
    pub const DIRECTION: i32 = 0x1005;
    pub const VELOCITY: i32 = 0x1006;
    pub const GAIN: i32 = 0x100A;
    pub const MIN_GAIN: i32 = 0x100D;
    pub const MAX_GAIN: i32 = 0x100E;
    pub const ORIENTATION: i32 = 0x100F;
    pub const REFERENCE_DISTANCE: i32 = 0x1020;
    pub const ROLLOFF_FACTOR: i32 = 0x1021;
    pub const CONE_OUTER_GAIN: i32 = 0x1022;
    pub const MAX_DISTANCE: i32 = 0x1023;
    pub const DOPPLER_FACTOR: i32 = 0xC000;
    /// None, and then inverse, linear and exponent, each followed by its clamped twin.
    pub const DISTANCE_MODELS: [i32; 7] = [0, 0xD001, 0xD002, 0xD003, 0xD004, 0xD005, 0xD006];
}

const LOOPING: i32 = 0x1007;
const BUFFER: i32 = 0x1009;
const FORMAT_MONO16: i32 = 0x1101;
const NUM_RESAMPLERS: i32 = 0x1210;
const SOURCE_RESAMPLER: i32 = 0x1212;
const RESAMPLER_NAME: i32 = 0x1213;
const VERSION: i32 = 0xB002;
const FREQUENCY: i32 = 0x1007;
const MONO_SOURCES: i32 = 0x1010;
const FORMAT_CHANNELS: i32 = 0x1990;
const FORMAT_TYPE: i32 = 0x1991;
const HRTF: i32 = 0x1992;
const OUTPUT_LIMITER: i32 = 0x199A;
const FLOAT: i32 = 0x1406;
const MONO: i32 = 0x1500;
const STEREO: i32 = 0x1501;

type Handle = *mut c_void;

macro_rules! functions {
    ($($name:ident($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[expect(non_snake_case, reason = "they are OpenAL's own")]
        struct Functions {
            $($name: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
        }

        impl Functions {
            fn of(library: &'static Library) -> Result<Self, libloading::Error> {
                // SAFETY: the types are those of al.h, alc.h and alext.h.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name))?,)* }) }
            }
        }
    };
}

functions! {
    alcLoopbackOpenDeviceSOFT(*const c_char) -> Handle;
    alcCreateContext(Handle, *const i32) -> Handle;
    alcSetThreadContext(Handle) -> c_char;
    alcGetIntegerv(Handle, i32, i32, *mut i32);
    alcSuspendContext(Handle);
    alcProcessContext(Handle);
    alcRenderSamplesSOFT(Handle, *mut f32, i32);
    alcDestroyContext(Handle);
    alcCloseDevice(Handle) -> c_char;
    alGetError() -> i32;
    alGetInteger(i32) -> i32;
    alGetString(i32) -> *const c_char;
    alGetStringiSOFT(i32, i32) -> *const c_char;
    alDistanceModel(i32);
    alSpeedOfSound(f32);
    alGenBuffers(i32, *mut u32);
    alBufferData(u32, i32, *const i16, i32, i32);
    alGenSources(i32, *mut u32);
    alSourcei(u32, i32, i32);
    alSourcefv(u32, i32, *const f32);
    alSourcePlay(u32);
    alListenerfv(i32, *const f32);
}

/// What a device renders.
#[derive(Clone, Copy, PartialEq)]
pub enum Output {
    /// One channel, which leaves the pan law out.
    Mono,
    /// Two, panned.
    Panned,
    /// Two, through its own HRTF.
    Hrtf,
}

/// A device with looping sources that all play one sound, through the cubic resampler and no limiter.
pub struct OpenAl {
    call: Functions,
    device: Handle,
    context: Handle,
    channels: usize,
    sources: Vec<u32>,
}

impl OpenAl {
    /// With so many sources, which have yet to be started.
    pub fn new(
        output: Output,
        rate: u32,
        (sound, sound_rate): (&[f32], u32),
        sources: usize,
    ) -> Result<Self, libloading::Error> {
        let (is_hrtf, is_mono) = (i32::from(output == Output::Hrtf), output == Output::Mono);
        let wishes = [
            [FREQUENCY, rate as i32],
            [FORMAT_CHANNELS, if is_mono { MONO } else { STEREO }],
            [FORMAT_TYPE, FLOAT],
            [HRTF, is_hrtf],
            [OUTPUT_LIMITER, 0],
            [MONO_SOURCES, sources as i32],
            [0, 0],
        ];
        let sound: Vec<_> = sound.iter().map(|sample| (sample * 32_768.0).round() as i16).collect();
        // SAFETY: each pointer is to as many values as the call is told, and the library is never unloaded.
        unsafe {
            let call = Functions::of(Box::leak(Box::new(Library::new("libopenal.so.1")?)))?;
            let device = (call.alcLoopbackOpenDeviceSOFT)(null());
            let context = (call.alcCreateContext)(device, wishes.as_ptr().cast());
            let (mut has_hrtf, mut buffer, mut sources) = (0, 0, vec![0; sources]);
            (call.alcSetThreadContext)(context);
            (call.alcGetIntegerv)(device, HRTF, 1, &mut has_hrtf);
            assert!(
                !context.is_null() && has_hrtf == is_hrtf,
                "OpenAL hasn't the output that was asked for"
            );

            let is_cubic = |&index: &i32| {
                CStr::from_ptr((call.alGetStringiSOFT)(RESAMPLER_NAME, index))
                    .to_bytes()
                    .starts_with(b"Cubic")
            };
            let cubic = (0..(call.alGetInteger)(NUM_RESAMPLERS))
                .find(is_cubic)
                .expect("OpenAL has a cubic resampler");
            (call.alGenBuffers)(1, &mut buffer);
            (call.alBufferData)(
                buffer,
                FORMAT_MONO16,
                sound.as_ptr(),
                2 * sound.len() as i32,
                sound_rate as i32,
            );
            (call.alGenSources)(sources.len() as i32, sources.as_mut_ptr());
            for &source in &sources {
                for (name, value) in
                    [(BUFFER, buffer as i32), (LOOPING, 1), (SOURCE_RESAMPLER, cubic)]
                {
                    (call.alSourcei)(source, name, value);
                }
            }
            Ok(Self { call, device, context, channels: if is_mono { 1 } else { 2 }, sources })
        }
    }

    /// Such as "1.1 ALSOFT 1.19.1".
    pub fn version(&self) -> String {
        // SAFETY: with a current context, this is a string that outlasts the call.
        unsafe {
            (self.call.alcSetThreadContext)(self.context);
            CStr::from_ptr((self.call.alGetString)(VERSION)).to_string_lossy().into()
        }
    }

    /// Makes changes that take effect together.
    pub fn change(&mut self, change: impl FnOnce(&Changes<'_>)) {
        // SAFETY: the context is alive.
        unsafe {
            (self.call.alcSetThreadContext)(self.context);
            (self.call.alcSuspendContext)(self.context);
            change(&Changes(self));
            (self.call.alcProcessContext)(self.context);
            assert_eq!((self.call.alGetError)(), 0, "OpenAL has refused something");
        }
    }

    /// Fills `out` with interleaved frames.
    pub fn render(&mut self, out: &mut [f32]) {
        // SAFETY: `out` has room for that many frames.
        unsafe {
            (self.call.alcRenderSamplesSOFT)(
                self.device,
                out.as_mut_ptr(),
                (out.len() / self.channels) as i32,
            )
        }
    }
}

impl Drop for OpenAl {
    fn drop(&mut self) {
        // SAFETY: nothing uses either again.
        unsafe {
            (self.call.alcSetThreadContext)(null_mut());
            (self.call.alcDestroyContext)(self.context);
            (self.call.alcCloseDevice)(self.device);
        }
    }
}

/// A device whose context is current.
pub struct Changes<'a>(&'a OpenAl);

impl Changes<'_> {
    /// Sets one of a source's properties.
    pub fn source<const N: usize>(&self, source: usize, name: i32, values: [f32; N]) {
        // SAFETY: no property has more values than there are.
        unsafe { (self.0.call.alSourcefv)(self.0.sources[source], name, padded(values).as_ptr()) }
    }

    /// Has a source's place count from the listener.
    pub fn relative(&self, source: usize, is_relative: bool) {
        const SOURCE_RELATIVE: i32 = 0x202;
        // SAFETY: this takes no pointer.
        unsafe {
            (self.0.call.alSourcei)(self.0.sources[source], SOURCE_RELATIVE, is_relative.into())
        }
    }

    /// Sets one of the listener's.
    pub fn listener<const N: usize>(&self, name: i32, values: [f32; N]) {
        // SAFETY: as above.
        unsafe { (self.0.call.alListenerfv)(name, padded(values).as_ptr()) }
    }

    /// Sets what all sources have in common.
    pub fn world(&self, distance_model: i32, speed_of_sound: f32) {
        // SAFETY: these take no pointer.
        unsafe {
            (self.0.call.alDistanceModel)(distance_model);
            (self.0.call.alSpeedOfSound)(speed_of_sound);
        }
    }

    /// Starts a source from its beginning.
    pub fn play(&self, source: usize) {
        // SAFETY: this takes no pointer.
        unsafe { (self.0.call.alSourcePlay)(self.0.sources[source]) }
    }
}

fn padded<const N: usize>(values: [f32; N]) -> [f32; 6] {
    std::array::from_fn(|index| values.get(index).copied().unwrap_or(0.0))
}
