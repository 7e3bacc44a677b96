//! Ids and jitter, from a generator that the operating system seeds for each thread.

use std::sync::{Mutex, PoisonError};

use pushwell_domain::Timestamp;
use pushwell_domain::delivery::Jitter;
use pushwell_domain::ports::clock::Entropy;
use uuid::Uuid;

/// The bits of a UUIDv7 that are neither its time, its version nor its variant.
const TAIL_BITS: u32 = 74;
/// Those of them that come after the variant.
const LOW_BITS: u32 = 62;
/// Ids of one millisecond lie a random step of this many bits apart, so that one does not give
/// away the next. The tail has room for a million such steps, and then carries into the time.
const STEP_BITS: u32 = 53;

static SEQUENCE: Mutex<Sequence> = Mutex::new(Sequence { last: 0 });

/// Unguessable ids that increase throughout the process, even when the clock steps back.
#[derive(Debug, Clone, Copy, Default)]
pub struct SystemEntropy;

impl Entropy for SystemEntropy {
    fn id(&self, now: Timestamp) -> Uuid {
        let draw = rand::random();
        SEQUENCE.lock().unwrap_or_else(PoisonError::into_inner).next(now, draw)
    }

    fn jitter(&self) -> Jitter {
        Jitter::new(rand::random())
    }
}

/// The "monotonic random" method of RFC 9562, section 6.2.
struct Sequence {
    /// The time and the tail of the last id, as one number.
    last: u128,
}

impl Sequence {
    fn next(&mut self, now: Timestamp, draw: u128) -> Uuid {
        let millis = u128::try_from(now.millis()).unwrap_or(0);
        self.last = if millis > self.last >> TAIL_BITS {
            millis << TAIL_BITS | low(draw, TAIL_BITS - 1)
        } else {
            self.last + 1 + low(draw, STEP_BITS)
        };
        let (time, tail) = (self.last >> TAIL_BITS, low(self.last, TAIL_BITS));
        let (version, variant) = (7 << 76, 0b10 << LOW_BITS);
        Uuid::from_u128(
            time << 80 | version | (tail >> LOW_BITS) << 64 | variant | low(tail, LOW_BITS),
        )
    }
}

fn low(number: u128, bits: u32) -> u128 {
    number & ((1 << bits) - 1)
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    const NOW: i64 = 1_900_000_000_000;

    fn millis_of(id: Uuid) -> i64 {
        i64::try_from(id.as_u128() >> 80).unwrap()
    }

    #[test]
    fn an_id_is_a_version_7_uuid_for_its_time() {
        for draw in [0, u128::MAX] {
            let id = Sequence { last: 0 }.next(Timestamp::from_millis(NOW), draw);
            assert_eq!((id.get_version_num(), id.get_variant()), (7, uuid::Variant::RFC4122));
            assert_eq!(millis_of(id), NOW);
        }
    }

    #[test]
    fn ids_increase_while_the_clock_stands_still_or_steps_back() {
        let times = [NOW, NOW - 60_000, -1, NOW + 1].into_iter().flat_map(|time| [time; 500]);
        let ids: Vec<_> =
            times.map(|time| SystemEntropy.id(Timestamp::from_millis(time))).collect();
        assert!(ids.is_sorted_by(|earlier, later| earlier < later));
        let steps: HashSet<_> =
            ids.windows(2).map(|ids| ids[1].as_u128() - ids[0].as_u128()).collect();
        assert_eq!(steps.len(), ids.len() - 1, "no step repeats");
    }

    #[test]
    fn a_full_millisecond_carries_into_the_next() {
        let last = (u128::try_from(NOW + 1).unwrap() << TAIL_BITS) - 1;
        let id = Sequence { last }.next(Timestamp::from_millis(NOW), 0);
        assert_eq!((millis_of(id), id.get_version_num()), (NOW + 1, 7));
    }

    #[test]
    fn jitter_varies() {
        let first = SystemEntropy.jitter();
        assert!((0..64).any(|_| SystemEntropy.jitter() != first));
    }
}
