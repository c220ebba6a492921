//! What was wrong with one key of a patch.

use crate::AttachmentKey;

/// Something in a patch that couldn't be taken as it stood.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "each message says what its variant means")]
pub enum Remark {
    #[error("there is no parameter `{}`; the nearest is `{nearest}`", key.escape_debug())]
    UnknownKey { key: String, nearest: String },
    #[error("`{key}` can't be `{}`; it takes {takes}", given.escape_debug())]
    Unusable { key: String, given: String, takes: String },
    #[error("`{key}` can't be used: {why}; it takes {takes}")]
    Unreadable { key: String, why: String, takes: String },
    #[error("{0}")]
    Unplayable(String),
    #[error("{given} is out of range for `{key}`, which is set to {used}")]
    Clamped { key: String, given: String, used: String },
    #[error("the patch has format {0}, from a newer Consort; what this one doesn't know is kept")]
    NewerFormat(i64),
    #[error("{0} more keys are unknown")]
    MoreUnknownKeys(usize),
}

impl Remark {
    pub(super) fn unreadable(attachment: &AttachmentKey, why: String) -> Self {
        Self::Unreadable { key: attachment.key.clone(), why, takes: attachment.declared.takes() }
    }

    /// Whether a default plays in place of what the patch asks for, which makes it another sound.
    pub fn changes_the_sound(&self) -> bool {
        matches!(self, Self::Unusable { .. } | Self::Unreadable { .. })
    }
}
