//! Spins in `bottom`, under 30 calls that each have a buffer of 4 KiB.
use std::hint::black_box;

#[inline(never)]
fn bottom() {
    for turn in 0..200_000_000u32 {
        black_box(turn);
    }
}

#[inline(never)]
fn descend(depth: u8) -> u8 {
    let mut buffer = [depth; 4096];
    black_box(&mut buffer);
    if depth > 0 {
        descend(depth - 1);
    } else {
        bottom();
    }
    black_box(&buffer)[0]
}

fn main() {
    descend(black_box(30));
}
