//! Where a network runs, and how much it takes at a time there.

#[cfg(all(test, feature = "wgpu"))]
pub(crate) mod tests;

use std::fmt;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::str::FromStr;
use std::sync::OnceLock;

use burn::tensor::Transaction;

use crate::error::{Error, Result};
use crate::ops::{self, Tensor};

/// The most that one array of a batch takes. WebGPU requires every adapter to bind this much. The
/// unit tests lower it, so that their few atoms are cut up as many would be.
pub(crate) const BATCH_ARRAY_BYTES: usize = if cfg!(test) { 1 << 20 } else { 128 << 20 };
/// Enough to occupy a large GPU.
const MOST_BATCH_ROWS: usize = 16_384;

static GPU: OnceLock<Result<Gpu, String>> = OnceLock::new();

/// The processor's cores, which is the default, or a GPU. It parses from `cpu` and `gpu`, and
/// displays as the adapter's name.
#[derive(Clone, Copy, Debug, Default)]
pub struct Device(Option<&'static Gpu>);

#[derive(Debug)]
struct Gpu {
    burn: burn::tensor::Device,
    name: String,
    is_software: bool,
    buffer_bytes: usize,
    /// One thread submits everything, so the GPU has one queue of work and one pool of memory.
    submitter: rayon::ThreadPool,
    /// For the steps that the GPU leaves to the processor. The caller's threads wait for the GPU.
    #[cfg(feature = "wgpu")]
    host: rayon::ThreadPool,
    process: u32,
}

impl Device {
    /// The cores of the current rayon pool.
    pub const CPU: Self = Self(None);

    /// The machine's fastest adapter, which is a software one only if there is no other. Fails if
    /// there is none, or if this build lacks the feature `wgpu`.
    pub fn gpu() -> Result<Self> {
        match GPU.get_or_init(Gpu::open) {
            Ok(gpu) if gpu.process == std::process::id() => Ok(Self(Some(gpu))),
            Ok(_) => Err(Error::Device("a forked process cannot use its parent's GPU".into())),
            Err(cause) => Err(Error::Device(cause.clone())),
        }
    }

    /// Whether this is anything but [`Self::CPU`].
    pub fn is_gpu(self) -> bool {
        self.0.is_some()
    }

    /// Whether this GPU is only imitated by the processor, which is slower than [`Self::CPU`].
    pub fn is_software(self) -> bool {
        self.0.is_some_and(|gpu| gpu.is_software)
    }

    pub(crate) fn of(tensor: &Tensor) -> Self {
        let gpu = GPU.get().and_then(|gpu| gpu.as_ref().ok());
        Self(gpu.filter(|gpu| gpu.burn == tensor.device()))
    }

    pub(crate) fn burn(self) -> burn::tensor::Device {
        self.0.map_or_else(burn::tensor::Device::flex, |gpu| gpu.burn.clone())
    }

    /// Does work with this device's tensors.
    pub(crate) fn run<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        match self.0 {
            Some(gpu) => gpu.submitter.install(work),
            None => work(),
        }
    }

    /// Does the processor's part of a GPU's step on all cores. A thread of its own waits for that,
    /// since the submitter would meanwhile begin another step.
    #[cfg(feature = "wgpu")]
    pub(crate) fn on_host<T: Send>(self, work: impl FnOnce() -> T + Send) -> T {
        let Some(gpu) = self.0 else { return work() };
        let outcome = std::thread::scope(|scope| scope.spawn(|| gpu.host.install(work)).join());
        outcome.unwrap_or_else(|panic| resume_unwind(panic))
    }

    /// The values of some tensors, for which a GPU is awaited once. Only here does it show that the
    /// GPU has failed, and that unwinds to [`catch_gpu_failure`].
    pub(crate) fn read(self, tensors: Vec<Tensor>) -> Vec<Vec<f32>> {
        if !self.is_gpu() {
            return tensors.into_iter().map(ops::values).collect();
        }
        self.run(|| {
            let reads = tensors.into_iter().fold(Transaction::default(), Transaction::register);
            let arrays =
                reads.try_execute().unwrap_or_else(|cause| resume_unwind(Box::new(failure(cause))));
            arrays.into_iter().map(|array| array.iter().collect()).collect()
        })
    }

    /// The most rows of so many columns that a GPU can hold as one matrix.
    pub(crate) fn most_rows(self, columns: usize) -> Option<usize> {
        self.0.map(|gpu| gpu.buffer_bytes / (columns * size_of::<f32>()))
    }
}

impl FromStr for Device {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_lowercase().as_str() {
            "cpu" => Ok(Self::CPU),
            "gpu" => Self::gpu(),
            _ => Err(Error::Settings(format!("{name:?} is no device; choose from cpu, gpu"))),
        }
    }
}

impl fmt::Display for Device {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(self.0.map_or("the CPU", |gpu| &gpu.name))
    }
}

impl Gpu {
    #[cfg(not(feature = "wgpu"))]
    fn open() -> Result<Self, String> {
        Err("this build of corehole has no GPU support; build it with `--features wgpu`".into())
    }

    #[cfg(feature = "wgpu")]
    fn open() -> Result<Self, String> {
        use burn::tensor::wgpu::{WgpuInitError, wgpu::DeviceType};

        let opened = burn::tensor::Device::wgpu_options().init_with_setup();
        let (burn, setup) = opened.map_err(|cause| match cause {
            WgpuInitError::AdapterUnavailable { .. } => {
                "no GPU was found; it needs a driver for Vulkan, Metal or DirectX 12".into()
            }
            cause => format!("the GPU cannot be used: {cause}"),
        })?;
        let (adapter, limits) = (setup.adapter.get_info(), setup.device.limits());
        let is_software = adapter.device_type == DeviceType::Cpu;
        let kind = if is_software { "software, " } else { "" };
        let name = format!("{} ({kind}{:?})", adapter.name, adapter.backend);
        let buffer_bytes = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let submitter = rayon::ThreadPoolBuilder::new().num_threads(1).stack_size(8 << 20);
        Ok(Self {
            burn,
            name,
            is_software,
            // Kernels count elements in 32 bits.
            buffer_bytes: buffer_bytes.min(u32::MAX.into()) as usize,
            submitter: submitter.build().map_err(|cause| cause.to_string())?,
            host: rayon::ThreadPoolBuilder::new().build().map_err(|cause| cause.to_string())?,
            process: std::process::id(),
        })
    }
}

/// Burn's message is a chain of causes, one to a line, and then a backtrace.
fn failure(cause: impl fmt::Display) -> Error {
    let text = cause.to_string();
    let lines = text
        .lines()
        .map(str::trim)
        .take_while(|line| !line.contains("acktrace") && !line.starts_with("0:"));
    let lines: Vec<_> = lines.collect();
    let root = lines.rsplit(|line| line.starts_with("Caused by")).next().unwrap_or_default();
    Error::Device(format!("the GPU failed: {}", root.join(" ").trim()))
}

/// Makes an error of a GPU that was lost or ran out of memory. Burn's operations cannot return one.
pub(crate) fn catch_gpu_failure<T>(work: impl FnOnce() -> T) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work))
        .map_err(|payload| *payload.downcast().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// The rows of a GPU's batch, for a network whose widest layer has so many columns. A row holds at
/// most eight times that: five or six components, with room to spare.
pub(crate) fn batch_rows(columns: usize) -> usize {
    (BATCH_ARRAY_BYTES / (8 * columns * size_of::<f32>())).clamp(8, MOST_BATCH_ROWS)
}

/// Cuts a list into runs, each of which ends with the item that brings its size up to `enough`.
pub(crate) fn batches(sizes: impl Iterator<Item = usize>, enough: usize) -> Vec<Range<usize>> {
    let (mut batches, mut total) = (Vec::<Range<usize>>::new(), 0);
    for (index, size) in sizes.enumerate() {
        match batches.last_mut().filter(|_| total < enough) {
            Some(batch) => (batch.end, total) = (index + 1, total + size),
            None => {
                batches.push(index..index + 1);
                total = size;
            }
        }
    }
    batches
}
