package io.flinklake.index;

/** Thrown when a segment is intact, but was built without a field that the scan needs. */
final class MissingFieldException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    MissingFieldException(String field) {
        super("it lacks the field '" + field + "'");
    }
}
