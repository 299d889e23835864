package io.flinklake.write.plan;

import static java.util.Objects.requireNonNullElse;

import io.flinklake.schema.DeclaredWaterline;
import io.flinklake.schema.Waterline;
import io.flinklake.write.CommitRefusedException;
import java.io.Serializable;
import java.time.Duration;
import java.util.Map;
import org.apache.iceberg.TableMetadata;
import org.jspecify.annotations.Nullable;

/**
 * What a statement was planned with. A waterline that the table stores when it commits binds it in any case.
 *
 * @param planned the stored or else the declared waterline; null if there was neither
 */
public record WaterlineRules(Request request, @Nullable Waterline planned) implements Serializable {
    /** What becomes of a change to a frozen row. */
    public enum Late {
        REFUSE,
        /** Only a streaming sink drops, and only inserts. */
        DROP,
        ALLOW
    }

    /** What the DDL and its hints ask for. */
    public record Request(DeclaredWaterline declared, Late late) implements Serializable {
        public static final Request DEFAULT = new Request(DeclaredWaterline.NOTHING, Late.REFUSE);

        WaterlineRules bind(String table, TableMetadata state) {
            return new WaterlineRules(this, declared.bind(table, state.schema(), state.properties()));
        }
    }

    /** The waterline that a commit on a state with these properties has to hold to and to store; null for none. */
    public @Nullable Waterline in(String table, Map<String, String> properties) {
        Waterline stored = Waterline.storedIn(properties);
        Waterline declared = request.declared().lateness() == null ? null : planned;
        if (stored != null && declared != null && !stored.agreesWith(declared)) {
            throw new CommitRefusedException(
                    "Cannot commit to table %s: another writer has stored a waterline with another column or lateness. Change the DDL's 'waterline.lateness' and WATERMARK to fit the table."
                            .formatted(table));
        }
        return stored != null ? stored : declared;
    }

    /** The DDL's limit counts for its own rows. The stored one stays, as all readers must judge other writers alike. */
    public Duration maxAhead(Waterline waterline) {
        return requireNonNullElse(request.declared().maxAhead(), waterline.maxAhead());
    }
}
