package io.flinklake.source.changelog;

/** What a row that was read means for the table. The codes are stored in the state of held changes. */
public enum ChangeKind {
    /** The row was added in a step that removes no rows, so it has to wait only for earlier steps. */
    APPENDED(0),
    ADDED(1),
    REMOVED(2);

    final byte code;

    ChangeKind(int code) {
        this.code = (byte) code;
    }
}
