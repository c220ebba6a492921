//! The rack through its public interface, under an allocation guard.

mod contract;
mod failure;
mod layers;
mod patches;
mod remote;
mod support;
mod synth;

#[global_allocator]
static ALLOCATOR: nice_assert_no_alloc::AllocDisabler = nice_assert_no_alloc::AllocDisabler;
