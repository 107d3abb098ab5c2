//! Work on all cores, with threads that last as long as the work. A pool would not do: the reader's
//! threads wait for each other, and one of them may start a pass of its own.

use std::sync::{Condvar, Mutex};

/// How many threads work at once.
pub fn count() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Runs `work` on some threads, this one among them, and returns what each gave.
pub fn run<T: Send>(threads: usize, work: impl Fn() -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let others: Vec<_> = (1..threads).map(|_| scope.spawn(&work)).collect();
        let own = work();
        let joined =
            others.into_iter().map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
        [own].into_iter().chain(joined).collect()
    })
}

/// Transforms items on all cores and consumes the results in the items' order, until either fails.
pub fn map_in_order<T, U, E: Send>(
    items: impl Iterator<Item = Result<T, E>> + Send,
    transform: impl Fn(T) -> Result<U, E> + Sync,
    consume: impl FnMut(U) -> Result<(), E> + Send,
) -> Result<(), E> {
    let threads = count().min(items.size_hint().1.unwrap_or(usize::MAX));
    let items = Mutex::new(items.enumerate());
    // Whose turn it is to consume; nobody's once there has been a failure.
    let (turn, turned) = (Mutex::new((Some(0), consume)), Condvar::new());
    let work = || loop {
        let Some((index, item)) = items.lock().expect("no holder panics").next() else { return Ok(()) };
        let result = item.and_then(&transform);
        let mut turn = turned
            .wait_while(turn.lock().expect("no holder panics"), |(next, _)| next.is_some_and(|next| next != index))
            .expect("no holder panics");
        if turn.0.is_none() {
            return Ok(());
        }
        let outcome = result.and_then(&mut turn.1);
        turn.0 = outcome.is_ok().then_some(index + 1);
        turned.notify_all();
        outcome?;
    };
    run(threads, work).into_iter().collect()
}
