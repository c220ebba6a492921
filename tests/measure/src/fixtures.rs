//! Sample files for tests and benchmarks, written byte by byte so that they owe nothing to our readers.

use std::f64::consts::TAU;

/// A sine, with a peak of a half.
pub fn sine(hz: f64, rate: u32, frames: usize) -> Vec<f32> {
    (0..frames)
        .map(|frame| (0.5 * (TAU * hz * frame as f64 / f64::from(rate)).sin()) as f32)
        .collect()
}

/// A RIFF chunk.
pub fn chunk(id: &[u8; 4], body: &[u8]) -> Vec<u8> {
    [id, &(body.len() as u32).to_le_bytes()[..], body, &[0][..body.len() % 2]].concat()
}

fn words(numbers: &[u16]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn longs(numbers: &[u32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn shorts(samples: &[f32]) -> Vec<u8> {
    samples.iter().flat_map(|sample| ((sample * 32_768.0).round() as i16).to_le_bytes()).collect()
}

/// A WAV file.
#[derive(Clone, Default)]
pub struct Wav {
    /// Interleaved.
    pub samples: Vec<f32>,
    /// Samples a frame.
    pub channels: u16,
    /// Frames a second.
    pub rate: u32,
    /// 32-bit floats, or else 16 bits.
    pub is_float: bool,
    /// Its root key, and its loop's first and last frames.
    pub marks: Option<[u32; 3]>,
}

impl Wav {
    /// In 16 bits, with no marks.
    pub fn mono(samples: Vec<f32>, rate: u32) -> Self {
        Self { samples, channels: 1, rate, ..Self::default() }
    }

    /// The same, looped whole.
    pub fn looped(self, root_key: u32) -> Self {
        Self {
            marks: Some([root_key, 0, self.samples.len() as u32 / u32::from(self.channels) - 1]),
            ..self
        }
    }

    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        let (tag, width) = if self.is_float { (3, 4) } else { (1, 2) };
        let frame = self.channels * width;
        let format = [
            words(&[tag, self.channels]),
            longs(&[self.rate, self.rate * u32::from(frame)]),
            words(&[frame, 8 * width]),
        ];
        let data = match self.is_float {
            true => self.samples.iter().flat_map(|sample| sample.to_le_bytes()).collect(),
            false => shorts(&self.samples),
        };
        let marks = self.marks.map(|[key, first, last]| {
            chunk(b"smpl", &longs(&[0, 0, 0, key, 0, 0, 0, 1, 0, 0, 0, first, last, 0, 0]))
        });
        chunk(
            b"RIFF",
            &[
                b"WAVE".to_vec(),
                chunk(b"fmt ", &format.concat()),
                chunk(b"data", &data),
                marks.unwrap_or_default(),
            ]
            .concat(),
        )
    }
}

/// A zone of a [`SoundFont`].
#[derive(Clone, Default)]
pub struct Zone {
    /// Each generator's number and amount. The last names the sample.
    pub generators: Vec<(u16, i16)>,
    /// Each modulator's source, target, amount and second source.
    pub modulators: Vec<(u16, u16, i16, u16)>,
}

/// A SoundFont in which each preset has an instrument of its own.
#[derive(Clone, Default)]
pub struct SoundFont {
    /// At 44.1 kHz on key 60, and looped whole.
    pub samples: Vec<Vec<f32>>,
    /// Each preset's bank, number and zones.
    pub presets: Vec<(u16, u16, Vec<Zone>)>,
    /// Whether it has 24 bits.
    pub is_deep: bool,
}

impl SoundFont {
    /// The file.
    pub fn bytes(&self) -> Vec<u8> {
        let name = |text: String| format!("{text:\0<20}").into_bytes();
        let [
            mut sound,
            mut low,
            mut shdr,
            mut phdr,
            mut pbag,
            mut pgen,
            mut inst,
            mut ibag,
            mut imod,
            mut igen,
        ] = [const { Vec::new() }; 10];
        for (index, samples) in self.samples.iter().enumerate() {
            let (start, end) = (sound.len() as u32 / 2, (sound.len() / 2 + samples.len()) as u32);
            shdr.extend(
                [
                    name(format!("Sample {index}")),
                    longs(&[start, end, start, end, 44_100]),
                    words(&[60, 0, 1]),
                ]
                .concat(),
            );
            // A player that reads past a loop's end finds its start there.
            let padded: Vec<f32> =
                samples.iter().chain(samples.iter().cycle().take(46)).copied().collect();
            let deep =
                padded.iter().map(|sample| ((sample * 8_388_608.0).round() as i32).to_le_bytes());
            low.extend(deep.clone().map(|bytes| bytes[0]));
            sound.extend(if self.is_deep {
                deep.flat_map(|bytes| [bytes[1], bytes[2]]).collect()
            } else {
                shorts(&padded)
            });
        }
        shdr.extend([name("EOS".into()), vec![0; 26]].concat());
        for (index, (bank, number, zones)) in
            (0..).zip(self.presets.iter().chain([&(0, 0, vec![Zone::default()])]))
        {
            phdr.extend(
                [name(format!("Preset {index}")), words(&[*number, *bank, index]), vec![0; 12]]
                    .concat(),
            );
            pbag.extend(words(&[index, 0]));
            pgen.extend(words(&[41, index]));
            inst.extend(
                [name(format!("Instrument {index}")), words(&[ibag.len() as u16 / 4])].concat(),
            );
            for zone in zones {
                ibag.extend(words(&[igen.len() as u16 / 4, imod.len() as u16 / 10]));
                igen.extend(
                    zone.generators
                        .iter()
                        .flat_map(|&(number, amount)| words(&[number, amount as u16])),
                );
                imod.extend(zone.modulators.iter().flat_map(|&(source, target, amount, via)| {
                    words(&[source, target, amount as u16, via, 0])
                }));
            }
        }
        igen.extend([0; 4]);
        imod.extend([0; 10]);
        let list = |name: &[u8], chunks: &[(&[u8; 4], &[u8])]| {
            chunk(
                b"LIST",
                &chunks
                    .iter()
                    .fold(name.to_vec(), |body, (id, own)| [body, chunk(id, own)].concat()),
            )
        };
        let lists = [
            b"sfbk".to_vec(),
            list(
                b"INFO",
                &[(b"ifil", &words(&[2, 4])), (b"isng", b"EMU8000\0"), (b"INAM", b"Test\0\0")],
            ),
            list(b"sdta", &[(b"smpl", &*sound), (b"sm24", &*low)][..1 + usize::from(self.is_deep)]),
            list(
                b"pdta",
                &[
                    (b"phdr", &phdr),
                    (b"pbag", &pbag),
                    (b"pmod", &[0; 10]),
                    (b"pgen", &pgen),
                    (b"inst", &inst),
                    (b"ibag", &ibag),
                    (b"imod", &imod),
                    (b"igen", &igen),
                    (b"shdr", &shdr),
                ],
            ),
        ];
        chunk(b"RIFF", &lists.concat())
    }
}

/// A MIDI file of one track with these events, in which a tick is 1/192 s.
pub fn midi_file(events: &[u8]) -> Vec<u8> {
    let track = [events, b"\0\xFF\x2F\0"].concat();
    [&b"MThd\0\0\0\x06\0\0\0\x01\0\x60MTrk"[..], &(track.len() as u32).to_be_bytes(), &track]
        .concat()
}
