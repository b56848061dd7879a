import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * A known call graph, for the unwinder's tests. Its calls are short, so that many samples fall in
 * prologues, epilogues and the stubs that dispatch a virtual call.
 */
public final class CallGraph {
    private static long sink;

    private CallGraph() {}

    private abstract static class Shape {
        abstract int leaf(int n);
    }

    private static final class Line extends Shape {
        int leaf(int n) {
            return n + 1;
        }
    }

    private static final class Square extends Shape {
        int leaf(int n) {
            return n * n;
        }
    }

    private static final class Cube extends Shape {
        int leaf(int n) {
            return n * n * n;
        }
    }

    private static final Shape[] SHAPES = {new Line(), new Square(), new Cube()};

    private static int inner(int n) {
        return SHAPES[n % SHAPES.length].leaf(n) + 1;
    }

    private static int middle(int n) {
        return inner(n) + 1;
    }

    private static void outer() {
        for (int n = 0; n < 20000; n++) {
            sink += middle(n);
        }
    }

    public static void main(String[] arguments) {
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long end = threads.getCurrentThreadCpuTime() + 700_000_000L;
        while (threads.getCurrentThreadCpuTime() < end) {
            outer();
        }
    }
}
