//! Makes a Consort script of an [`Instrument`](instrument::Instrument), the trait that the built-in ones
//! implement. All of `consort-core` is here too, and its [`dsp`].
//!
//! A script's crate is a `cdylib` for `wasm32-unknown-unknown` that calls [`export!`] once.
//! `consort new NAME --lang rust` makes one.

pub mod host;
mod imports;
mod running;

pub use consort_core::*;
#[doc(hidden)]
pub use running::Running;

/// It takes a bounded time, and is a sixth of the size of Rust's own.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::SmallGlobalTlsf = rlsf::SmallGlobalTlsf::new();

/// Exports an instrument as the module's script. Its first gauges can be named as meters, each with
/// the ends of its bar: `export!(Piano, meters = [("Level", 0.0, 1.0)])`.
///
/// On other targets this does nothing, so the same source runs natively in a test or a benchmark.
#[macro_export]
macro_rules! export {
    ($instrument:ty) => {
        $crate::export!($instrument, meters = []);
    };
    ($instrument:ty, meters = $meters:expr) => {
        #[cfg(target_arch = "wasm32")]
        const _: () = {
            static RUNNING: std::sync::Mutex<Option<$crate::Running<$instrument>>> =
                std::sync::Mutex::new(None);

            #[unsafe(no_mangle)]
            extern "C" fn init(sample_rate: f64, _max_frames: u32, _channels: u32) -> *const f32 {
                $crate::lock(&RUNNING).insert($crate::Running::new(sample_rate, &$meters)).out()
            }

            #[unsafe(no_mangle)]
            extern "C" fn process(_frames: u32, start_frame: f64) {
                if let Some(running) = &mut *$crate::lock(&RUNNING) {
                    running.process(start_frame as u64);
                }
            }
        };
    };
}
