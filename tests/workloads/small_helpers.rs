//! Two functions whose time is all in helpers that the compiler inlines into them.
use std::hint::black_box;

#[inline(always)]
fn scramble(mut value: u64) -> u64 {
    for _ in 0..black_box(1000) {
        value = black_box(value.wrapping_mul(6364136223846793005).rotate_left(7));
    }
    value
}

#[inline(never)]
fn hash_all(values: &[u64]) -> u64 {
    values.iter().fold(0, |sum, value| sum ^ scramble(*value))
}

#[inline(never)]
fn count_multiples(values: &[u64]) -> usize {
    let divides = |divisor: &&u64| values.iter().any(|value| (value | 1) % **divisor == 0);
    values.iter().filter(divides).count()
}

fn main() {
    let values: Vec<u64> = (1..=3000).map(|number| 2 * number).collect();
    for _ in 0..10 {
        black_box(hash_all(black_box(&values)));
        black_box(hash_all(black_box(&values)));
        black_box(count_multiples(black_box(&values)));
    }
}
