//! CPython's `random.seed(n)` and `random.randint(a, b)`, bit for bit.

use num_bigint::BigInt;
use rand_mt::Mt;

pub struct Random(Mt);

impl Random {
    /// CPython keys the twister with the 32-bit digits of the seed's absolute value.
    pub fn seeded(seed: &BigInt) -> Self {
        let mut key = seed.magnitude().to_u32_digits();
        if key.is_empty() {
            key.push(0);
        }
        Random(Mt::new_with_key(key))
    }

    /// A number from 1 to `max`, by CPython's rejection sampling on the top bits.
    pub fn up_to(&mut self, max: u32) -> u32 {
        let max = max.max(1);
        loop {
            let candidate = self.0.next_u32() >> max.leading_zeros();
            if candidate < max {
                return candidate + 1;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::process::Command;

    #[test]
    fn equals_cpython_on_a_thousand_seeds() {
        let script = "
import random
source = random.Random(2024)
seeds = list(range(-100, 100)) + [2**32 - 1, 2**32, -2**32, 2**64, -2**64]
while len(seeds) < 1000:
    seeds.append(source.choice([-1, 1]) * source.getrandbits(source.choice([31, 33, 65, 300, 9000])))
for seed in seeds:
    random.seed(seed)
    print(seed, *[random.randint(1, top) for top in (100, 100, 1, 64, 2**32 - 1)])";
        let output = Command::new("python3").args(["-c", script]).output().unwrap();
        let output = String::from_utf8(output.stdout).unwrap();
        assert_eq!(output.lines().count(), 1000);
        for line in output.lines() {
            let (seed, expected) = line.split_once(' ').unwrap();
            let mut random = Random::seeded(&seed.parse().unwrap());
            let drawn = [100, 100, 1, 64, u32::MAX].map(|max| random.up_to(max).to_string());
            assert_eq!(drawn.join(" "), expected, "seed {seed}");
        }
    }
}
