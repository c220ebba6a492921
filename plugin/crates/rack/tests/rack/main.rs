//! The rack through its public interface, under an allocation guard.

mod contract;
mod controllers;
mod effects;
mod expression;
mod failure;
mod filters;
mod game;
mod input;
mod layers;
mod modulation;
mod oscillators;
mod patches;
mod pictures;
mod presets;
mod remote;
mod sampler;
mod sfx;
mod strings;
mod support;
mod synth;
mod wind;

#[global_allocator]
static ALLOCATOR: nice_assert_no_alloc::AllocDisabler = nice_assert_no_alloc::AllocDisabler;
