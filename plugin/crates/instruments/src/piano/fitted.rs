//! Written by `cargo xtask fit-piano`, from Bengt Nilsson's Headroom Piano (CC BY 4.0), a Yamaha C3.

use super::curves::{Curves, Spline};

/// The grand.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "a fitted number may lie near any constant")]
pub const GRAND: Curves = Curves {
    stiffness: Spline([-10.42, -12.78, -13.26, -10.92, -8.76, -6.67, -4.49]),
    stretch: Spline([-7.72, -0.61, 6.81, 14.94, 36.65]),
    level: Spline([-40.12, -34.95, -29.91, -24.74, -19.25, -15.14, -13.48, -11.59]),
    loudness: Spline([5.43, 7.35, 9.47, 11.93]),
    tilt: Spline([1.15, -0.25, -1.98, -4.05, -5.75, -6.87, -7.82]),
    tilt_speed: Spline([-0.28, 0.39, 1.24, 2.16, 2.89]),
    corner: Spline([11.51, 12.15, 12.62, 12.94, 13.17, 13.15, 13.12, 13.09, 12.99]),
    felt: Spline([1.04, 1.07, 1.01, 0.91, 0.79, 0.67, 0.54]),
    felt_bend: Spline([0.03, 0.01, -0.01, -0.05]),
    steepness: Spline([5.29, 5.23, 5.10, 4.91, 4.77, 4.69]),
    steepness_speed: Spline([0.08, 0.00, -0.08, -0.16]),
    strike: Spline([-3.25, -3.18, -3.16, -3.13]),
    node: Spline([-7.59, -3.45, -1.02, -1.09]),
    phantoms: Spline([-37.57, -20.77, -3.99]),
    radiation: Spline([-0.25, 0.85, 1.94, 3.01, 4.07, 5.13, 5.72, 7.41, 10.22, 9.37, 7.52, 5.78, 3.93, 3.22, 3.76, 1.54, -0.26, -0.92, -1.67, -2.22, -2.34, -1.86, -1.19, -0.49]),
    string_loss: Spline([0.36, -0.15, -0.55, -0.93, -0.82, 0.01, 1.34, 2.67]),
    string_loss_by_key: Spline([-1.65, -1.65, -0.64, 0.38, 1.80, 3.31]),
    bridge_loss: Spline([-1.70, -0.88, -0.05, 0.86, 1.82, 2.55, 2.96, 3.28, 3.27, 3.13, 2.99, 3.06, 3.12, 3.35, 3.72, 4.10, 4.48, 4.86]),
    bridge_loss_by_key: Spline([-1.87, -2.23, -1.85, -1.17, 0.20, 1.77, 2.96]),
    loss_speed: Spline([-0.29, -0.09, 0.21, 0.44, 0.52]),
    aftersound: Spline([-19.56, -18.60, -21.75, -22.09, -21.34, -20.43]),
    knock: Spline([-69.72, -70.57, -71.30, -71.84, -73.84, -71.67, -73.11, -77.32, -74.95, -81.11, -94.40, -108.38, -120.20, -129.09, -138.20]),
    knock_by_key: Spline([-11.13, -5.92, -0.84, 3.57, 8.98]),
    knock_tilt: Spline([-2.45, -0.84, 0.91, 3.04, 5.00]),
    knock_speed: Spline([5.74, 6.43, 7.32, 7.61, 8.28, 9.41, 9.79, 9.82]),
    knock_speed_by_key: Spline([1.16, 0.60, -0.14, -1.46]),
    knock_bend: Spline([1.52, 0.80, -0.07, -0.87]),
    board_loss: Spline([-4.26, -1.66, 1.51, 3.18, 3.44, 2.91, 2.31, 1.70]),
    board_spread: Spline([1.11, 1.94, 2.66, 2.94, 2.65, 2.19]),
    board_weight: Spline([1.46, 5.05, 8.38, 9.00, 6.53, 3.60]),
    thump: Spline([-48.52, -36.94, -30.50, -31.12, -30.46, -26.84, -24.87]),
    thump_by_key: Spline([8.88, 3.22, -3.19, -9.01]),
    thump_speed: Spline([6.82, 9.79, 12.74]),
};
