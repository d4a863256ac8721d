//! Work that is done once for all hosts, however many ask at the same moment.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use tokio::runtime::{Handle, RuntimeFlavor};

pub struct OnceMap<K, V>(Mutex<HashMap<K, Arc<OnceLock<V>>>>);

impl<K, V> Default for OnceMap<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq + Clone, V: Clone> OnceMap<K, V> {
    pub fn get(&self, key: &K) -> Option<V> {
        self.0.lock().get(key)?.get().cloned()
    }

    /// Callers with the same key wait for the first; those with other keys do not.
    pub fn get_or_make(&self, key: &K, make: impl FnOnce() -> V) -> V {
        let cell = self.0.lock().entry(key.clone()).or_default().clone();
        cell.get_or_init(make).clone()
    }

    /// For work that is slow enough to stall the other tasks of this thread.
    pub fn get_or_wait(&self, key: &K, make: impl FnOnce() -> V) -> V {
        self.get(key).unwrap_or_else(|| match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(|| self.get_or_make(key, make)),
            _ => self.get_or_make(key, make),
        })
    }

    pub fn forget_if(&self, is_stale: impl Fn(&K) -> bool) {
        self.0.lock().retain(|key, _| !is_stale(key));
    }

    pub fn keys(&self) -> Vec<K> {
        self.0.lock().keys().cloned().collect()
    }
}
