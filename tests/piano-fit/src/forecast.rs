//! What the bands of a note will measure, worked out from its modes. That is a hundred times as quick
//! as rendering it.

use consort_measure::piano::{BANDS, STRETCHES_S, Table, band_edge_hz, power_db};
use consort_rack::core::dsp::SimdLevel;
use consort_rack::core::dsp::modal::{self, Mode};
use consort_rack::instruments::piano::Model;
use consort_rack::instruments::strings::{Knock, Noise, Stroke};

use crate::recordings::FALLS_S;

/// Where a stretch is sampled, and the share of a Hann window's power round each place.
const SAMPLES: [(f64, f64); 4] = [(0.262, 0.135), (0.425, 0.365), (0.575, 0.365), (0.738, 0.135)];

pub type Bands = [f64; BANDS];

pub struct Forecast {
    strings: Vec<Mode>,
    knock: Vec<Mode>,
}

impl Forecast {
    pub fn new(model: Model<'_>, key: u8, velocity: u8) -> Self {
        let stroke = Stroke { pitch: key.into(), velocity: f32::from(velocity) / 127.0, soft: 0.0 };
        let (mut strings, mut board) = (Vec::new(), Vec::new());
        model.course(SimdLevel::best(), stroke, |mode| strings.push(mode));
        model.body(|mode| board.push(mode));
        let Knock { first, by_hz } = model.noise(Noise::Stroke(stroke)).expect("the knock is on");
        for (place, mode) in board.iter_mut().enumerate() {
            mode.amplitude *= if place < Knock::<()>::FIRST_MODES { first } else { by_hz(mode.hz) };
        }
        Self { strings, knock: board }
    }

    /// The knock alone.
    pub fn knock(&self, from_s: f64, to_s: f64) -> Bands {
        let mut bands = [0.0; BANDS];
        self.knock.chunks(1).for_each(|mode| add(mode, [from_s, to_s], &mut bands));
        bands
    }

    /// As [`Note::falls_db`](consort_measure::piano::Note::falls_db), but as a mean, which has a slope.
    pub fn falls_db(&self) -> [f64; FALLS_S.len()] {
        let first = || modal::partials(&self.strings).take(6).filter(|modes| modes[0].hz < 3000.0);
        let level = |modes, from_s, to_s| power_db(mean_power(modes, [from_s, to_s]));
        FALLS_S.map(|time_s| {
            let fall = |modes| level(modes, 0.0, 0.3) - level(modes, 0.8 * time_s, 1.2 * time_s);
            first().map(fall).sum::<f64>() / first().count() as f64
        })
    }

    /// All the stretches of the note.
    pub fn table(&self) -> Table {
        std::array::from_fn(|stretch| self.whole(STRETCHES_S[stretch], STRETCHES_S[stretch + 1]))
    }

    /// Strings and knock.
    fn whole(&self, from_s: f64, to_s: f64) -> Bands {
        let mut bands = self.knock(from_s, to_s);
        for partial in modal::partials(&self.strings) {
            add(partial, [from_s, to_s], &mut bands);
        }
        bands
    }
}

fn mean_power(modes: &[Mode], [from_s, to_s]: [f64; 2]) -> f64 {
    let at = |place: f64| f64::from(modal::power(modes, (from_s + place * (to_s - from_s)) as f32));
    SAMPLES.iter().map(|&(place, weight)| weight * at(place)).sum()
}

/// Adds modes that lie close enough to beat.
fn add(modes: &[Mode], [from_s, to_s]: [f64; 2], bands: &mut Bands) {
    if modes.iter().all(|mode| f64::from(mode.loss) * from_s > 12.0) {
        return;
    }
    let power = mean_power(modes, [from_s, to_s]);

    // A window spreads a sine over its neighbours, about as a logistic curve of this scale does.
    let (hz, scale_hz) = (f64::from(modes[0].hz), 0.3 / (to_s - from_s));
    let below = |band: usize| 1.0 / (1.0 + ((hz - band_edge_hz(band)) / scale_hz).exp());
    let own = (2.0 * (hz / band_edge_hz(0)).log2()).max(0.0) as usize;
    let reach = if hz < 400.0 { 2 } else { 1 };
    for (band, sum) in
        bands.iter_mut().enumerate().take(own + reach + 1).skip(own.saturating_sub(reach))
    {
        *sum += power * (below(band + 1) - below(band));
    }
}
