//! All the logic of Consort's page. A worklet has no threads, clock or files, so this uses none.

#[cfg(target_family = "wasm")]
mod exports;
mod player;
mod request;

pub use player::{BLOCK, Player};
pub use request::Request;
