package io.flinklake.parquet.io;

import io.flinklake.parquet.convert.ValueException;
import io.flinklake.parquet.format.FormatException;
import io.flinklake.parquet.format.Limit;
import java.io.UncheckedIOException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A file that cannot be read as asked. The message names the file and, where one is to blame, the column. */
public final class ParquetException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private ParquetException(String message, @Nullable Throwable cause) {
        super(message, cause);
    }

    public static ParquetException of(String file, @Nullable String column, RuntimeException cause) {
        if (cause instanceof ParquetException named) {
            return named;
        }
        String what = column == null ? "Parquet file " + file : "column `" + column + "` of Parquet file " + file;
        String why;
        if (cause instanceof ValueException
                || cause instanceof Limit.Exceeded
                || cause instanceof UncheckedIOException) {
            why = String.valueOf(cause.getMessage());
        } else {
            why = (cause instanceof FormatException ? cause.getMessage() : "its content is invalid (" + cause + ")")
                    + ". Restore the file from a copy, or write it again";
        }
        return new ParquetException("Cannot read " + what + ": " + why, cause);
    }

    /** Runs a step, and adds the file and column names to any failure. */
    public static <T> T naming(String file, @Nullable String column, Supplier<T> step) {
        try {
            return step.get();
        } catch (RuntimeException e) {
            throw of(file, column, e);
        }
    }
}
