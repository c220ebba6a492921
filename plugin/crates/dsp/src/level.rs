//! Choosing the instruction set at run time.

use std::fmt;
use std::str::FromStr;

use fearless_simd::Level;

/// An instruction set that this CPU has. All of them give the same samples.
#[derive(Clone, Copy, Debug)]
pub struct SimdLevel {
    name: &'static str,
    level: Level,
}

impl SimdLevel {
    /// The levels that this CPU has, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let best = Level::new();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        let vector = [
            (
                "sse",
                best.as_sse4_2()
                    .map(fearless_simd::Simd::level)
                    .or(best.as_sse2().map(fearless_simd::Simd::level)),
            ),
            ("avx2", best.as_avx2().map(fearless_simd::Simd::level)),
            ("avx512", best.as_avx512().map(fearless_simd::Simd::level)),
        ];
        #[cfg(target_arch = "aarch64")]
        let vector = [("neon", best.as_neon().map(fearless_simd::Simd::level))];
        #[cfg(not(any(target_arch = "x86", target_arch = "x86_64", target_arch = "aarch64")))]
        let vector = [("simd128", (!best.is_fallback()).then_some(best))];
        #[cfg(not(target_family = "wasm"))]
        let scalar = Some(Level::fallback());
        #[cfg(target_family = "wasm")]
        let scalar = best.is_fallback().then_some(best);

        std::iter::once(("scalar", scalar))
            .chain(vector)
            .filter_map(|(name, level)| Some(Self { name, level: level? }))
    }

    /// The fastest level that this CPU has.
    pub fn best() -> Self {
        Self::available().last().expect("there is always a level")
    }

    #[doc(hidden)]
    pub fn token(self) -> Level {
        self.level
    }
}

impl fmt::Display for SimdLevel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}

impl FromStr for SimdLevel {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::available().find(|level| level.name == name).ok_or_else(|| {
            let names: Vec<_> = Self::available().map(|level| level.name).collect();
            format!("this CPU has no SIMD level `{name}`; it has {}", names.join(", "))
        })
    }
}

/// Runs a kernel that is generic over [`Simd`](crate::simd::Simd) at a [`SimdLevel`].
///
/// ```
/// use consort_dsp::{Quantum, SimdLevel, vectorize};
///
/// let mut block = Quantum([0.25; 32]);
/// vectorize!(SimdLevel::best(), simd => block.store(block.load(simd) * 2.0));
/// assert_eq!(block[31], 0.5);
/// ```
#[macro_export]
macro_rules! vectorize {
    ($level:expr, $simd:pat => $kernel:expr) => {
        $crate::simd::dispatch!($level.token(), $simd => $kernel)
    };
}
