//! Clocks, and what is made of their readings.

use std::io::{Read, Seek};
use std::process::Command;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use wait4::Wait4;

/// `cargo test --bench compare -- NAME` only shows that a scenario runs: once, unoptimised, on a tenth of its input.
pub const IS_TRIAL: bool = cfg!(debug_assertions);

pub fn scaled(size: usize) -> usize {
    if IS_TRIAL { size.div_ceil(10) } else { size }
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub wall: Duration,
    /// The program's and its children's, but not the server's.
    pub cpu: Option<Duration>,
}

impl From<Duration> for Timing {
    fn from(wall: Duration) -> Self {
        Self { wall, cpu: None }
    }
}

pub fn clock(work: impl FnOnce()) -> Timing {
    let started = Instant::now();
    work();
    started.elapsed().into()
}

/// Times a command that must succeed, write nothing to a log, and print a document that `did_the_work`.
pub fn timed(command: &mut Command, did_the_work: impl FnOnce(&Value) -> bool) -> Timing {
    let [stdout, stderr] = [(); 2].map(|()| tempfile::tempfile().unwrap());
    command.args(["--format", "json"]).stdout(stdout.try_clone().unwrap()).stderr(stderr.try_clone().unwrap());
    let started = Instant::now();
    let used = command.spawn().and_then(Wait4::wait4).unwrap();
    let wall = started.elapsed();

    let [stdout, stderr] = [stdout, stderr].map(|mut file| {
        let mut text = String::new();
        file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
        text
    });
    let worked = serde_json::from_str(&stdout).is_ok_and(|document| did_the_work(&document));
    assert!(
        used.status.success() && stderr.is_empty() && worked,
        "{command:?}: {}\n{stderr}{stdout:.4000}",
        used.status
    );
    Timing { wall, cpu: Some(used.rusage.utime + used.rusage.stime) }
}

/// Whether a document has an array of this name and length.
pub fn lists(member: &str, count: usize) -> impl Fn(&Value) -> bool + Copy {
    move |document| document[member].as_array().is_some_and(|items| items.len() == count)
}

/// Each contender's median. They take turns, so that a busy moment falls on all alike.
pub fn race<const N: usize>(rounds: usize, contenders: [&dyn Fn() -> Timing; N]) -> [Timing; N] {
    let rounds = if IS_TRIAL { 1 } else { rounds };
    let rounds: Vec<[Timing; N]> = (0..rounds).map(|_| contenders.map(|run| run())).collect();
    std::array::from_fn(|contender| {
        let runs = rounds.iter().map(|round| round[contender]);
        let cpu: Option<Vec<_>> = runs.clone().map(|run| run.cpu).collect();
        Timing { wall: percentile(runs.map(|run| run.wall).collect(), 50), cpu: cpu.map(|cpu| percentile(cpu, 50)) }
    })
}

pub fn percentile(mut times: Vec<Duration>, percent: usize) -> Duration {
    times.sort();
    times[(times.len() * percent).div_ceil(100) - 1]
}

/// Runs a job for each item, so many at a time, and keeps the results in order.
pub fn at_a_time<T: Sync, R: Send>(workers: usize, items: &[T], job: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let next = AtomicUsize::new(0);
    let work = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        claimed.map_while(|index| Some((index, job(items.get(index)?)))).collect::<Vec<_>>()
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..workers).map(|_| scope.spawn(work)).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

pub fn cores() -> usize {
    std::thread::available_parallelism().unwrap().get()
}
