//! Memory on the GPU, and the ways in and out of it.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use cudarc::driver::{CudaEvent, CudaSlice, DevicePtr, PinnedHostSlice};

use super::Gpu;
use crate::device::Result;

/// Where items start on the GPU. It is valid until its owner is dropped or grows.
#[derive(Clone, Copy)]
pub(super) struct Address<T>(pub u64, PhantomData<T>);

impl<T> Address<T> {
    pub fn skip(self, items: usize) -> Self {
        Self(self.0 + (items * size_of::<T>()) as u64, PhantomData)
    }

    pub fn cast<U>(self) -> Address<U> {
        Address(self.0, PhantomData)
    }
}

/// An array on the GPU. An empty one has no memory, because CUDA does not allocate zero bytes.
pub(super) struct Buffer<T> {
    gpu: &'static Gpu,
    bytes: Option<CudaSlice<u8>>,
    item: PhantomData<T>,
}

/// How many items a buffer makes room for when it has to grow, so that it seldom does.
pub(super) fn with_slack(count: usize) -> usize {
    count + count / 8
}

impl<T: Pod> Buffer<T> {
    pub fn empty(gpu: &'static Gpu) -> Self {
        Self { gpu, bytes: None, item: PhantomData }
    }

    pub fn zeros(gpu: &'static Gpu, count: usize) -> Result<Self> {
        let bytes = (count > 0).then(|| gpu.stream.alloc_zeros(count * size_of::<T>())).transpose()?;
        Ok(Self { bytes, ..Self::empty(gpu) })
    }

    pub fn address(&self) -> Address<T> {
        Address(self.bytes.as_ref().map_or(0, |bytes| bytes.device_ptr(&self.gpu.stream).0), PhantomData)
    }

    /// Makes room for `count` items of scratch space, whose values mean nothing until they are written.
    pub fn reserve(&mut self, count: usize) -> Result<Address<T>> {
        if count * size_of::<T>() > self.bytes.as_ref().map_or(0, CudaSlice::len) {
            self.bytes = None;
            // SAFETY: any bytes are a `T`.
            self.bytes = Some(unsafe { self.gpu.stream.alloc(with_slack(count) * size_of::<T>()) }?);
        }
        Ok(self.address())
    }

    /// Makes `values` the first items.
    pub fn fill(&mut self, values: &[T]) -> Result<Address<T>> {
        let address = self.reserve(values.len())?;
        self.write(0, values).map(|()| address)
    }

    pub fn write(&mut self, first: usize, values: &[T]) -> Result<()> {
        let Some(bytes) = self.bytes.as_mut().filter(|_| !values.is_empty()) else { return Ok(()) };
        let mut place = bytes.slice_mut(first * size_of::<T>()..);
        Ok(self.gpu.stream.memcpy_htod(bytemuck::cast_slice::<T, u8>(values), &mut place)?)
    }

    /// Waits for all work so far.
    pub fn read(&self, items: Range<usize>) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(items.len());
        if let Some(bytes) = self.bytes.as_ref().filter(|_| !items.is_empty()) {
            let place = bytes.slice(items.start * size_of::<T>()..items.end * size_of::<T>());
            self.gpu.stream.memcpy_dtoh(&place, bytemuck::cast_slice_mut::<T, u8>(&mut values))?;
            self.gpu.stream.synchronize()?;
        }
        Ok(values)
    }
}

/// Pinned memory, and the end of the last copy from it.
struct Tray {
    bytes: PinnedHostSlice<u8>,
    emptied: CudaEvent,
}

impl Drop for Tray {
    fn drop(&mut self) {
        _ = self.emptied.synchronize();
    }
}

/// Sends arrays to the GPU without waiting for its work, which a copy from ordinary memory may do.
pub(super) struct Conveyor {
    /// As many steps as the host may be ahead.
    trays: [Option<Tray>; 8],
    next: usize,
    arrived: Buffer<u8>,
}

impl Conveyor {
    pub fn new(gpu: &'static Gpu) -> Self {
        Self { trays: Default::default(), next: 0, arrived: Buffer::empty(gpu) }
    }

    /// The arrays replace those of the last call, once the work on those is done.
    pub fn send<const N: usize>(&mut self, arrays: [&[u8]; N]) -> Result<[Address<u8>; N]> {
        /// Kernels load this many bytes at once.
        const ALIGNMENT: usize = 16;
        let mut size = 0;
        let starts = arrays.map(|array| {
            let end = size + array.len().next_multiple_of(ALIGNMENT);
            std::mem::replace(&mut size, end)
        });
        self.next = (self.next + 1) % self.trays.len();
        let (place, stream) = (&mut self.trays[self.next], &self.arrived.gpu.stream);
        let tray = match place.take().filter(|tray| tray.bytes.len() >= size) {
            Some(tray) => place.insert(tray),
            None => {
                // SAFETY: the bytes are cleared before they are read.
                let mut bytes = unsafe { stream.context().alloc_pinned(size.next_power_of_two()) }?;
                // SAFETY: that many were allocated.
                unsafe { std::ptr::write_bytes(bytes.as_mut_ptr()?, 0, bytes.len()) };
                place.insert(Tray { bytes, emptied: stream.context().new_event(None)? })
            }
        };
        // cudarc's own event for pinned memory is recorded only while it tracks events.
        tray.emptied.synchronize()?;
        let bytes = tray.bytes.as_mut_slice()?;
        for (start, array) in starts.into_iter().zip(arrays) {
            bytes[start..][..array.len()].copy_from_slice(array);
        }
        let address = self.arrived.fill(&bytes[..size])?;
        tray.emptied.record(stream)?;
        Ok(starts.map(|start| address.skip(start)))
    }
}
