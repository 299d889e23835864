package io.flinklake.io.threads;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.apache.iceberg.util.ThreadPools;
import org.junit.jupiter.api.Test;

class IcebergThreadPoolsTest {
    /** The build only renames Iceberg's references, so a member that a new Iceberg adds would be missed at run time. */
    @Test
    void itHasEveryPublicMemberOfTheClassThatItReplaces() {
        assertThat(members(IcebergThreadPools.class)).containsExactlyInAnyOrderElementsOf(members(ThreadPools.class));
    }

    private static List<String> members(Class<?> type) {
        return Stream.concat(Stream.of(type.getFields()), Stream.of(type.getMethods()))
                .map(member -> member.toString().replace(type.getName(), ""))
                .toList();
    }
}
