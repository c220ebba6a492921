//! The compiler that all scripts share, and the thread whose ticks let a running one be stopped.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use wasmtime::{Config, Engine, Module, Result};

/// The most memory of one script, with all its voices.
pub const MAX_MEMORY_BYTES: usize = 128 << 20;
/// Scripts run on the host's audio thread, whose stack may be as small as 512 KiB.
const MAX_STACK_BYTES: usize = 128 << 10;
const MAX_COMPILING_THREADS: usize = 4;
/// How often a running script has its time checked.
pub const TICK: Duration = Duration::from_millis(2);
/// The ticks stop once no script has run for this many.
const IDLE_TICKS: usize = 25;
/// They never stop altogether, in case a thread was suspended just as it entered a script.
const IDLE_TICK: Duration = Duration::from_millis(500);

pub struct Runtime {
    pub engine: Engine,
    signals: Arc<Signals>,
    ticker: Option<JoinHandle<()>>,
}

#[derive(Default)]
struct Signals {
    is_needed: AtomicBool,
    is_closing: AtomicBool,
}

impl Runtime {
    pub fn shared() -> Arc<Self> {
        static SHARED: Mutex<Weak<Runtime>> = Mutex::new(Weak::new());
        crate::shared(&SHARED, || Arc::new(Self::new()))
    }

    fn new() -> Self {
        let mut config = Config::new();
        config
            // Signal handlers and the unwinder's tables are the host's, and outlive a plugin.
            .signals_based_traps(false)
            .macos_use_mach_ports(false)
            .native_unwind_info(cfg!(windows))
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .epoch_interruption(true)
            .max_wasm_stack(MAX_STACK_BYTES)
            // Its results differ from one CPU to the next.
            .wasm_relaxed_simd(false)
            .wasm_memory64(false)
            .wasm_multi_memory(false)
            // Memory that never moves lets the code keep its address in a register.
            .memory_reservation(MAX_MEMORY_BYTES as u64)
            .memory_may_move(false)
            .memory_guard_size(0)
            .memory_init_cow(false)
            .table_lazy_init(false);
        let engine = Engine::new(&config).expect("the configuration is sound");
        let signals = Arc::<Signals>::default();
        let (ticked, told) = (engine.clone(), Arc::clone(&signals));
        let ticker = thread::Builder::new().name("consort-ticker".into());
        let ticker = ticker.spawn(move || tick(&ticked, &told)).expect("a thread can be started");
        Self { engine, signals, ticker: Some(ticker) }
    }

    /// On threads that end with the job, since rayon's own would outlive a plugin's code.
    pub fn compile(&self, bytes: &[u8]) -> Result<Module> {
        let threads =
            thread::available_parallelism().map_or(1, usize::from).min(MAX_COMPILING_THREADS);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads);
        pool.build_scoped(
            |thread| thread.run(),
            |pool| pool.install(|| Module::from_binary(&self.engine, bytes)),
        )?
    }

    /// Has the ticks go on for a while. This never waits.
    #[inline]
    pub fn keep_ticking(&self) {
        if !self.signals.is_needed.load(SeqCst) {
            self.signals.is_needed.store(true, SeqCst);
            self.ticker.iter().for_each(|ticker| ticker.thread().unpark());
        }
    }
}

fn tick(engine: &Engine, signals: &Signals) {
    while !signals.is_closing.load(SeqCst) {
        if signals.is_needed.swap(false, SeqCst) {
            for _ in (0..IDLE_TICKS).take_while(|_| !signals.is_closing.load(SeqCst)) {
                thread::sleep(TICK);
                engine.increment_epoch();
            }
        } else {
            thread::park_timeout(IDLE_TICK);
            engine.increment_epoch();
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.signals.is_closing.store(true, SeqCst);
        if let Some(ticker) = self.ticker.take() {
            ticker.thread().unpark();
            let _ = ticker.join();
        }
    }
}
