//! What the tool prints.

use consort_measure::piano::{Note, loudness, median, power_db};

use crate::recordings::{DYNAMICS, Recording};

/// How far the piano lay from the recordings before this fit.
pub fn distances(recordings: &[Recording], rendered: &[Note]) {
    println!("velocity\tdB on the fitted keys\tdB on the others");
    for (_, velocity) in DYNAMICS {
        let [fitted, others] = [false, true].map(|is_left_out| {
            let is_meant =
                |note: &Recording| (note.velocity, note.is_left_out) == (velocity, is_left_out);
            let pairs =
                recordings.iter().zip(rendered).filter(|(recording, _)| is_meant(recording));
            let all: Vec<_> =
                pairs.map(|(recording, ours)| ours.distance(&recording.note)).collect();
            all.iter().sum::<f64>() / all.len() as f64
        });
        println!("{velocity}\t{fitted:.2}\t{others:.2}");
    }
}

/// A line for each key of the medium recordings. The piano's tests take their ranges from these.
pub fn ranges(recordings: &[Recording]) {
    println!("key\tcents\tstiffness\tlevel, dB\tfall by 1, 3 and 8 s, dB\tbeats, cents");
    for Recording { note, table, falls_db, .. } in
        recordings.iter().filter(|note| note.velocity == 90)
    {
        println!(
            "{}\t{:.1}\t{:.2e}\t{:.1}\t{:.1?}\t{:.2}",
            note.key,
            note.cents(),
            note.series().stiffness,
            power_db(loudness(table)),
            falls_db,
            median(note.beats_cents()),
        );
    }
}
