//! Counts the writes that are under way, so that a process can let them end before it does.

use protocol::{Code, Result};
use tokio::sync::watch;

#[derive(Clone, Default)]
pub struct UnderWay(watch::Sender<State>);

#[derive(Default)]
struct State {
    writes: usize,
    is_closed: bool,
}

/// A write counts as under way until this is dropped.
pub struct Ticket(UnderWay);

impl UnderWay {
    pub fn admit(&self) -> Result<Ticket> {
        if self.0.borrow().is_closed {
            return Err(Code::WriteFailed.because("glovebox is stopping, so nothing was written. Call again"));
        }
        self.0.send_modify(|state| state.writes += 1);
        Ok(Ticket(self.clone()))
    }

    /// Returns once no write is under way.
    pub async fn ended(&self) {
        let _ = self.0.subscribe().wait_for(|state| state.writes == 0).await;
    }

    /// The same, and admits no more.
    pub async fn close(&self) {
        self.0.send_modify(|state| state.is_closed = true);
        self.ended().await;
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        self.0.0.send_modify(|state| state.writes -= 1);
    }
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[test]
    fn closing_waits_for_the_admitted_and_admits_no_more() {
        let writes = UnderWay::default();
        let ticket = writes.admit().unwrap();
        assert!(writes.close().now_or_never().is_none() && writes.admit().is_err());
        drop(ticket);
        assert!(writes.close().now_or_never().is_some());
    }
}
