//! Where a module runs: its limits of time and memory, and the reasons for which it is stopped.

use std::sync::Arc;
use std::time::Duration;

use consort_core::{Failure, Pace, thread_cpu_time};
use wasmtime::{
    AsContextMut, Error, Extern, Func, Instance, Linker, Memory, Module, ResourceLimiter, Result,
    Store, Trap, TypedFunc, UpdateDeadline, WasmParams, WasmResults, bail, format_err,
};

use crate::runtime::{MAX_MEMORY_BYTES, Runtime, TICK};

/// The most CPU time for starting, and in an offline render for one block.
const PATIENCE: Duration = Duration::from_secs(2);
const MAX_TABLE_ENTRIES: usize = 1 << 16;
/// No system has smaller pages.
const PAGE_BYTES: usize = 4096;

/// A store whose imports work on a `T`.
pub struct Sandbox<T: 'static> {
    pub store: Store<Inmate<T>>,
    pace: Pace,
}

pub struct Inmate<T> {
    pub own: T,
    guard: Guard,
}

struct Guard {
    runtime: Arc<Runtime>,
    /// A live hard limit, which a call must end within.
    hard_limit: Option<Duration>,
    /// The thread's CPU time at the first tick in this call.
    first_seen: Option<Duration>,
    memory_bytes: usize,
    has_started: bool,
}

impl<T> Inmate<T> {
    /// Whether it is past its `init`.
    pub fn has_started(&self) -> bool {
        self.guard.has_started
    }
}

impl<T> Sandbox<T> {
    pub fn new(runtime: &Arc<Runtime>, pace: Pace, own: T) -> Self {
        let guard = Guard {
            runtime: Arc::clone(runtime),
            hard_limit: None,
            first_seen: None,
            memory_bytes: 0,
            has_started: false,
        };
        let mut store = Store::new(&runtime.engine, Inmate { own, guard });
        store.limiter(|inmate| &mut inmate.guard);
        store.epoch_deadline_callback(|mut store| store.data_mut().guard.check_time());
        Self { store, pace }
    }

    pub fn own(&mut self) -> &mut T {
        &mut self.store.data_mut().own
    }

    /// Makes calls into the module, under one limit of time.
    #[inline]
    pub fn enter<R>(
        &mut self,
        calls: impl FnOnce(&mut Store<Inmate<T>>) -> Result<R>,
    ) -> Result<R, Failure> {
        self.store.set_epoch_deadline(1);
        let guard = &mut self.store.data_mut().guard;
        guard.first_seen = None;
        guard.runtime.keep_ticking();
        // SAFETY: this only has subnormals count as zero, as plugin hosts do for all our code. A script
        // then gives the same samples whichever mode its caller is in.
        unsafe { no_denormals::no_denormals(|| calls(&mut self.store)) }.map_err(explain)
    }

    /// Ends the start: memory is fixed from now on, and all its pages are made real, so that the audio
    /// thread never waits for the system to find one.
    pub fn seal(&mut self, memories: impl IntoIterator<Item = Memory>) {
        let guard = &mut self.store.data_mut().guard;
        guard.has_started = true;
        if let Pace::Live { hard_limit } = self.pace {
            guard.hard_limit = Some(hard_limit);
            for memory in memories {
                for byte in memory.data_mut(&mut self.store).iter_mut().step_by(PAGE_BYTES) {
                    *byte = std::hint::black_box(*byte);
                }
            }
        }
    }
}

impl Guard {
    fn check_time(&mut self) -> Result<UpdateDeadline> {
        let now = thread_cpu_time();
        let spent = now.saturating_sub(*self.first_seen.get_or_insert(now));
        match self.hard_limit {
            // Up to a tick passed before the first, another would before the next, and ticks run late.
            Some(limit) if spent + 3 * TICK >= limit => Err(Error::new(Failure::Overran(limit))),
            None if spent >= PATIENCE => {
                let hook = if self.has_started { "one block" } else { "`init`" };
                bail!(
                    "it was stopped after {} s in {hook}, as in an endless loop",
                    PATIENCE.as_secs()
                )
            }
            _ => {
                self.runtime.keep_ticking();
                Ok(UpdateDeadline::Continue(1))
            }
        }
    }

    fn grant(&mut self, bytes: usize) -> Result<bool> {
        self.memory_bytes = self.memory_bytes.saturating_add(bytes);
        if self.memory_bytes > MAX_MEMORY_BYTES {
            bail!("it wants more memory than the limit of {} MiB", MAX_MEMORY_BYTES >> 20);
        } else if self.has_started && bytes > 0 {
            bail!("it asked for more memory while playing; make everything in `init`");
        }
        Ok(true)
    }
}

impl ResourceLimiter for Guard {
    fn memory_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        self.grant(desired - current)
    }

    fn table_growing(&mut self, current: usize, desired: usize, _: Option<usize>) -> Result<bool> {
        if desired > MAX_TABLE_ENTRIES {
            bail!("it wants a table past the limit of {MAX_TABLE_ENTRIES} entries");
        }
        self.grant((desired - current) * size_of::<usize>())
    }
}

fn explain(error: Error) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    Failure::Reported(match error.downcast_ref::<Trap>() {
        Some(Trap::StackOverflow) => "its stack overflowed, as in endless recursion".to_owned(),
        Some(trap) => format!("it trapped: {}", trap.to_string().trim_start_matches("wasm trap: ")),
        None => format!("{error:#}"),
    })
}

/// As [`Linker::instantiate`], with a plain reason for an import that isn't there.
pub fn instantiate<T>(
    linker: &Linker<T>,
    store: &mut Store<T>,
    module: &Module,
) -> Result<Instance> {
    if let Some(import) =
        module.imports().find(|import| linker.get_by_import(&mut *store, import).is_none())
    {
        bail!(
            "it imports `{}.{}`, which this Consort doesn't offer; a script has no files, network or clock",
            import.module().escape_debug(),
            import.name().escape_debug()
        );
    }
    linker.instantiate(store, module)
}

/// An exported function. `signature` is its name and then its types, for the error.
pub fn export<P: WasmParams, R: WasmResults>(
    mut store: impl AsContextMut,
    instance: Instance,
    signature: &str,
) -> Result<TypedFunc<P, R>> {
    let name = signature.split('(').next().unwrap_or_default();
    let function: Option<Func> = instance.get_export(&mut store, name).and_then(Extern::into_func);
    function
        .and_then(|function| function.typed(&store).ok())
        .ok_or_else(|| format_err!("it doesn't export `{signature}`"))
}

pub fn memory_of(store: impl AsContextMut, instance: Instance) -> Result<Memory> {
    instance.get_memory(store, "memory").ok_or_else(|| format_err!("it doesn't export `memory`"))
}

/// So many bytes of a module's memory, from an address that it has given.
#[inline]
pub fn bytes_at(memory: &mut [u8], address: u32, len: usize) -> Result<&mut [u8]> {
    let bytes = memory.get_mut(address as usize..).and_then(|rest| rest.get_mut(..len));
    bytes.ok_or_else(|| {
        format_err!("it gave the address {address} for {len} bytes, which lie outside its memory")
    })
}
