//! Questions from within a login, which must hold up neither the runtime nor Ctrl-C.

use std::io;
use std::time::Duration;

use super::on_own_thread;
use crate::prompt;

/// Lets the run see the signal before it sees the failed login, so that it ends as interrupted.
const SIGNAL_HEAD_START: Duration = Duration::from_millis(250);

/// `read` asks with `prompt::secret`, which returns at Ctrl-C.
pub async fn hidden<T: Send + 'static>(read: impl FnOnce() -> io::Result<T> + Send + 'static) -> io::Result<T> {
    settle(on_own_thread(read).await).await
}

pub async fn line(question: String) -> io::Result<String> {
    let answer = tokio::select! {
        answer = on_own_thread(move || prompt::line(&question)) => answer,
        Ok(()) = tokio::signal::ctrl_c() => Err(prompt::stop_asking()),
    };
    settle(answer).await
}

async fn settle<T>(answer: io::Result<T>) -> io::Result<T> {
    if answer.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::Interrupted) {
        tokio::time::sleep(SIGNAL_HEAD_START).await;
    }
    answer
}
