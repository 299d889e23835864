package io.flinklake.write.merge;

import static java.util.Objects.requireNonNull;

import io.flinklake.schema.FlinkTypes;
import io.flinklake.schema.SchemaBinder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.flink.table.api.ValidationException;
import org.apache.iceberg.Schema;
import org.apache.iceberg.types.Types.NestedField;
import org.jspecify.annotations.Nullable;

/** Turns {@link MergeOptions} into {@link MergeRules} for one schema, and refuses options that do not fit it or each other. */
final class MergeBinder {
    private final String table;
    private final MergeOptions options;
    private final MergeEngine engine;
    private final Schema schema;
    private final List<Integer> keyIds;

    /** For each column that versions others or is in a sequence group, the option that says so. */
    private final Map<Integer, String> claims = new HashMap<>();

    private final Set<Integer> versions = new HashSet<>();

    MergeBinder(String table, MergeOptions options, Schema schema, List<Integer> keyIds) {
        this.table = table;
        this.options = options;
        this.engine = options.engine();
        this.schema = schema;
        this.keyIds = keyIds;
    }

    MergeRules bind() {
        if (options.merges() && keyIds.isEmpty()) {
            String option = engine != MergeEngine.DEDUPLICATE
                    ? MergeOptions.ENGINE
                    : options.ignoresDeletes() ? MergeOptions.IGNORE_DELETE : MergeOptions.SEQUENCE;
            throw invalid(
                    option, "rows are merged by their primary key, and the table has none. Declare a PRIMARY KEY");
        }
        if (options.merges() && keyIds.stream().anyMatch(id -> schema.asStruct().field(id) == null)) {
            throw invalid(MergeOptions.ENGINE, "its primary key has a nested field. Use a key of top-level columns");
        }
        List<Integer> sequence = sequence();
        List<MergeRules.SequenceGroup> groups = new ArrayList<>();
        List<String> functionOptions = new ArrayList<>();
        for (String option : options.names().stream()
                .filter(name -> name.startsWith(MergeOptions.FIELDS))
                .toList()) {
            if (columnsIn(option, MergeOptions.GROUP) != null) {
                groups.add(group(option, sequence));
            } else if (columnsIn(option, MergeOptions.FUNCTION) != null) {
                functionOptions.add(option);
            } else {
                throw invalid(
                        option,
                        "there is no such option. Use 'fields.COLUMN.sequence-group' or 'fields.COLUMN.aggregate-function'");
            }
        }
        SortedMap<Integer, AggregateFunction> functions = new TreeMap<>();
        functionOptions.forEach(option -> addFunction(option, functions));
        if (options.merges()) {
            schema.columns().forEach(this::checkCanBeRewritten);
        }
        return new MergeRules(engine, sequence, groups, functions, options.ignoresDeletes());
    }

    private List<Integer> sequence() {
        if (!options.names().contains(MergeOptions.SEQUENCE)) {
            if (options.names().contains(MergeOptions.DELETE_RETENTION)) {
                throw invalid(
                        MergeOptions.DELETE_RETENTION, "deletes have no version to remember. Set 'sequence.field' too");
            }
            return List.of();
        }
        if (engine == MergeEngine.FIRST_ROW) {
            throw invalid(
                    MergeOptions.SEQUENCE,
                    "'first-row' keeps the row that arrives first, whatever its version. Remove one of the two");
        }
        return version(MergeOptions.SEQUENCE, options.value(MergeOptions.SEQUENCE));
    }

    private MergeRules.SequenceGroup group(String option, List<Integer> sequence) {
        if (engine != MergeEngine.PARTIAL_UPDATE) {
            throw invalid(option, "sequence groups need 'merge-engine' = 'partial-update'. Set that");
        } else if (!sequence.isEmpty()) {
            throw invalid(option, "'sequence.field' versions all columns already. Remove one of the two");
        }
        List<Integer> version = version(option, requireNonNull(columnsIn(option, MergeOptions.GROUP)));
        List<Integer> members = new ArrayList<>();
        for (String name : options.value(option).split(",", -1)) {
            NestedField member = column(option, name);
            if (!version.contains(member.fieldId())) {
                members.add(claim(option, member));
            }
        }
        return new MergeRules.SequenceGroup(version, members);
    }

    private List<Integer> version(String option, String names) {
        List<Integer> ids = new ArrayList<>();
        for (String name : names.split(",", -1)) {
            NestedField column = column(option, name);
            if (!AggregateFunction.isOrderable(column.type())) {
                throw invalid(
                        option,
                        "the values of column '%s' have no order. Use a number, a time or a string"
                                .formatted(column.name()));
            }
            ids.add(claim(option, column));
        }
        versions.addAll(ids);
        return ids;
    }

    private void addFunction(String option, Map<Integer, AggregateFunction> functions) {
        if (!engine.mergesColumns()) {
            throw invalid(option, "functions need 'merge-engine' = 'aggregation' or 'partial-update'. Set one");
        }
        NestedField column = column(option, requireNonNull(columnsIn(option, MergeOptions.FUNCTION)));
        AggregateFunction function = options.choice(option, AggregateFunction.values());
        if (versions.contains(column.fieldId())) {
            throw invalid(
                    option,
                    "column '%s' is a version, and always keeps its greatest value. Remove the option"
                            .formatted(column.name()));
        } else if (!function.fits(column.type())) {
            throw invalid(
                    option,
                    "'%s' does not take column '%s', which is of type %s. Use another function or type"
                            .formatted(function, column.name(), column.type()));
        } else if (functions.put(column.fieldId(), function) != null) {
            throw invalid(option, "column '%s' has a function already. Remove one".formatted(column.name()));
        }
    }

    private void checkCanBeRewritten(NestedField column) {
        if (FlinkTypes.exact(column.type()).isEmpty()) {
            throw invalid(
                    MergeOptions.ENGINE,
                    "column '%s' is of type %s, which is not supported and would lose its values. Drop it, or reset the merge options"
                            .formatted(column.name(), column.type()));
        }
    }

    private int claim(String option, NestedField column) {
        String other = claims.putIfAbsent(column.fieldId(), option);
        if (other != null) {
            throw invalid(option, "column '%s' is named by '%s' already. Name it once".formatted(column.name(), other));
        }
        return column.fieldId();
    }

    private NestedField column(String option, String name) {
        NestedField column = SchemaBinder.find(schema.asStruct(), name.strip())
                .orElseThrow(() -> invalid(
                        option,
                        "it has no stored column '%s'. Name one of %s. To rename or drop such a column, reset the option first"
                                .formatted(
                                        name.strip(),
                                        schema.columns().stream()
                                                .map(NestedField::name)
                                                .toList())));
        if (keyIds.contains(column.fieldId())) {
            throw invalid(
                    option,
                    "column '%s' is part of the primary key, which never changes. Name another"
                            .formatted(column.name()));
        }
        return column;
    }

    /** The middle of an option such as {@code fields.a,b.sequence-group}; null if the option has another ending. */
    private static @Nullable String columnsIn(String option, String ending) {
        int end = option.length() - ending.length();
        return option.endsWith(ending) && end > MergeOptions.FIELDS.length()
                ? option.substring(MergeOptions.FIELDS.length(), end)
                : null;
    }

    private ValidationException invalid(String option, String reason) {
        return new ValidationException("Invalid option '%s' of table %s: %s.".formatted(option, table, reason));
    }
}
