//! Values that several threads share.

use std::sync::OnceLock;

/// `get_or_init` for a value that is made in parallel. A thread that waits for its parts takes up other work, and if
/// that needed the same cell while it was locked, it would wait for itself. So two threads may both make the value.
pub(crate) fn shared<T>(cell: &OnceLock<T>, make: impl FnOnce() -> T) -> &T {
    cell.get().unwrap_or_else(|| {
        let value = make();
        cell.get_or_init(|| value)
    })
}
