//! The one source of chance in a run.

use std::ops::Range;
use std::sync::Mutex;

use pushwell_checker::Millis;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};

use crate::world::lock;

/// A named generator, whose sequence is the same on every machine.
pub(crate) struct Dice(Mutex<Xoshiro256PlusPlus>);

impl Dice {
    pub(crate) fn new(seed: u64) -> Self {
        Self(Mutex::new(Xoshiro256PlusPlus::seed_from_u64(seed)))
    }

    pub(crate) fn bits(&self) -> u64 {
        lock(&self.0).random()
    }

    pub(crate) fn within(&self, range: Range<Millis>) -> Millis {
        lock(&self.0).random_range(range)
    }

    pub(crate) fn chance(&self, probability: f64) -> bool {
        probability > 0.0 && lock(&self.0).random_bool(probability.min(1.0))
    }

    pub(crate) fn index(&self, length: usize) -> usize {
        lock(&self.0).random_range(0..length as u64) as usize
    }

    pub(crate) fn pick<T: Clone>(&self, choices: &[T]) -> T {
        choices[self.index(choices.len())].clone()
    }

    /// One of `choices` with this probability, else none.
    pub(crate) fn maybe<T: Clone>(&self, probability: f64, choices: &[T]) -> Option<T> {
        self.chance(probability).then(|| self.pick(choices))
    }

    /// One of `choices`, each as often as its weight says.
    pub(crate) fn weighted<T: Copy>(&self, choices: &[(Millis, T)]) -> T {
        let mut draw = self.within(0..choices.iter().map(|(weight, _)| weight).sum());
        let drawn = choices.iter().find(|(weight, _)| {
            draw -= weight;
            draw < 0
        });
        drawn.expect("the draw is below the sum of the weights").1
    }
}
