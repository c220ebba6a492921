//! How long packets have lately taken to come.
//!
//! A transit is the time of arrival on the receiver's audio clock less the time of sending on the
//! sender's. It holds the unknown offset between the two, and so follows their drift.

const SPELL_S: f64 = 0.05;
/// Five seconds: how long a bad spell is remembered.
const SPELLS: usize = 100;
const MEAN_WEIGHT: f64 = 0.1;

#[derive(Clone, Copy)]
struct Spell {
    began_s: f64,
    fastest_s: f64,
    slowest_s: f64,
    sum_s: f64,
    count: f64,
}

pub struct Transits {
    /// How much longer than the fastest packets any is waited for.
    max_wait_s: f64,
    open: Option<Spell>,
    slowest_s: [f64; SPELLS],
    closed: usize,
    /// The transit to allow for, once two spells have been seen.
    pub allowed_s: Option<f64>,
    pub mean_s: f64,
}

impl Transits {
    pub fn new(max_wait_s: f64) -> Self {
        let slowest_s = [f64::MIN; SPELLS];
        Self { max_wait_s, open: None, slowest_s, closed: 0, allowed_s: None, mean_s: 0.0 }
    }

    /// `at_worst_s` is what the transit could have been, had the host's blocks fallen otherwise.
    pub fn add(&mut self, now_s: f64, transit_s: f64, at_worst_s: f64) {
        if let Some(spell) = self.open.take_if(|spell| now_s >= spell.began_s + SPELL_S) {
            self.close(spell);
        }
        let spell = self.open.get_or_insert(Spell {
            began_s: now_s,
            fastest_s: transit_s,
            slowest_s: transit_s,
            sum_s: 0.0,
            count: 0.0,
        });
        spell.fastest_s = spell.fastest_s.min(transit_s);
        spell.slowest_s = spell.slowest_s.max(at_worst_s);
        spell.sum_s += transit_s;
        spell.count += 1.0;
    }

    fn close(&mut self, spell: Spell) {
        let limit_s = spell.fastest_s + self.max_wait_s;
        self.slowest_s[self.closed % SPELLS] = spell.slowest_s.min(limit_s);
        self.closed += 1;
        // What lies past the limit is from before one of the clocks stood still.
        let (mut worst_s, mut second_s) = (f64::MIN, f64::MIN);
        for &slowest_s in self.slowest_s.iter().filter(|&&slowest_s| slowest_s <= limit_s) {
            (worst_s, second_s) = (worst_s.max(slowest_s), second_s.max(worst_s.min(slowest_s)));
        }
        // One hiccup is no reason to wait longer for the next five seconds. Two are.
        if second_s > f64::MIN {
            self.allowed_s = Some(second_s);
        }
        let change_s = spell.sum_s / spell.count - self.mean_s;
        let is_anew = self.closed == 1 || change_s.abs() > self.max_wait_s;
        self.mean_s += if is_anew { change_s } else { MEAN_WEIGHT * change_s };
    }
}
