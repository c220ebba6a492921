//! From a passphrase to sealed messages.
//!
//! Each session draws a random id, and its key follows from that and the room's. Its nonces count up
//! from zero, so no pair of key and nonce recurs among senders, sessions or restarts.

use argon2::{Algorithm, Argon2, Params, Version};
use blake2::Blake2bMac;
use blake2::digest::{Mac, consts::U32};
use chacha20poly1305::{AeadInOut, ChaCha20Poly1305, KeyInit, Nonce};
use unicode_normalization::UnicodeNormalization;
use zeroize::Zeroizing;

use crate::Error;
use crate::message::Message;
use crate::wire::{Label, put, take};

pub const MAX_NAME_BYTES: usize = 128;
pub const MAX_PASSPHRASE_BYTES: usize = 1024;
/// RFC 9106's costs for when memory is scarce, in one lane.
const MEMORY_KIB: u32 = 64 * 1024;
const PASSES: u32 = 3;
const SALT_PREFIX: &str = "Consort link 1, room ";

pub type SenderId = [u8; 16];

/// A room's name and passphrase, turned into its key. It can't be printed or saved.
#[derive(Clone)]
pub struct Room {
    key: Zeroizing<[u8; 32]>,
    pub(crate) label: Label,
}

impl Room {
    /// This is slow on purpose and needs 64 MiB, so keep it off the audio and window threads. It
    /// opens no socket.
    pub fn new(name: &str, passphrase: &str) -> Result<Self, Error> {
        Self::check_name(name)?;
        if !(1..=MAX_PASSPHRASE_BYTES).contains(&passphrase.len()) {
            return Err(Error::Passphrase);
        }
        // Systems differ in how they encode an accent.
        let [name, passphrase] =
            [name.trim(), passphrase].map(|text| Zeroizing::new(text.nfc().collect::<String>()));
        let (mut key, salt) = (Zeroizing::new([0; 32]), [SALT_PREFIX, &name].concat());
        Params::new(MEMORY_KIB, PASSES, 1, None)
            .map(|params| Argon2::new(Algorithm::Argon2id, Version::V0x13, params))
            .and_then(|argon| {
                argon.hash_password_into(passphrase.as_bytes(), salt.as_bytes(), &mut *key)
            })
            .map_err(Error::Derivation)?;
        Ok(Self::with_key(&name, key))
    }

    /// Refuses a name that [`new`](Self::new) would, before a passphrase is asked for.
    pub fn check_name(name: &str) -> Result<(), Error> {
        match name.trim().len() {
            1..=MAX_NAME_BYTES => Ok(()),
            bytes => Err(Error::RoomName(bytes)),
        }
    }

    pub(crate) fn with_key(name: &str, key: Zeroizing<[u8; 32]>) -> Self {
        let name = tag(&[0; 32], &[b"name", name.as_bytes()]);
        Self { label: Label { name, circle: tag(&key, &[b"circle"]) }, key }
    }

    pub(crate) fn sender_key(&self, id: SenderId) -> SenderKey {
        let key = Zeroizing::new(tag::<32>(&self.key, &[b"sender", &id]));
        SenderKey(ChaCha20Poly1305::new((&*key).into()))
    }
}

/// The first bytes of a keyed hash.
pub fn tag<const N: usize>(key: &[u8; 32], parts: &[&[u8]]) -> [u8; N] {
    let mut mac = Blake2bMac::<U32>::new_from_slice(key).expect("BLAKE2b takes up to 64 bytes");
    parts.iter().for_each(|part| mac.update(part));
    *mac.finalize().into_bytes().first_chunk().expect("no tag is longer than the hash")
}

pub fn random<const N: usize>() -> Result<[u8; N], Error> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(Error::Randomness)?;
    Ok(bytes)
}

fn nonce(counter: u64) -> Nonce {
    let mut nonce = Nonce::default();
    nonce[4..].copy_from_slice(&counter.to_le_bytes());
    nonce
}

/// A sealed message. Its sender picks the key and its counter the nonce, so neither can be changed.
pub struct Envelope<'a> {
    pub sender: SenderId,
    pub counter: u64,
    ciphertext: &'a [u8],
    tag: [u8; 16],
}

impl<'a> Envelope<'a> {
    pub fn parse(mut rest: &'a [u8]) -> Option<Self> {
        let (sender, counter) = (take(&mut rest)?, u64::from_le_bytes(take(&mut rest)?));
        let (ciphertext, &tag) = rest.split_last_chunk()?;
        Some(Self { sender, counter, ciphertext, tag })
    }
}

/// Opens one sender's messages.
pub struct SenderKey(ChaCha20Poly1305);

impl SenderKey {
    pub fn open<'a>(&self, envelope: &Envelope, text: &'a mut Vec<u8>) -> Option<Message<'a>> {
        envelope.ciphertext.clone_into(text);
        let (nonce, tag) = (nonce(envelope.counter), envelope.tag.into());
        self.0.decrypt_inout_detached(&nonce, &[], text.as_mut_slice().into(), &tag).ok()?;
        Message::parse(text)
    }
}

/// Seals a session's messages. It can't be cloned or given an id, which would repeat nonces.
pub struct Sealer {
    id: SenderId,
    key: SenderKey,
    counter: u64,
    sealed: Vec<u8>,
}

impl Sealer {
    pub fn new(room: &Room) -> Result<Self, Error> {
        let id = random()?;
        Ok(Self { id, key: room.sender_key(id), counter: 0, sealed: Vec::new() })
    }

    pub fn id(&self) -> SenderId {
        self.id
    }

    pub fn seal(&mut self, message: Message) -> &[u8] {
        self.sealed.clear();
        put(&mut self.sealed, &[&self.id, &self.counter.to_le_bytes()]);
        let header = self.sealed.len();
        message.write(&mut self.sealed);
        let text = &mut self.sealed[header..];
        let tag = self.key.0.encrypt_inout_detached(&nonce(self.counter), &[], text.into());
        self.sealed.extend(tag.expect("a message is far shorter than the cipher's limit"));
        self.counter += 1;
        &self.sealed
    }
}
