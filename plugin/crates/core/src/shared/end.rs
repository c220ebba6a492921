//! Lending one end of a channel to one user at a time.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use crossbeam_utils::atomic::AtomicCell;

/// This end of a ring or snapshot has a user already. It is free again once that user drops it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("this end of the ring or snapshot is in use")]
pub struct EndTaken;

/// Where an end waits while nobody uses it.
pub struct Home<T>(Arc<AtomicCell<Option<Box<T>>>>);

impl<T> Home<T> {
    pub fn new(end: T) -> Self {
        Self(Arc::new(AtomicCell::new(Some(Box::new(end)))))
    }

    pub fn lend(&self) -> Result<Lent<T>, EndTaken> {
        Ok(Lent { end: Some(self.0.take().ok_or(EndTaken)?), home: self.clone() })
    }
}

impl<T> Clone for Home<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

/// An end that goes home when dropped, ready for the processor that replaces a failed one.
pub struct Lent<T> {
    end: Option<Box<T>>,
    home: Home<T>,
}

impl<T> Deref for Lent<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.end.as_ref().expect("the end is held until the drop")
    }
}

impl<T> DerefMut for Lent<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.end.as_mut().expect("the end is held until the drop")
    }
}

impl<T> Drop for Lent<T> {
    fn drop(&mut self) {
        self.home.0.store(self.end.take());
    }
}
