//! A patch's attachments: choosing them, loading them, and the paths of those that are linked.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use consort_core::instrument::Kind;
use consort_core::{Attached, FileLink, Readiness, Resource, Storage};
use consort_formats::find::{self, Finder};

use super::{Patch, Remark};
use crate::{LAYER_KEYS, LAYERS};

const POLL: Duration = Duration::from_millis(1);

fn home() -> Option<PathBuf> {
    directories::BaseDirs::new().map(|folders| folders.home_dir().to_owned())
}

type Import = fn(&[u8]) -> Result<String, String>;

fn embed(path: &Path, import: Import) -> Result<String, String> {
    import(&consort_formats::read_file(path).map_err(|why| why.to_string())?)
}

fn with_copy(link: FileLink, import: Import) -> Result<FileLink, String> {
    let found = Finder::default().find(&link.path).map_err(|why| why.to_string())?;
    Ok(FileLink { copy: Some(embed(&found, import)?), size: None, ..link })
}

impl Patch {
    /// Does the slow part of taking up this patch, so that a rack won't have to. Linked files go on
    /// loading in the background.
    pub fn prepare(&self) {
        self.settings.attachments.iter().for_each(|attached| attached.0.prepare());
    }

    /// Prepares the patch, and waits up to `limit` for its linked files. Returns whether none is
    /// still loading.
    pub fn load_files(&self, limit: Duration) -> bool {
        self.prepare();
        let started = Instant::now();
        while self.settings.attachments.iter().any(|attached| attached.0.readiness().is_loading()) {
            if started.elapsed() >= limit {
                return false;
            }
            thread::sleep(POLL);
        }
        true
    }

    /// The indices of the attachments of the instrument that a layer runs. Layer A is 0.
    pub fn attachments_of(&self, layer: usize) -> std::ops::Range<usize> {
        let indices = &self.catalog.layers[layer];
        indices.selected(self.values()).map_or(0..0, |kind| indices.attachments[kind].clone())
    }

    /// The attachments of the layers' instruments that are a `T`, each with its index.
    pub fn in_use<T: Resource>(&self) -> impl Iterator<Item = (usize, &T)> {
        let all = (0..LAYERS).flat_map(|layer| self.attachments_of(layer));
        all.filter_map(|index| Some((index, self.attached(index).get()?)))
    }

    /// Whether any layer's instrument reads the rack's input.
    pub fn listens(&self) -> bool {
        (0..LAYERS).any(|layer| self.kind(layer).is_some_and(Kind::hears_the_input))
    }

    /// The first layer that plays what comes over the rack's wire.
    pub fn guest_layer(&self) -> Option<usize> {
        (0..LAYERS).find(|&layer| self.kind(layer).is_some_and(|kind| kind.is_guest))
    }

    /// The same, after the last empty layer has been made one if there is none.
    pub fn make_guest_layer(&mut self) -> Option<usize> {
        self.guest_layer().or_else(|| {
            let layer = (0..LAYERS).rfind(|&layer| self.kind(layer).is_none())?;
            let guest = self.catalog.kinds().iter().find(|kind| kind.is_guest)?.key;
            self.set(&format!("{}.processor", LAYER_KEYS[layer]), guest).ok().and(Some(layer))
        })
    }

    /// How far the files that a layer plays have come.
    pub fn readiness(&self, layer: usize) -> Readiness {
        let mut all = self.attachments_of(layer).map(|index| self.attached(index).0.readiness());
        all.find(|readiness| *readiness != Readiness::Ready).unwrap_or(Readiness::Ready)
    }

    /// What the attachment with this index stands for.
    pub fn attached(&self, index: usize) -> &Attached {
        &self.settings.attachments[index]
    }

    /// The text of the attachment with this index.
    pub fn attachment_text(&self, index: usize) -> &str {
        &self.texts[index]
    }

    /// Takes one attachment over from another patch, as [`choose`](Self::choose) would its text,
    /// without opening it again.
    pub fn adopt(&mut self, index: usize, other: &Self) -> Result<(), Remark> {
        self.hold(index, other.attached(index).clone(), other.texts[index].clone());
        self.make_heard(index)
    }

    /// Embeds a file in the attachment with this index or links it there, as that is declared, and
    /// otherwise does as [`choose`](Self::choose) does.
    pub fn choose_file(&mut self, index: usize, path: &Path) -> Result<(), Remark> {
        let attachment = &self.catalog.attachments()[index];
        let link = || FileLink::to(path).inspect(|link| find::trust(&link.path));
        let text = match attachment.declared.storage {
            Storage::Embedded(import) => embed(path, import),
            Storage::Linked => link().map(|link| link.to_string()),
            Storage::Copied(import) => {
                link().and_then(|link| with_copy(link, import)).map(|link| link.to_string())
            }
        };
        let unreadable = |why| Remark::unreadable(attachment, why);
        let text = text.map_err(unreadable)?;
        let attached = (attachment.declared.open)(&text).map_err(unreadable)?;
        // A copy that can't be played mustn't take the place of one that can.
        if let (Storage::Copied(_), Readiness::Failed(why)) =
            (attachment.declared.storage, attached.0.readiness())
        {
            return Err(Remark::Unplayable(why));
        }
        attached.0.note_chosen();
        self.hold(index, attached, text.into());
        self.make_heard(index)
    }

    /// Sets the attachment with this index as a user would: with whatever else makes it heard.
    pub fn choose(&mut self, index: usize, text: &str) -> Result<(), Remark> {
        self.attach(index, text)?;
        self.make_heard(index)
    }

    /// Makes the paths of linked files whole, for a patch that has been read from a file in `folder`.
    pub fn resolve_links(&mut self, folder: &Path) {
        let folder = std::path::absolute(folder.join(".")).unwrap_or_else(|_| folder.to_owned());
        self.relink(|link| link.resolved(&folder, home().as_deref()));
    }

    /// The text of a preset file in `folder`. Linked files that lie near it or in the user's home have
    /// relative paths.
    pub fn text_for(&self, folder: &Path) -> String {
        let mut patch = self.clone();
        patch.relink(|link| link.portable(folder, home().as_deref()));
        patch.to_string()
    }

    fn relink(&mut self, change: impl Fn(FileLink) -> FileLink) {
        for (index, attachment) in Arc::clone(&self.catalog).attachments().iter().enumerate() {
            if !matches!(attachment.declared.storage, Storage::Embedded(_))
                && !self.texts[index].is_empty()
            {
                let text = change(FileLink::parse(&self.texts[index])).to_string();
                self.attach(index, &text).expect("only the path has changed");
            }
        }
    }

    pub(super) fn attach(&mut self, index: usize, text: &str) -> Result<(), Remark> {
        let attachment = &self.catalog.attachments()[index];
        // A link that has been typed lacks its copy, and gets it once its path is whole.
        let completed = match attachment.declared.storage {
            Storage::Copied(import) => Some(FileLink::parse(text))
                .filter(|link| link.copy.is_none() && link.path.is_absolute())
                .and_then(|link| with_copy(link, import).ok()),
            _ => None,
        };
        let text: Arc<str> = completed.map_or_else(|| text.into(), |link| link.to_string().into());
        let attached =
            (attachment.declared.open)(&text).map_err(|why| Remark::unreadable(attachment, why))?;
        self.hold(index, attached, text);
        Ok(())
    }

    fn hold(&mut self, index: usize, attached: Attached, text: Arc<str>) {
        let older = std::mem::replace(&mut self.settings.attachments[index], attached);
        self.texts[index] = text;
        self.foreign.remove(&self.catalog.attachments()[index].key);
        if older.0.params() != self.attached(index).0.params() {
            self.fill_slots(index);
        }
    }

    fn make_heard(&mut self, index: usize) -> Result<(), Remark> {
        let catalog = Arc::clone(&self.catalog);
        let attachment = &catalog.attachments()[index];
        if let Some((layer, kind)) = attachment.prefix.split_once('.') {
            self.set(&format!("{layer}.processor"), kind)?;
        }
        let mut implied = attachment.declared.implies.iter();
        implied.try_for_each(|(key, value)| {
            self.set(&format!("{}.{key}", attachment.prefix), value).map(drop)
        })
    }
}
