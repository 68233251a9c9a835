//! Buffers that start on a cache line, so that no vector load straddles two.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use bytemuck::{Pod, Zeroable};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Line([u8; 64]);

pub(crate) struct Aligned<T> {
    lines: Vec<Line>,
    len: usize,
    item: PhantomData<T>,
}

impl<T: Pod> Aligned<T> {
    pub fn zeros(len: usize) -> Self {
        let count = (len * size_of::<T>()).div_ceil(size_of::<Line>());
        let mut lines = Vec::with_capacity(count);
        prefer_huge_pages(lines.spare_capacity_mut());
        lines.resize(count, Line::zeroed());
        Self { lines, len, item: PhantomData }
    }

    /// The buffer as `len` items of scratch space, whose values are left over from earlier use.
    pub fn scratch<U: Pod>(&mut self, len: usize) -> &mut [U] {
        let needed = (len * size_of::<U>()).div_ceil(size_of::<T>());
        if needed > self.len {
            *self = Self::zeros(needed + needed / 8);
        }
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..len]
    }
}

/// Training gathers rows from all over its tables, which on small pages means a TLB miss for each row.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
fn prefer_huge_pages<T>(memory: &mut [T]) {
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = memory.as_ptr().cast::<u8>().align_offset(HUGE_PAGE);
        if let Some(bytes @ HUGE_PAGE..) = size_of_val(memory).checked_sub(skipped) {
            // SAFETY: the range lies inside `memory`, and this advice changes no contents.
            unsafe { libc::madvise(memory.as_mut_ptr().byte_add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
        }
    }
}

impl<T: Pod> Default for Aligned<T> {
    fn default() -> Self {
        Self::zeros(0)
    }
}

impl<T: Pod> Deref for Aligned<T> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        &bytemuck::cast_slice(&self.lines)[..self.len]
    }
}

impl<T: Pod> DerefMut for Aligned<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut bytemuck::cast_slice_mut(&mut self.lines)[..self.len]
    }
}
