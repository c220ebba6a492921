//! The C math functions that Faust's modules import. These give the same bits everywhere.

use wasmtime::{Linker, Result};

pub fn define<T: 'static>(linker: &mut Linker<T>) -> Result<()> {
    macro_rules! offer {
        ($($double:ident $single:ident),*) => {$(
            linker.func_wrap("env", concat!("_", stringify!($double)), libm::$double)?;
            linker.func_wrap("env", concat!("_", stringify!($single)), libm::$single)?;
        )*};
    }
    offer!(
        acos acosf, acosh acoshf, asin asinf, asinh asinhf, atan atanf, atan2 atan2f, atanh atanhf,
        copysign copysignf, cos cosf, cosh coshf, exp expf, exp10 exp10f, fmod fmodf, log logf,
        log10 log10f, pow powf, remainder remainderf, rint rintf, round roundf, sin sinf, sinh sinhf,
        tan tanf, tanh tanhf
    );
    linker.func_wrap("env", "_abs", i32::wrapping_abs)?;
    linker.func_wrap("env", "_isnan", |x: f64| i32::from(x.is_nan()))?;
    linker.func_wrap("env", "_isnanf", |x: f32| i32::from(x.is_nan()))?;
    linker.func_wrap("env", "_isinf", |x: f64| i32::from(x.is_infinite()))?;
    linker.func_wrap("env", "_isinff", |x: f32| i32::from(x.is_infinite()))?;
    Ok(())
}
