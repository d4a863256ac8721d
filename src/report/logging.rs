//! `-v` and `-vv`: this crate's tracing events, on stderr.

use std::fmt::{self, Write as _};
use std::time::Instant;

use tracing::field::{Field, Visit};
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use super::page::{Page, Tone};
use super::screen::{self, Stream};

/// `-v` shows `info!` and `debug!`, and `-vv` adds `trace!`. Later calls change nothing.
pub fn start_logging(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::DEBUG,
        _ => Level::TRACE,
    };
    let format = LogLines { started: Instant::now() };
    let subscriber = tracing_subscriber::fmt().with_max_level(level).with_writer(std::io::sink).event_format(format);
    let _ = tracing::subscriber::set_global_default(subscriber.finish());
}

/// Prints through the screen and not the subscriber's writer, so that the progress display stays whole.
struct LogLines {
    started: Instant,
}

impl<S, N> FormatEvent<S, N> for LogLines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, _: &FmtContext<'_, S, N>, _: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        // Libraries log what they send, secrets included.
        if event.metadata().target().split("::").next() != Some(env!("CARGO_CRATE_NAME")) {
            return Ok(());
        }
        let mut fields = LogFields::default();
        event.record(&mut fields);
        let mut look = Stream::Stderr.look(true);
        look.width = None;
        let mut page = Page::new(look);
        let label = format!("[{:7.3}] {}", self.started.elapsed().as_secs_f64(), fields.host);
        page.message(0, (Tone::Faint, &label), &(fields.message + &fields.rest));
        screen::write(Stream::Stderr, page.text());
        Ok(())
    }
}

#[derive(Default)]
struct LogFields {
    host: String,
    message: String,
    rest: String,
}

impl Visit for LogFields {
    /// Unescaped, since an escaped secret would not be recognised.
    fn record_str(&mut self, field: &Field, value: &str) {
        self.record_debug(field, &format_args!("{value}"));
    }

    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        let _ = match field.name() {
            "host" => write!(self.host, "{value:?}: "),
            "message" => write!(self.message, "{value:?}"),
            name => write!(self.rest, " {name}={value:?}"),
        };
    }
}
