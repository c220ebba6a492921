//! The plugin as the editor sees it, and the editor's words to the host.
//!
//! Under X11 the window has a thread of its own, while a VST3 host may be spoken to only from its
//! main thread. So an edit takes effect at once, and what the host is to hear of it waits.

use std::sync::{Arc, Mutex};

use consort_editor::{Change, Host};
use consort_rack::core::lock;
use consort_rack::{Patch, Remote};
use nice_plug::context::gui::GuiContext;

use crate::params::HostParams;

enum Word {
    Begin,
    Set(f32),
    End,
}

/// Clones are the same link.
#[derive(Clone)]
pub struct Link {
    params: Arc<HostParams>,
    /// Each with its parameter's index.
    unsaid: Arc<Mutex<Vec<(usize, Word)>>>,
}

impl Link {
    pub fn new(params: Arc<HostParams>) -> Self {
        Self { params, unsaid: Arc::default() }
    }

    pub fn has_news_for_host(&self) -> bool {
        !lock(&self.unsaid).is_empty() || self.params.has_news_for_host()
    }

    /// For the host's main thread.
    pub fn tell_host(&self, host: &GuiContext) {
        let unsaid = std::mem::take(&mut *lock(&self.unsaid));
        for (index, word) in unsaid {
            let param = &self.params.params[index];
            match word {
                Word::Begin => param.begin_gesture(host),
                Word::Set(plain) => param.tell(host, plain),
                Word::End => param.end_gesture(host),
            }
        }
        self.params.tell_host(host);
    }
}

impl Host for Link {
    fn patch(&mut self) -> Patch {
        self.params.patch()
    }

    fn has_restored(&mut self) -> bool {
        self.params.take_restored()
    }

    fn begin_gesture(&mut self, index: usize) {
        lock(&self.unsaid).push((index, Word::Begin));
    }

    fn set(&mut self, index: usize, value: f32) {
        let (plain, mut unsaid) = (self.params.set(index, value), lock(&self.unsaid));
        // The host plays each value back to us, and one that is out of date would be heard.
        unsaid.retain(|word| !matches!(word, (own, Word::Set(_)) if *own == index));
        unsaid.push((index, Word::Set(plain)));
    }

    fn end_gesture(&mut self, index: usize) {
        lock(&self.unsaid).push((index, Word::End));
    }

    fn replace(&mut self, patch: &Patch, change: Change) {
        // The values that wait are out of date, and the patch's are told in their place.
        let is_set = |word: &mut (usize, Word)| matches!(word.1, Word::Set(_));
        let untold: Vec<_> =
            lock(&self.unsaid).extract_if(.., is_set).map(|(index, _)| index).collect();
        self.params.replace(patch, change, untold);
    }

    fn remote(&self) -> &Mutex<Option<Remote>> {
        &self.params.remote
    }
}
