//! The bundled products, used as hosts and people use them.

mod clap_plugin;
mod command_line;
#[cfg(target_os = "linux")]
mod jack_playback;
mod midi_files;
mod same_bytes;
mod support;
mod tables_and_tunings;
mod vst3_plugin;
