use std::ops::Deref;
use std::sync::Arc;

/// Large read-only data, such as a sample, shared and never copied.
///
/// The engine keeps a processor's argument for as long as the processor lives, so a blob in it is
/// never freed on the audio thread.
///
/// ```
/// let samples = consort_core::Blob::from(vec![0.0_f32; 48_000]);
/// assert_eq!(samples.clone().as_ptr(), samples.as_ptr());
/// ```
#[derive(Debug)]
pub struct Blob<T>(Arc<Vec<T>>);

impl<T> From<Vec<T>> for Blob<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Arc::new(items))
    }
}

impl<T> Clone for Blob<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> Deref for Blob<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

/// Blobs are equal when they are the same data, which takes no reading of it.
impl<T> PartialEq for Blob<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
