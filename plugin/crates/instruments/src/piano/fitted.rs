//! Written by `cargo xtask fit-piano`, from Bengt Nilsson's Headroom Piano (CC BY 4.0), a Yamaha C3.

use super::curves::{Curves, Spline};

/// The grand.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "a fitted number may lie near any constant")]
pub const GRAND: Curves = Curves {
    stiffness: Spline([-10.42, -12.78, -13.26, -10.92, -8.76, -6.67, -4.49]),
    stretch: Spline([-7.72, -0.61, 6.81, 14.94, 36.75]),
    level: Spline([-39.94, -34.79, -29.76, -24.57, -19.07, -14.97, -13.20, -11.12]),
    loudness: Spline([5.35, 7.34, 9.49, 11.96]),
    tilt: Spline([1.03, -0.26, -1.90, -3.81, -5.38, -6.44, -7.35]),
    tilt_speed: Spline([-0.29, 0.50, 1.45, 2.40, 3.10]),
    corner: Spline([11.44, 12.12, 12.57, 12.88, 13.10, 13.09, 13.06, 13.02, 12.92]),
    felt: Spline([0.99, 1.00, 0.96, 0.86, 0.76, 0.65, 0.54]),
    felt_bend: Spline([0.03, 0.02, -0.01, -0.05]),
    steepness: Spline([5.28, 5.19, 5.05, 4.87, 4.75, 4.69]),
    steepness_speed: Spline([0.02, -0.02, -0.07, -0.13]),
    strike: Spline([-3.24, -3.19, -3.19, -3.18]),
    node: Spline([-8.67, -4.43, -1.80, -1.96]),
    phantoms: Spline([-36.86, -20.94, -5.04]),
    radiation: Spline([-0.23, 0.76, 1.80, 2.93, 4.23, 5.68, 6.43, 7.78, 9.99, 9.07, 7.48, 5.73, 3.61, 2.83, 3.43, 1.38, -0.30, -0.75, -1.50, -2.04, -1.98, -1.42, -0.85, -0.30]),
    string_loss: Spline([-0.01, 0.00, -0.00, -0.23, -0.25, 0.37, 1.50, 2.59]),
    string_loss_by_key: Spline([-2.70, -2.12, -0.90, 0.36, 1.80, 3.41]),
    bridge_loss: Spline([-1.94, -0.92, 0.11, 1.15, 2.11, 2.79, 3.16, 3.42, 3.38, 3.19, 2.94, 2.99, 3.19, 3.45, 3.82, 4.20, 4.56, 4.93]),
    bridge_loss_by_key: Spline([-1.84, -2.19, -1.90, -1.18, 0.27, 1.88, 3.04]),
    loss_speed: Spline([-0.29, -0.05, 0.28, 0.45, 0.47]),
    aftersound: Spline([-19.48, -18.73, -19.89, -19.78, -19.42, -19.67]),
    knock: Spline([-69.66, -70.58, -71.33, -72.27, -74.54, -71.72, -73.13, -77.04, -74.64, -81.03, -94.23, -108.41, -120.37, -129.31, -138.31]),
    knock_by_key: Spline([-11.73, -6.25, -0.98, 3.61, 8.43]),
    knock_tilt: Spline([-2.28, -0.83, 0.88, 2.97, 5.05]),
    knock_speed: Spline([5.65, 6.34, 7.24, 7.58, 8.26, 9.36, 9.77, 9.86]),
    knock_speed_by_key: Spline([1.27, 0.55, -0.30, -1.71]),
    knock_bend: Spline([1.56, 0.79, -0.08, -0.89]),
    board_loss: Spline([-4.34, -1.66, 1.52, 3.23, 3.52, 2.97, 2.39, 1.79]),
    board_spread: Spline([1.07, 1.83, 2.58, 2.88, 2.59, 2.14]),
    board_weight: Spline([1.62, 5.06, 8.37, 9.09, 6.73, 3.81]),
    thump: Spline([-48.90, -37.02, -30.34, -30.90, -30.28, -27.03, -25.29]),
    thump_by_key: Spline([8.73, 2.99, -3.39, -8.96]),
    thump_speed: Spline([6.47, 9.70, 12.92]),
};
