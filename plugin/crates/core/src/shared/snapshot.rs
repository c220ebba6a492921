use super::end::{EndTaken, Home, Lent};

/// The latest value, from one thread to another, with a sequence number. The reader never sees a
/// value half written, and old values are dropped on the writer's thread.
///
/// ```
/// let level = consort_core::Snapshot::new(0.1);
/// let (mut writer, mut reader) = (level.writer()?, level.reader()?);
/// writer.publish(&0.5);
/// assert_eq!(reader.changed(), Some(&0.5));
/// writer.publish(&0.5);
/// assert_eq!(reader.changed(), None);
/// assert_eq!((*reader.latest(), reader.sequence()), (0.5, 1));
/// # Ok::<(), consort_core::EndTaken>(())
/// ```
pub struct Snapshot<T: Send> {
    input: Home<Input<T>>,
    output: Home<triple_buffer::Output<Numbered<T>>>,
}

#[derive(Clone)]
struct Numbered<T> {
    sequence: u64,
    value: T,
}

struct Input<T: Send> {
    buffer: triple_buffer::Input<Numbered<T>>,
    last: Numbered<T>,
}

impl<T: Clone + PartialEq + Send> Snapshot<T> {
    /// A snapshot that holds `value`, with sequence number 0.
    pub fn new(value: T) -> Self {
        let last = Numbered { sequence: 0, value };
        let (buffer, output) = triple_buffer::triple_buffer(&last);
        Self { input: Home::new(Input { buffer, last }), output: Home::new(output) }
    }

    /// Both ends of a new snapshot, for whoever needs no handle to it.
    pub fn ends(value: T) -> (Writer<T>, Reader<T>) {
        let snapshot = Self::new(value);
        snapshot.writer().ok().zip(snapshot.reader().ok()).expect("a new snapshot's ends are free")
    }

    /// Claims the writing end.
    pub fn writer(&self) -> Result<Writer<T>, EndTaken> {
        self.input.lend().map(Writer)
    }

    /// Claims the reading end.
    pub fn reader(&self) -> Result<Reader<T>, EndTaken> {
        Ok(Reader { output: self.output.lend()?, seen: None })
    }
}

impl<T: Send> Clone for Snapshot<T> {
    fn clone(&self) -> Self {
        Self { input: self.input.clone(), output: self.output.clone() }
    }
}

/// The writing end of a [`Snapshot`].
pub struct Writer<T: Send>(Lent<Input<T>>);

impl<T: Clone + PartialEq + Send> Writer<T> {
    /// Makes `value` the latest, and returns whether it differs from the last. The same value again
    /// does nothing, and so wakes nobody. It copies with `clone_from`, so a vector that keeps its
    /// length can be published from the audio thread.
    pub fn publish(&mut self, value: &T) -> bool {
        let Input { buffer, last } = &mut *self.0;
        if last.value == *value {
            return false;
        }
        last.sequence += 1;
        last.value.clone_from(value);
        let back = buffer.input_buffer_mut();
        back.sequence = last.sequence;
        back.value.clone_from(value);
        buffer.publish();
        true
    }
}

/// The reading end of a [`Snapshot`].
pub struct Reader<T: Send> {
    output: Lent<triple_buffer::Output<Numbered<T>>>,
    seen: Option<u64>,
}

impl<T: Send> Reader<T> {
    /// The latest value.
    pub fn latest(&mut self) -> &T {
        &self.output.read().value
    }

    /// How many changes have been published.
    pub fn sequence(&mut self) -> u64 {
        self.output.read().sequence
    }

    /// The latest value, unless this method has returned it already.
    pub fn changed(&mut self) -> Option<&T> {
        let Numbered { sequence, value } = self.output.read();
        (self.seen.replace(*sequence) != Some(*sequence)).then_some(value)
    }
}
