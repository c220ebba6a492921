use super::end::{EndTaken, Home, Lent};

/// Records in order, from one thread to another.
///
/// ```
/// let ring = consort_core::Ring::new(2);
/// let (mut sender, mut receiver) = (ring.sender()?, ring.receiver()?);
/// assert_eq!([sender.send('a'), sender.send('b'), sender.send('c')], [Ok(()), Ok(()), Err('c')]);
/// assert_eq!((receiver.waiting(), receiver.receive()), (2, Some('a')));
/// # Ok::<(), consort_core::EndTaken>(())
/// ```
pub struct Ring<T> {
    producer: Home<rtrb::Producer<T>>,
    consumer: Home<rtrb::Consumer<T>>,
}

impl<T> Ring<T> {
    /// A ring with room for `capacity` records.
    pub fn new(capacity: usize) -> Self {
        let (producer, consumer) = rtrb::RingBuffer::new(capacity);
        Self { producer: Home::new(producer), consumer: Home::new(consumer) }
    }

    /// Both ends of a new ring, for whoever needs no handle to it.
    pub fn ends(capacity: usize) -> (Sender<T>, Receiver<T>) {
        let ring = Self::new(capacity);
        ring.sender().ok().zip(ring.receiver().ok()).expect("a new ring's ends are free")
    }

    /// Claims the sending end.
    pub fn sender(&self) -> Result<Sender<T>, EndTaken> {
        self.producer.lend().map(Sender)
    }

    /// Claims the receiving end.
    pub fn receiver(&self) -> Result<Receiver<T>, EndTaken> {
        self.consumer.lend().map(Receiver)
    }
}

impl<T> Clone for Ring<T> {
    fn clone(&self) -> Self {
        Self { producer: self.producer.clone(), consumer: self.consumer.clone() }
    }
}

/// The sending end of a [`Ring`].
pub struct Sender<T>(Lent<rtrb::Producer<T>>);

impl<T> Sender<T> {
    /// Adds a record, or gives it back if the ring is full.
    pub fn send(&mut self, record: T) -> Result<(), T> {
        self.0.push(record).map_err(|rtrb::PushError::Full(record)| record)
    }

    /// How many more records fit.
    pub fn room(&self) -> usize {
        self.0.slots()
    }
}

/// The receiving end of a [`Ring`].
pub struct Receiver<T>(Lent<rtrb::Consumer<T>>);

impl<T> Receiver<T> {
    /// Takes the oldest record.
    pub fn receive(&mut self) -> Option<T> {
        self.0.pop().ok()
    }

    /// Takes the oldest record if `is_due` accepts it.
    pub fn receive_if(&mut self, is_due: impl FnOnce(&T) -> bool) -> Option<T> {
        if is_due(self.0.peek().ok()?) { self.receive() } else { None }
    }

    /// How many records wait.
    pub fn waiting(&self) -> usize {
        self.0.slots()
    }
}
