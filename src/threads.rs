//! Streams of work on all cores. Work that fits in a list goes to rayon instead.
//!
//! Rayon does not suit streams. The reader's threads wait for each other, and one may start a pass of its
//! own. And rayon has no ordered stream: taking one in waves made exports 17% to 45% slower.

use std::sync::Mutex;

use crossbeam_channel::{Receiver, bounded};

/// How many threads work at once.
pub fn count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on some threads, this one among them, and returns what each gave.
pub fn run<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(&work)).collect();
        let mut results = vec![work()];
        for thread in others {
            match thread.join() {
                Ok(result) => results.push(result),
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
        results
    })
}

/// The work that the threads of [`map_in_order`] share.
struct Queue<I, C> {
    /// The items that no thread has taken yet.
    items: I,
    /// The channel on which the thread that takes the next item will receive the consumer.
    turn: Receiver<C>,
}

/// Transforms items on all cores and consumes the results in the items' order, until either fails.
///
/// The consumer itself is handed from each item's thread to the next. A thread that fails or panics
/// drops its channel to the next thread, so the others stop and do not wait for it.
pub fn map_in_order<T, U, E: Send>(
    items: impl Iterator<Item = Result<T, E>> + Send,
    transform: impl Fn(T) -> Result<U, E> + Sync,
    consume: impl FnMut(U) -> Result<(), E> + Send,
) -> Result<(), E> {
    let (_, most_items) = items.size_hint();
    let threads = count().min(most_items.unwrap_or(usize::MAX));
    let (to_first, turn) = bounded(1);
    // The receiver is right here, so this cannot fail.
    _ = to_first.send(consume);
    let queue = Mutex::new(Queue { items, turn });
    let work = || loop {
        let Ok(mut queue) = queue.lock() else {
            return Ok(());
        };
        let Some(item) = queue.items.next() else {
            return Ok(());
        };
        let (to_next, next_turn) = bounded(1);
        let own_turn = std::mem::replace(&mut queue.turn, next_turn);
        drop(queue);
        let result = item.and_then(&transform);
        // The consumer arrives once the results of all earlier items have been consumed.
        let Ok(mut consume) = own_turn.recv() else {
            return Ok(());
        };
        let transformed = result?;
        consume(transformed)?;
        // This fails only if the next thread has stopped, and its error is the one to report.
        _ = to_next.send(consume);
    };
    run(threads, work).into_iter().collect()
}

#[cfg(test)]
mod tests {
    use super::map_in_order;

    fn numbers() -> impl Iterator<Item = Result<u32, String>> {
        (0..1000).map(Ok)
    }

    #[test]
    fn results_come_in_order_until_one_fails() {
        let mut consumed = Vec::new();
        let fail_at_500 = |number| {
            if number == 500 {
                Err("bad".to_owned())
            } else {
                Ok(number)
            }
        };
        let outcome = map_in_order(numbers(), fail_at_500, |number| {
            consumed.push(number);
            Ok(())
        });
        assert_eq!(outcome, Err("bad".to_owned()));
        assert_eq!(consumed, (0..500).collect::<Vec<_>>());
    }

    #[test]
    fn a_panic_in_a_worker_reaches_the_caller() {
        let panic_at_3 = |number| {
            if number == 3 {
                panic!("a worker's fault")
            } else {
                Ok(number)
            }
        };
        let outcome = std::panic::catch_unwind(|| map_in_order(numbers(), panic_at_3, |_| Ok(())));
        assert!(outcome.is_err());
    }
}
