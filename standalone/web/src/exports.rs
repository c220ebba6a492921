//! The module's functions, which `page/engine.js` calls. Bytes cross in its own memory.

use std::cell::RefCell;
use std::mem::take;

use crate::Player;

struct Instance {
    player: Player,
    /// A request, and the file that comes with it.
    inboxes: [Vec<u8>; 2],
    answer: Vec<u8>,
}

thread_local! {
    static INSTANCE: RefCell<Option<Instance>> = const { RefCell::new(None) };
}

fn with<T>(work: impl FnOnce(&mut Instance) -> T) -> T {
    INSTANCE.with_borrow_mut(|instance| work(instance.as_mut().expect("`start` comes first")))
}

#[unsafe(no_mangle)]
extern "C" fn start(sample_rate: u32) {
    let player = Player::new(sample_rate);
    INSTANCE.set(Some(Instance { player, inboxes: Default::default(), answer: Vec::new() }));
}

/// Where so many bytes are to be written.
#[unsafe(no_mangle)]
extern "C" fn inbox(which: usize, length: usize) -> *mut u8 {
    with(|instance| {
        instance.inboxes[which] = vec![0; length];
        instance.inboxes[which].as_mut_ptr()
    })
}

/// Returns whether it went well. If not, the answer is the reason.
#[unsafe(no_mangle)]
extern "C" fn ask() -> bool {
    with(|instance| {
        let [request, file] = take(&mut instance.inboxes);
        let request = serde_json::from_slice(&request).map_err(anyhow::Error::from);
        let outcome = request.and_then(|request| instance.player.answer(request, file));
        let is_ok = outcome.is_ok();
        instance.answer = outcome.unwrap_or_else(|why| format!("{why:#}").into_bytes());
        is_ok
    })
}

#[unsafe(no_mangle)]
extern "C" fn answer() -> *const u8 {
    with(|instance| instance.answer.as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn answer_length() -> usize {
    with(|instance| instance.answer.len())
}

#[unsafe(no_mangle)]
extern "C" fn send(frame: f64, status: u8, first: u8, second: u8) {
    with(|instance| instance.player.send([status, first, second], frame as u64));
}

/// Where the block's left lies, with its right after that.
#[unsafe(no_mangle)]
extern "C" fn process(frame: f64) -> *const f32 {
    with(|instance| instance.player.process(frame as u64).as_flattened().as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn take_peak(side: usize) -> f32 {
    with(|instance| instance.player.take_peak(side))
}

/// Negative while no song plays.
#[unsafe(no_mangle)]
extern "C" fn progress() -> f32 {
    with(|instance| instance.player.progress().unwrap_or(-1.0))
}
