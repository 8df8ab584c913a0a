//! Long calls. They run on a pool, while the calling thread shows progress and waits for Ctrl-C.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::records::{Item, Queue};

const TICK: Duration = Duration::from_millis(100);
/// After Ctrl-C, work that takes longer than this to stop is left to end by itself.
const GRACE: Duration = Duration::from_secs(2);

/// The package's `Job`.
#[derive(FromPyObject)]
pub struct Job<'py> {
    threads: Option<usize>,
    report: Bound<'py, PyAny>,
}

/// What the work and its caller know of each other.
#[derive(Default)]
pub struct Watch {
    is_stopped: AtomicBool,
    done: AtomicUsize,
    /// Zero while it is not known.
    total: AtomicUsize,
}

impl Job<'_> {
    /// Runs `work` without the interpreter's lock.
    pub fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Watch) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (py, watch) = (self.report.py(), Arc::new(Watch::default()));
        let (sender, mut receiver) = mpsc::channel();
        let shared = Arc::clone(&watch);
        pool(self.threads.unwrap_or(0))?.spawn(move || drop(sender.send(work(&shared))));
        let mut wait = |time| {
            let receiver = &mut receiver;
            py.detach(move || receiver.recv_timeout(time))
        };
        loop {
            match wait(TICK) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(Error::other("corehole has a bug; please report the panic above"));
                }
            }
            let total = Some(watch.total.load(Relaxed)).filter(|&total| total > 0);
            let report = || self.report.call1((watch.done.load(Relaxed), total));
            if let Err(interruption) = py.check_signals().and_then(|()| report()) {
                watch.is_stopped.store(true, Relaxed);
                if wait(GRACE).is_err() {
                    POOL.take();
                }
                return Err(interruption.into());
            }
        }
    }
}

impl Watch {
    /// Counts the records as they are taken, and ends them early if the caller has left.
    pub fn records(&self, records: Queue) -> impl Iterator<Item = Item> + Send {
        self.report(0, records.known_length().unwrap_or(0));
        records.take_while(|_| self.check().is_ok()).inspect(|_| {
            self.done.fetch_add(1, Relaxed);
        })
    }

    pub fn report(&self, done: usize, total: usize) {
        self.done.store(done, Relaxed);
        self.total.store(total, Relaxed);
    }

    /// Fails once the caller has left. Call it before anything is made of records that ended early.
    pub fn check(&self) -> Result<()> {
        if self.is_stopped.load(Relaxed) { Err(Error::other("interrupted")) } else { Ok(()) }
    }
}

struct CachedPool {
    process: u32,
    threads: usize,
    pool: Rc<ThreadPool>,
}

thread_local! {
    /// Each calling thread keeps its own, so that a short call starts no threads and concurrent calls
    /// each get as many as they asked for.
    static POOL: RefCell<Option<CachedPool>> = const { RefCell::new(None) };
}

fn pool(threads: usize) -> Result<Rc<ThreadPool>> {
    POOL.with_borrow_mut(|cached| {
        let process = std::process::id();
        // A forked child has the pool but not its threads, whose locks may be held for ever.
        std::mem::forget(cached.take_if(|cached| cached.process != process));
        if let Some(cached) = cached.as_ref().filter(|cached| cached.threads == threads) {
            return Ok(Rc::clone(&cached.pool));
        }
        let builder = ThreadPoolBuilder::new().num_threads(threads).stack_size(8 << 20);
        let pool = Rc::new(builder.panic_handler(drop).build().map_err(Error::other)?);
        *cached = Some(CachedPool { process, threads, pool: Rc::clone(&pool) });
        Ok(pool)
    })
}
