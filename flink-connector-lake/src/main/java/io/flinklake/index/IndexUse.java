package io.flinklake.index;

import java.io.Serializable;
import java.util.List;

/**
 * Which indexes a scan reads.
 *
 * @param names the indexes that the planner or the user has chosen. One that has been dropped since is ignored
 * @param automatic whether the scan may choose indexes at run time, once it has key values that the planner did not
 *     know
 */
public record IndexUse(List<String> names, boolean automatic) implements Serializable {
    public static final IndexUse NONE = new IndexUse(List.of(), false);
    public static final IndexUse AUTOMATIC = new IndexUse(List.of(), true);

    boolean allows(IndexDefinition index) {
        return automatic || names.contains(index.name());
    }
}
