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
 * The waterline settings that a statement was planned with. If the table stores a waterline at commit time, that one
 * applies regardless.
 *
 * @param planned the waterline that the table stored at planning time, or else the declared one; null if there was
 *     neither
 */
public record WaterlineRules(Request request, @Nullable Waterline planned) implements Serializable {
    /** How to handle a change to a frozen row, which is a row whose time lies behind the waterline. */
    public enum Late {
        REFUSE,
        /** Leaves the change out, and may divert it to a {@link LateTable}. This applies only to a streaming sink. */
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

    /**
     * Returns the waterline that a commit must enforce and store, given the table's properties at commit time. Returns
     * null if there is none.
     */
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

    /**
     * Returns how far ahead of the clock a new row's time may be. The DDL's limit overrides the stored one for this
     * statement's rows only. The stored limit stays unchanged, because all readers must judge other writers' rows by
     * the same limit.
     */
    public Duration maxAhead(Waterline waterline) {
        return requireNonNullElse(request.declared().maxAhead(), waterline.maxAhead());
    }
}
