//! Levenberg–Marquardt, with a loss that grows only linearly for large errors.

use consort_rack::instruments::piano::Curves;
use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

const ROUNDS: usize = 40;
/// Errors past this count by their size rather than by their square.
const ORDINARY_ERROR: f64 = 1.0;
const NUDGE: f64 = 0.01;

/// A curve that is fitted.
#[derive(Clone, Copy)]
pub struct Free {
    pub name: &'static str,
    /// The error that a second difference of 1 between its coefficients counts as.
    pub stiffness: f64,
    /// A value, and the error that each coefficient's distance of 1 from it counts as.
    pub usual: (f64, f64),
}

impl Free {
    pub const fn near(self, value: f64, weight: f64) -> Self {
        Self { usual: (value, weight), ..self }
    }
}

fn with(curves: &Curves, free: &[Free], values: &DVector<f64>) -> Curves {
    let (mut curves, mut values) = (curves.clone(), values.iter());
    for (_, coefficients) in of(&mut curves, free) {
        coefficients.iter_mut().zip(&mut values).for_each(|(own, value)| *own = *value as f32);
    }
    curves
}

fn of<'a>(curves: &'a mut Curves, free: &[Free]) -> Vec<(Free, &'a mut [f32])> {
    let named = |name| free.iter().copied().find(|free| free.name == name);
    let chosen = curves.each().into_iter();
    chosen.filter_map(|(name, coefficients)| Some((named(name)?, coefficients))).collect()
}

/// Moves the free curves to where `errors` are least and the curves are smooth.
pub fn fit(curves: &mut Curves, free: &[Free], errors: impl Fn(&Curves) -> Vec<f64> + Sync) {
    let start = curves.clone();
    let all_errors = |values: &DVector<f64>| {
        let mut curves = with(&start, free, values);
        let soften = |error: f64| error / (1.0 + (error / ORDINARY_ERROR).powi(2)).powf(0.25);
        let mut errors: Vec<_> = errors(&curves).into_iter().map(soften).collect();
        for (Free { stiffness, usual, .. }, coefficients) in of(&mut curves, free) {
            errors.extend(coefficients.iter().map(|&value| usual.1 * (f64::from(value) - usual.0)));
            let bends = coefficients.windows(3).map(|three| three[0] - 2.0 * three[1] + three[2]);
            errors.extend(bends.map(|bend| stiffness * f64::from(bend)));
        }
        DVector::from_vec(errors)
    };
    let values = of(curves, free).into_iter().flat_map(|(_, coefficients)| &*coefficients);
    let mut values = DVector::from_vec(values.map(|&value| value.into()).collect());
    let (mut found, mut caution) = (all_errors(&values), 1.0);
    for _ in 0..ROUNDS {
        let slope = |index: usize| {
            let mut nudged = values.clone();
            nudged[index] += NUDGE;
            (all_errors(&nudged) - &found) / NUDGE
        };
        let slopes: Vec<_> = (0..values.len()).into_par_iter().map(slope).collect();
        let slopes = DMatrix::from_columns(&slopes);
        let (normal, gradient) = (slopes.tr_mul(&slopes), slopes.tr_mul(&found));
        let before = found.norm_squared();
        while caution < 1e7 {
            let damped = &normal + DMatrix::identity(values.len(), values.len()) * caution;
            let tried =
                &values - damped.cholesky().expect("it is positive definite").solve(&gradient);
            let errors = all_errors(&tried);
            if errors.norm_squared() < before {
                (values, found, caution) = (tried, errors, (caution / 4.0).max(0.05));
                break;
            }
            caution *= 5.0;
        }
        if found.norm_squared() > 0.9999 * before {
            break;
        }
    }
    *curves = with(&start, free, &values);
}
