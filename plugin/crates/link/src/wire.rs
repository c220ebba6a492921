//! The datagrams between a member and its relay.

/// The wire format's version. Datagrams of any other are dropped.
pub const VERSION: u8 = 1;
const MAGIC: [u8; 3] = [b'C', b'L', VERSION];
/// With IPv6's and UDP's headers, this fits the 1,280 bytes that every path carries.
pub const MAX_DATAGRAM: usize = 1200;

/// A member's random number, which only those who see its traffic know. So nobody else can speak
/// for its address, or for its relay's.
pub type Ticket = [u8; 8];
/// Only the holder of an address can get the relay's cookie for it.
pub type Cookie = [u8; 16];

/// A room, as its relay knows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label {
    /// A hash of the name.
    pub name: [u8; 16],
    /// It follows from the key, so those with another passphrase sit apart.
    pub circle: [u8; 16],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    /// Ask again, with the cookie.
    Retry,
    Seated,
    /// Seated, while the same name is in use with another passphrase.
    SeatedApart,
    RoomFull,
    RelayFull,
}

impl Verdict {
    const ALL: [Self; 5] =
        [Self::Retry, Self::Seated, Self::SeatedApart, Self::RoomFull, Self::RelayFull];
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Datagram<'a> {
    /// Asks for a seat, or keeps one.
    Join(Label, Cookie),
    /// The reply to a `Join`. It is shorter, so the relay amplifies nothing.
    Answer(Verdict, Cookie),
    /// A sealed message, for the room's other members.
    Sealed(&'a [u8]),
    Leave,
}

impl<'a> Datagram<'a> {
    pub fn parse(bytes: &'a [u8]) -> Option<(Ticket, Self)> {
        let mut rest = bytes.strip_prefix(&MAGIC).filter(|_| bytes.len() <= MAX_DATAGRAM)?;
        let (ticket, [kind]) = (take(&mut rest)?, take(&mut rest)?);
        let datagram = match kind {
            0 => {
                let label = Label { name: take(&mut rest)?, circle: take(&mut rest)? };
                Self::Join(label, take(&mut rest)?)
            }
            1 => {
                let [verdict] = take(&mut rest)?;
                Self::Answer(*Verdict::ALL.get(usize::from(verdict))?, take(&mut rest)?)
            }
            2 => Self::Sealed(std::mem::take(&mut rest)),
            3 => Self::Leave,
            _ => return None,
        };
        rest.is_empty().then_some((ticket, datagram))
    }

    /// Replaces what `out` holds.
    pub fn write(self, ticket: Ticket, out: &mut Vec<u8>) -> &[u8] {
        out.clear();
        put(out, &[&MAGIC, &ticket]);
        match self {
            Self::Join(label, cookie) => put(out, &[&[0], &label.name, &label.circle, &cookie]),
            Self::Answer(verdict, cookie) => put(out, &[&[1, verdict as u8], &cookie]),
            Self::Sealed(sealed) => put(out, &[&[2], sealed]),
            Self::Leave => out.push(3),
        }
        out
    }
}

/// Cuts a field off the front.
pub fn take<const N: usize>(bytes: &mut &[u8]) -> Option<[u8; N]> {
    let (field, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(*field)
}

pub fn put(out: &mut Vec<u8>, fields: &[&[u8]]) {
    fields.iter().for_each(|field| out.extend_from_slice(field));
}
