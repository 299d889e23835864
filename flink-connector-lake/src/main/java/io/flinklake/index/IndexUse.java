package io.flinklake.index;

import java.io.Serializable;
import java.util.List;

/**
 * Which indexes a scan reads.
 *
 * @param names those that the planner or the user has chosen. One that has been dropped since is passed over
 * @param automatic whether it may choose for itself, once it learns of keys that the planner did not know
 */
public record IndexUse(List<String> names, boolean automatic) implements Serializable {
    public static final IndexUse NONE = new IndexUse(List.of(), false);
    public static final IndexUse AUTOMATIC = new IndexUse(List.of(), true);

    boolean allows(IndexDefinition index) {
        return automatic || names.contains(index.name());
    }
}
