//! Runs jobs that mostly wait, on a bounded number of threads.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::{self, ScopedJoinHandle};

/// The items of one group that have not begun, and how many of its items are being worked on.
#[derive(Default)]
struct Group {
    waiting: VecDeque<usize>,
    running: usize,
}

/// The results, in the order of the items.
pub fn map<T: Sync, R: Send>(items: &[T], workers: usize, job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    map_fairly(items, workers, |_| (), job)
}

/// Like [`map`], but a free worker turns to the group that has the fewest workers, so that a group
/// whose jobs hang cannot take them all.
pub fn map_fairly<T: Sync, K: Ord, R: Send>(
    items: &[T],
    workers: usize,
    group_of: impl Fn(&T) -> K,
    job: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let mut groups = BTreeMap::<K, Group>::new();
    for (index, item) in items.iter().enumerate() {
        groups.entry(group_of(item)).or_default().waiting.push_back(index);
    }
    let groups = Mutex::new(groups.into_values().collect::<Vec<_>>());
    let work = || {
        let mut results = Vec::new();
        let mut finished = None;
        loop {
            let next = take_next(&mut lock(&groups), finished);
            let Some((group, index)) = next else { return results };
            results.push((index, job(&items[index])));
            finished = Some(group);
        }
    };
    let mut results = thread::scope(|scope| {
        // A thread that the system refuses only leaves more work for the others.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, work).ok();
        let threads: Vec<_> = (1..workers.min(items.len())).map_while(spawn).collect();
        let mut results = work();
        for thread in threads {
            results.extend(joined(thread));
        }
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// The group and the item for a worker that has just `finished` one of a group's.
fn take_next(groups: &mut [Group], finished: Option<usize>) -> Option<(usize, usize)> {
    if let Some(finished) = finished {
        groups[finished].running -= 1;
    }
    let unfinished = groups.iter_mut().enumerate().filter(|(_, group)| !group.waiting.is_empty());
    let (position, group) = unfinished.min_by_key(|(_, group)| (group.running, group.waiting.front().copied()))?;
    group.running += 1;
    Some((position, group.waiting.pop_front()?))
}

/// A job's panic is reported where it happens, so it does not also fail whoever locks next.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs two jobs side by side, the first on this thread.
pub fn both<A, B: Send>(first: impl FnOnce() -> A, second: impl Fn() -> B + Sync) -> (A, B) {
    thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, &second);
        (first(), thread.map_or_else(|_| second(), joined))
    })
}

/// A thread's result. Its panic goes on in this thread.
pub fn joined<T>(thread: ScopedJoinHandle<'_, T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

#[cfg(test)]
mod tests {
    use std::sync::Condvar;
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_group_that_hangs_does_not_keep_a_later_one_from_finishing() {
        let items: Vec<&str> = [["hangs"; 20], ["works"; 20]].concat();
        let (worked, changed) = (Mutex::new(0), Condvar::new());
        let job = |item: &&str| {
            let mut worked = worked.lock().unwrap();
            if *item == "works" {
                *worked += 1;
                changed.notify_all();
                return true;
            }
            !changed.wait_timeout_while(worked, Duration::from_secs(10), |worked| *worked < 20).unwrap().1.timed_out()
        };
        assert_eq!(map_fairly(&items, 4, |item| *item, job), [true; 40]);
    }
}
