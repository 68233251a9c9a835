//! Flat arrays that are either built in memory or mapped from a model file.

use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

/// A read-only array.
#[derive(Clone)]
pub struct Array<T>(Storage<T>);

#[derive(Clone)]
enum Storage<T> {
    Owned(Vec<T>),
    Mapped(Arc<Mmap>, Range<usize>),
}

impl<T: Pod> Array<T> {
    /// The items in `bytes` of a file, if they lie inside it and are aligned.
    pub(crate) fn mapped(file: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        bytemuck::try_cast_slice::<u8, T>(file.get(bytes.clone())?).ok()?;
        Some(Self(Storage::Mapped(Arc::clone(file), bytes)))
    }
}

impl<T: Pod> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Storage::Owned(items) => items,
            Storage::Mapped(file, bytes) => bytemuck::cast_slice(&file[bytes.clone()]),
        }
    }
}

impl<T> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self(Storage::Owned(items))
    }
}

/// Many lists, end to end.
#[derive(Clone)]
pub struct Lists<T> {
    /// Where each list starts, and last where they all end.
    pub(crate) starts: Array<u32>,
    pub(crate) items: Array<T>,
}

impl<T: Pod> Lists<T> {
    pub(crate) fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// The places in `items` of the lists `lists`.
    #[inline]
    pub(crate) fn span(&self, lists: Range<usize>) -> Range<usize> {
        self.starts[lists.start] as usize..self.starts[lists.end] as usize
    }

    #[inline]
    pub(crate) fn get(&self, at: usize) -> &[T] {
        &self.items[self.span(at..at + 1)]
    }
}

impl<T: Pod, L: AsRef<[T]>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend_from_slice(list.as_ref());
            starts.push(u32::try_from(items.len()).expect("the limits on input keep offsets within 32 bits"));
        }
        Self { starts: starts.into(), items: items.into() }
    }
}

/// Many texts, end to end.
pub type Strings = Lists<u8>;

impl Strings {
    pub(crate) fn text(&self, at: usize) -> &str {
        str::from_utf8(self.get(at)).expect("texts are checked when a model is opened")
    }
}
