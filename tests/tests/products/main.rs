//! The bundled products, used as hosts and people use them.

#[cfg(target_os = "linux")]
mod app;
mod clap_plugin;
mod command_line;
#[cfg(target_os = "linux")]
mod disk_trouble;
mod game;
#[cfg(target_os = "linux")]
mod input;
#[cfg(target_os = "linux")]
mod jack_playback;
#[cfg(target_os = "linux")]
mod jack_studio;
mod link;
mod lua;
mod midi_files;
#[cfg(target_os = "linux")]
mod plugin_window;
mod same_bytes;
mod sampled;
mod saved_formats;
#[cfg(target_os = "linux")]
mod screen;
mod script_examples;
mod script_failures;
mod script_faust;
mod script_projects;
mod support;
mod tables_and_tunings;
mod vst3_plugin;
