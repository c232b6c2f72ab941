//! Takes turns between the sides of a comparison, so that what else the machine does weighs on all.

use std::time::Instant;

use crate::Result;

/// Progress shows as at most this many dots.
const DOTS_MAX: usize = 10;

/// Each side's median. Another side goes first in each round.
pub fn medians<S: Copy, const N: usize>(
    rounds: usize,
    sides: [S; N],
    measure: impl FnMut(S) -> Result<f64>,
) -> Result<[f64; N]> {
    Ok(samples(rounds, sides, measure)?.map(median))
}

pub fn samples<S: Copy, T, const N: usize>(
    rounds: usize,
    sides: [S; N],
    mut measure: impl FnMut(S) -> Result<T>,
) -> Result<[Vec<T>; N]> {
    let mut samples = [(); N].map(|()| Vec::new());
    for round in 0..rounds {
        for side in (0..N).map(|turn| (round + turn) % N) {
            samples[side].push(measure(sides[side])?);
        }
        if round.is_multiple_of(rounds.div_ceil(DOTS_MAX)) {
            eprint!(".");
        }
    }
    Ok(samples)
}

pub fn median(samples: impl IntoIterator<Item = f64>) -> f64 {
    let mut samples = Vec::from_iter(samples);
    samples.sort_by(f64::total_cmp);
    samples[samples.len() / 2]
}

/// In seconds.
pub fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<f64> {
    let start = Instant::now();
    work().map(|_| start.elapsed().as_secs_f64())
}
