//! Seeded simulations of whole rooms: real sessions and a real relay, on a network that is made up.

mod forgery;
mod playing;
mod relay;
mod world;

#[global_allocator]
static ALLOCATOR: nice_assert_no_alloc::AllocDisabler = nice_assert_no_alloc::AllocDisabler;
