//! What the instruments' routings can follow.

/// What can move a control. LFOs, the key and the random value run from −1 to 1, and the others
/// from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Source {
    None,
    Envelope(usize),
    Lfo(usize),
    Velocity,
    /// 0 on C4, and 1 five octaves above.
    Key,
    Pressure,
    Timbre,
    Wheel,
    /// Drawn once for each note.
    Random,
    Macro(usize),
}

impl Source {
    /// In the order of a routing's choices.
    pub const NAMES: &[(&str, Self)] = &[
        ("none", Self::None),
        ("env1", Self::Envelope(0)),
        ("env2", Self::Envelope(1)),
        ("env3", Self::Envelope(2)),
        ("lfo1", Self::Lfo(0)),
        ("lfo2", Self::Lfo(1)),
        ("lfo3", Self::Lfo(2)),
        ("lfo4", Self::Lfo(3)),
        ("velocity", Self::Velocity),
        ("key", Self::Key),
        ("pressure", Self::Pressure),
        ("timbre", Self::Timbre),
        ("wheel", Self::Wheel),
        ("random", Self::Random),
        ("macro1", Self::Macro(0)),
        ("macro2", Self::Macro(1)),
        ("macro3", Self::Macro(2)),
        ("macro4", Self::Macro(3)),
        ("macro5", Self::Macro(4)),
        ("macro6", Self::Macro(5)),
        ("macro7", Self::Macro(6)),
        ("macro8", Self::Macro(7)),
    ];

    /// Whether it swings both ways.
    pub fn is_bipolar(self) -> bool {
        matches!(self, Self::Lfo(_) | Self::Key | Self::Random)
    }
}
