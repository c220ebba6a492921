//! Written by `cargo xtask fit-piano`, from Bengt Nilsson's Headroom Piano (CC BY 4.0), a Yamaha C3.

use super::curves::{Curves, Spline};

/// The grand.
#[rustfmt::skip]
#[allow(clippy::approx_constant, reason = "a fitted number may lie near any constant")]
pub const GRAND: Curves = Curves {
    stiffness: Spline([-10.42, -12.78, -13.26, -10.92, -8.76, -6.67, -4.49]),
    stretch: Spline([-7.72, -0.61, 6.81, 14.94, 36.69]),
    level: Spline([-40.03, -34.90, -29.85, -24.65, -19.16, -15.02, -13.27, -11.20]),
    loudness: Spline([5.48, 7.39, 9.46, 11.90]),
    tilt: Spline([1.17, -0.24, -1.94, -3.92, -5.51, -6.53, -7.40]),
    tilt_speed: Spline([-0.34, 0.39, 1.31, 2.30, 3.09]),
    corner: Spline([11.52, 12.15, 12.60, 12.91, 13.13, 13.12, 13.09, 13.06, 12.97]),
    felt: Spline([1.05, 1.06, 0.99, 0.88, 0.77, 0.65, 0.54]),
    felt_bend: Spline([0.04, 0.02, -0.02, -0.06]),
    steepness: Spline([5.31, 5.24, 5.10, 4.91, 4.77, 4.68]),
    steepness_speed: Spline([0.06, 0.01, -0.06, -0.13]),
    strike: Spline([-3.24, -3.18, -3.17, -3.15]),
    node: Spline([-8.51, -4.00, -1.60, -1.87]),
    phantoms: Spline([-37.57, -20.77, -3.99]),
    radiation: Spline([-0.25, 0.76, 1.79, 2.90, 4.12, 5.48, 6.20, 7.66, 10.16, 9.26, 7.45, 5.67, 3.69, 2.91, 3.44, 1.32, -0.33, -0.85, -1.51, -2.02, -2.06, -1.52, -0.88, -0.28]),
    string_loss: Spline([-0.01, -0.08, -0.14, -0.38, -0.42, 0.32, 1.56, 2.73]),
    string_loss_by_key: Spline([-2.50, -2.10, -0.93, 0.25, 1.66, 3.27]),
    bridge_loss: Spline([-1.99, -0.98, 0.04, 1.07, 2.04, 2.73, 3.08, 3.33, 3.29, 3.14, 2.97, 3.03, 3.18, 3.45, 3.84, 4.24, 4.61, 4.98]),
    bridge_loss_by_key: Spline([-1.88, -2.25, -1.93, -1.21, 0.19, 1.78, 2.98]),
    loss_speed: Spline([-0.27, -0.07, 0.21, 0.40, 0.47]),
    aftersound: Spline([-19.69, -18.77, -20.18, -20.11, -19.66, -19.69]),
    knock: Spline([-69.67, -70.56, -71.36, -72.19, -74.37, -71.77, -73.10, -77.06, -74.67, -81.02, -94.27, -108.38, -120.34, -129.29, -138.31]),
    knock_by_key: Spline([-11.65, -6.17, -0.91, 3.55, 8.52]),
    knock_tilt: Spline([-2.37, -0.85, 0.84, 2.96, 5.06]),
    knock_speed: Spline([5.63, 6.34, 7.28, 7.63, 8.28, 9.38, 9.78, 9.85]),
    knock_speed_by_key: Spline([1.22, 0.56, -0.23, -1.63]),
    knock_bend: Spline([1.54, 0.75, -0.13, -0.91]),
    board_loss: Spline([-4.28, -1.66, 1.47, 3.19, 3.46, 2.88, 2.30, 1.72]),
    board_spread: Spline([1.10, 1.90, 2.63, 2.93, 2.64, 2.18]),
    board_weight: Spline([1.54, 5.09, 8.40, 9.03, 6.65, 3.80]),
    thump: Spline([-48.88, -37.01, -30.34, -30.92, -30.30, -26.97, -25.23]),
    thump_by_key: Spline([8.73, 3.02, -3.31, -8.97]),
    thump_speed: Spline([6.54, 9.75, 12.92]),
};
