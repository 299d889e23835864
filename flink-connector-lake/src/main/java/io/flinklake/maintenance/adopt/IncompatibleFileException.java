package io.flinklake.maintenance.adopt;

/** Why a file cannot be adopted, and what to do. {@link SourceFolder} adds the file's name. */
final class IncompatibleFileException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    IncompatibleFileException(String reason) {
        super(reason);
    }
}
