package io.flinklake.expr;

import io.flinklake.vector.LongVector;
import io.flinklake.vector.RowBatch;
import io.flinklake.vector.Vector;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** SQL's three-valued logic. TRUE is 1 and FALSE is 0. */
final class Logic {
    private Logic() {}

    /** The NULLs of a result that is NULL wherever either operand is. */
    static boolean @Nullable [] eitherNull(Vector left, Vector right) {
        boolean[] a = left.nullFlags();
        boolean[] b = right.nullFlags();
        if (a == null || b == null) {
            return a == null ? b : a;
        }
        boolean[] nulls = new boolean[left.size()];
        for (int i = 0; i < nulls.length; i++) {
            nulls[i] = a[i] || b[i];
        }
        return nulls;
    }

    static LongVector not(LongVector truths) {
        long[] in = truths.values();
        long[] out = new long[truths.size()];
        for (int i = 0; i < out.length; i++) {
            out[i] = in[i] ^ 1;
        }
        return new LongVector(out, out.length, truths.nullFlags());
    }

    static LongVector isNull(Vector values) {
        long[] out = new long[values.size()];
        for (int i = 0; values.mayHoldNull() && i < out.length; i++) {
            out[i] = values.isNullAt(i) ? 1 : 0;
        }
        return new LongVector(out, out.length, null);
    }

    static LongVector isTrue(LongVector truths) {
        if (!truths.mayHoldNull()) {
            return truths;
        }
        long[] out = new long[truths.size()];
        for (int i = 0; i < out.length; i++) {
            out[i] = truths.isNullAt(i) ? 0 : truths.getLong(i);
        }
        return new LongVector(out, out.length, null);
    }

    /** AND or OR. A row is decided by its first operand that is FALSE for AND, or TRUE for OR. */
    static LongVector junction(boolean isOr, List<Kernel> operands, RowBatch rows) {
        int deciding = isOr ? 1 : 0;
        long[] out = new long[rows.size()];
        boolean[] nulls = null;
        int[] open = RowBatch.sequence(0, rows.size());
        int count = open.length;
        for (int next = 0; next < operands.size() && count > 0; next++) {
            LongVector truths = operands.get(next).longs(rows.keep(open, count));
            long[] values = truths.values();
            boolean[] unknown = truths.nullFlags();
            nulls = nulls == null && unknown != null ? new boolean[out.length] : nulls;
            int[] still = new int[count];
            int left = 0;
            for (int i = 0; i < count; i++) {
                boolean isNull = unknown != null && unknown[i];
                int stays = isNull ? 1 : (int) values[i] ^ deciding;
                out[open[i]] = stays ^ deciding;
                if (nulls != null) {
                    nulls[open[i]] = stays == 1 && (isNull || nulls[open[i]]);
                }
                still[left] = open[i];
                left += stays;
            }
            open = still;
            count = left;
        }
        return new LongVector(out, out.length, nulls);
    }
}
