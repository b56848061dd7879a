//! Spends 200 ms in a generic method, through an inlined call, and 100 ms in a trait method.
use std::hint::black_box;

extern "C" {
    fn clock_gettime(clock: i32, time: *mut [i64; 2]) -> i32;
}

fn cpu_ms() -> f64 {
    const THREAD_CPU_TIME: i32 = 3;
    let mut time = [0; 2];
    unsafe { clock_gettime(THREAD_CPU_TIME, &mut time) };
    time[0] as f64 * 1e3 + time[1] as f64 / 1e6
}

#[inline(always)]
fn spin(label: &str, ms: f64) {
    let start = cpu_ms();
    while cpu_ms() - start < ms {
        for turn in 0..100_000 {
            black_box(turn);
        }
    }
    println!("{label} {:.1}", cpu_ms() - start);
}

struct Grid<T>(T);

impl<T> Grid<T> {
    #[inline(never)]
    fn fill(&self) {
        spin("heavy", 200.0);
    }
}

trait Shape {
    fn draw(&self);
}

impl Shape for u8 {
    #[inline(never)]
    fn draw(&self) {
        spin("light", 100.0);
    }
}

fn main() {
    black_box(Grid(1.0f32)).fill();
    black_box(1u8).draw();
}
