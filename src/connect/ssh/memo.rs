//! Work that many hosts need and one of them does.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::OnceCell;

pub struct Memo<K, V>(Mutex<HashMap<K, Arc<OnceCell<V>>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V: Clone> Memo<K, V> {
    /// Callers that come while `work` runs wait for its result.
    pub async fn get(&self, key: K, work: impl Future<Output = V>) -> V {
        self.get_fresh(key, |_| true, work).await
    }

    /// As `get`, but a stored result that fails `is_fresh` is made again.
    pub async fn get_fresh(&self, key: K, is_fresh: impl FnOnce(&V) -> bool, work: impl Future<Output = V>) -> V {
        let cell = {
            let mut cells = self.0.lock();
            let cell = cells.entry(key).or_default();
            if cell.get().is_some_and(|value| !is_fresh(value)) {
                *cell = Arc::default();
            }
            cell.clone()
        };
        cell.get_or_init(|| work).await.clone()
    }
}
