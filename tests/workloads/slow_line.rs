// Usage: slow_line ROUNDS. Runs a loop in which one line takes nearly all the time.
use std::hint::black_box;

#[inline(never)]
#[no_mangle]
fn crunch(mut value: u64, by: u64) -> u64 {
    for _ in 0..100_000 {
        value = value.rotate_left(7).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        value = !(!(!(!(!(!(value / by) / by) / by) / by) / by) / by) / by; // SLOW
    }
    value
}

fn main() {
    let rounds: u32 = std::env::args().nth(1).unwrap().parse().unwrap();
    let mut value = 1;
    for _ in 0..rounds {
        value = crunch(value, black_box(3));
    }
    println!("{}", value != 0);
}
