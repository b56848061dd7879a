import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.function.IntUnaryOperator;

/**
 * Spends 600 ms in heavyWork and 300 ms in lightWork, by the CPU time of the main thread. With an
 * argument, it instead spends 300 ms in heavyWork for each byte of its input.
 */
public final class Work {
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static int sum;

    private Work() {}

    private static int heavyWork(int seed) {
        for (int turn = 0; turn < 200_000; turn++) {
            seed = seed * 31 + (seed >> 7);
        }
        return seed;
    }

    private static int lightWork(int seed) {
        for (int turn = 0; turn < 200_000; turn++) {
            seed = seed * 33 + (seed >> 9);
        }
        return seed;
    }

    private static void timed(String label, long ms, IntUnaryOperator step) {
        long start = THREADS.getCurrentThreadCpuTime();
        while (THREADS.getCurrentThreadCpuTime() - start < ms * 1_000_000) {
            sum = step.applyAsInt(sum + 1);
        }
        System.out.println(label + " " + (THREADS.getCurrentThreadCpuTime() - start) / 1_000_000);
    }

    public static void main(String[] arguments) throws IOException {
        System.out.println("pid " + ProcessHandle.current().pid());
        if (arguments.length > 0) {
            while (System.in.read() >= 0) {
                timed("heavy", 300, Work::heavyWork);
            }
            return;
        }
        timed("heavy", 600, Work::heavyWork);
        timed("light", 300, Work::lightWork);
    }
}
