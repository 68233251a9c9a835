//! Flat arrays that are either built in memory or mapped from a model file.

use std::ops::{Deref, Range};
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

/// A read-only array.
#[derive(Clone)]
pub struct Array<T> {
    /// Points into `_owner`. Solvers index these arrays in their innermost loops, where finding the slice anew each
    /// time shows in profiles.
    items: *const [T],
    _owner: Arc<dyn Send + Sync>,
}

impl<T: Pod> Array<T> {
    fn within<O: Send + Sync + 'static>(owner: Arc<O>, find: impl FnOnce(&O) -> Option<&[T]>) -> Option<Self> {
        Some(Self { items: find(&owner)?, _owner: owner })
    }

    /// The items in `bytes` of a file, if they lie inside it and are aligned.
    pub(crate) fn mapped(file: &Arc<Mmap>, bytes: Range<usize>) -> Option<Self> {
        Self::within(Arc::clone(file), |file| bytemuck::try_cast_slice(file.get(bytes)?).ok())
    }
}

impl<T> Deref for Array<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the owner is shared, so it neither moves nor changes, and it lives as long as the array.
        unsafe { &*self.items }
    }
}

// SAFETY: an array only ever gives out shared references to its items.
unsafe impl<T: Sync> Send for Array<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Array<T> {}

impl<T: Pod + Send + Sync> From<Vec<T>> for Array<T> {
    fn from(items: Vec<T>) -> Self {
        Self::within(Arc::new(items), |items| Some(items)).expect("a vector is its own items")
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

impl<T: Pod + Ord> Lists<T> {
    /// Whether every list is strictly ascending: the items may fall only where a list starts.
    pub(crate) fn each_ascends(&self) -> bool {
        let (items, starts) = (&self.items[..], &self.starts[..]);
        let falls = items.iter().zip(items.iter().skip(1)).map(|(before, item)| u32::from(before >= item)).sum::<u32>();
        let inner = starts.windows(2).filter(|two| two[0] < two[1] && two[0] > 0).map(|two| two[0] as usize);
        falls == inner.map(|start| u32::from(items[start - 1] >= items[start])).sum::<u32>()
    }
}

impl<T: Pod + Send + Sync, L: AsRef<[T]>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let (mut starts, mut items) = (vec![0], Vec::new());
        for list in lists {
            items.extend_from_slice(list.as_ref());
            starts.push(u32::try_from(items.len()).expect("the limits on input keep offsets within 32 bits"));
        }
        Self { starts: starts.into(), items: items.into() }
    }
}

impl<T: Pod + Send + Sync> Default for Lists<T> {
    fn default() -> Self {
        std::iter::empty::<Vec<T>>().collect()
    }
}

/// Many texts, end to end.
pub type Strings = Lists<u8>;

impl Strings {
    pub(crate) fn text(&self, at: usize) -> &str {
        str::from_utf8(self.get(at)).expect("texts are checked when a model is opened")
    }
}
