//! The player with no browser, for `cargo xtask cross` to run on a CPU that has none of the program's
//! system libraries. It takes a song, a preset or a sampler's file, the seconds and the output, and
//! prints how the player stands.

use std::{env, fs};

use anyhow::{Result, bail};
use consort_web::{Player, Request};

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).collect();
    let [song, sound, seconds, output] = &args[..] else { bail!("expected four arguments") };
    let mut player = Player::new(48_000);
    player.answer(Request::Open(song.clone()), fs::read(song)?)?;
    let state = match fs::read(sound) {
        Ok(bytes) => player.answer(Request::Open(sound.clone()), bytes),
        Err(_) => player.answer(Request::Preset(sound.clone()), Vec::new()),
    };
    println!("{}", String::from_utf8(state?)?);
    Ok(fs::write(output, player.answer(Request::Render(Some(seconds.parse()?)), Vec::new())?)?)
}
