//! Locks that outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One host's panic must not spread to all the hosts that share the mutex.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
