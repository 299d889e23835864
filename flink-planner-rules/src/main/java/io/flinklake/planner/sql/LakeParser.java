package io.flinklake.planner.sql;

import io.flinklake.catalog.LakeCatalog;
import io.flinklake.catalog.definition.ForeignQuery;
import io.flinklake.metastore.SharedLoads;
import io.flinklake.planner.LakeScans;
import io.flinklake.planner.catalog.ForeignViews;
import io.flinklake.planner.catalog.InferredDdl;
import io.flinklake.planner.catalog.RefreshScope;
import io.flinklake.planner.workaround.ExactMetadata;
import io.flinklake.planner.workaround.Simplification;
import io.flinklake.table.LakeSession;
import io.flinklake.table.LakeTableFactory;
import io.flinklake.table.LakeTableSink;
import io.flinklake.table.PlannerExtension;
import io.flinklake.table.Refresh;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.calcite.rel.RelNode;
import org.apache.flink.table.api.Schema;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.catalog.Catalog;
import org.apache.flink.table.catalog.CatalogManager;
import org.apache.flink.table.catalog.CatalogTable;
import org.apache.flink.table.catalog.CommonCatalogOptions;
import org.apache.flink.table.catalog.ContextResolvedTable;
import org.apache.flink.table.catalog.ResolvedCatalogTable;
import org.apache.flink.table.catalog.UnresolvedIdentifier;
import org.apache.flink.table.delegation.Executor;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.expressions.ResolvedExpression;
import org.apache.flink.table.factories.FactoryUtil;
import org.apache.flink.table.operations.ExplainOperation;
import org.apache.flink.table.operations.Operation;
import org.apache.flink.table.operations.StagedSinkModifyOperation;
import org.apache.flink.table.operations.command.ExecutePlanOperation;
import org.apache.flink.table.planner.delegation.PlannerBase;
import org.apache.flink.table.planner.operations.PlannerQueryOperation;
import org.apache.flink.table.planner.plan.schema.TableSourceTable;
import org.apache.flink.table.types.logical.LogicalType;
import org.apache.flink.table.types.logical.RowType;
import org.jspecify.annotations.Nullable;

/** Flink's parser with our statements added. Any other statement is passed to Flink's parser unchanged. */
final class LakeParser implements Parser {
    private final Parser flink;
    private final PlannerBase planner;
    private final Executor executor;

    LakeParser(Parser flink, PlannerBase planner, Executor executor) {
        this.executor = executor;
        this.flink = flink;
        this.planner = planner;
    }

    @Override
    public List<Operation> parse(String statement) {
        ForeignQuery view = ForeignQuery.parse(statement);
        try {
            return view == null
                    ? parseStatement(statement)
                    : ForeignViews.parse(
                            view,
                            this::parseStatement,
                            planner.createFlinkPlanner().parser());
        } catch (ValidationException | SqlParserException e) {
            // Flink ignores the refusal of a view, and fails later for a reason that names none.
            LakeSession session = LakeSession.of(planner.getTableConfig());
            if (view != null) {
                session.noteRefusedView(e.getMessage());
            } else if (ForeignQuery.isRejectedIn(e) && session.refusedView() != null) {
                throw new ValidationException(session.refusedView());
            }

            throw e;
        }
    }

    private List<Operation> parseStatement(String statement) {
        PlannerExtension.installInto(planner.getTableConfig());
        ExactMetadata.installIn(planner.plannerContext().getCluster());
        LakeSession session = LakeSession.of(planner.getTableConfig());
        session.takeRequiredFields();
        List<Operation> parsed = SharedLoads.during(() -> Simplification.switchable(() -> {
            List<Operation> operations = convert(statement);
            if (!session.takeRequiredFields()) {
                return operations;
            }
            // Flink has simplified on the assumption that a NOT NULL field is never NULL, even where its row is.
            Simplification.switchOff();
            return convert(statement);
        }));
        if (parsed.stream().anyMatch(ExecutePlanOperation.class::isInstance)) {
            offerAllSecrets();
        }
        return parsed;
    }

    private List<Operation> convert(String statement) {
        StatementText script = new StatementText(statement);
        InLists.check(script, name -> lakeTable(name) != null);
        if (Refresh.isRunning(planner.getTableConfig()) && statement.startsWith("INSERT OVERWRITE")) {
            LakeSession.of(planner.getTableConfig())
                    .noteRefreshedPartition(RefreshScope.of(
                            planner.createFlinkPlanner().parser().parse(statement)));
        }
        Operation aboutField = FieldAlteration.parse(script, this::lakeTable);
        if (aboutField != null) {
            return List.of(aboutField);
        }
        IndexStatement aboutIndexes = IndexParser.parse(script);
        if (aboutIndexes != null) {
            ContextResolvedTable indexed = indexedTable(aboutIndexes.table());
            return List.of(IndexOperations.of(
                    aboutIndexes,
                    indexed.getIdentifier(),
                    sinkOf(indexed, indexed.getResolvedTable()).indexes(new SessionJobs(planner, executor))));
        }
        ChangeParser parser;
        ChangeParser.Head head;
        try {
            parser = new ChangeParser(script);
            head = parser.head();
        } catch (SqlParserException e) {
            return flink.parse(statement);
        }
        ContextResolvedTable table = head == null ? null : lakeTable(head.table());
        if (head == null || table == null) {
            return Replacements.checked(
                            PartialInserts.parse(flink, script, planner.catalogManager(), this::lakeTable), planner)
                    .stream()
                    .map(operation -> InferredDdl.complete(operation, planner))
                    .toList();
        }
        if (!planner.getFlinkContext().isBatchMode()) {
            throw new ValidationException(
                    "Cannot run %s on table %s in streaming mode. Use batch mode: SET 'execution.runtime-mode' = 'batch'."
                            .formatted(head.kind(), table.getIdentifier().asSummaryString()));
        }
        Operation change = translate(script, parser.rest(head), table);
        return List.of(head.explain() == null ? change : new ExplainOperation(change, head.explain()));
    }

    private ContextResolvedTable indexedTable(List<Token> name) {
        ContextResolvedTable table = lakeTable(name);
        if (table == null) {
            throw new ValidationException(
                    "Cannot find a table '%s' with 'connector' = 'lake'. Only such a table has indexes."
                            .formatted(name.stream().map(Token::value).collect(Collectors.joining("."))));
        }
        return table;
    }

    private @Nullable ContextResolvedTable lakeTable(List<Token> name) {
        if (name.size() > 3 || name.stream().anyMatch(part -> part.value().isBlank())) {
            return null;
        }
        CatalogManager catalogs = planner.catalogManager();
        return catalogs.getTable(catalogs.qualifyIdentifier(
                        UnresolvedIdentifier.of(name.stream().map(Token::value).toList())))
                .map(ContextResolvedTable::toCatalogTable)
                .filter(LakeParser::isLakeTable)
                .orElse(null);
    }

    static boolean isLakeTable(ContextResolvedTable table) {
        return table.getResolvedTable() instanceof ResolvedCatalogTable resolved
                && LakeTableFactory.IDENTIFIER.equals(resolved.getOptions().get(FactoryUtil.CONNECTOR.key()));
    }

    private Operation translate(StatementText script, ChangeStatement statement, ContextResolvedTable table) {
        Simplification.switchOff();
        table.getCatalog().ifPresent(this::offerSecrets);
        try (TargetTable target = new TargetTable(planner.catalogManager(), table)) {
            ChangeQuery changes = new ChangeQuery(
                    script, statement, target.columns(), new ChangeSelect(planner, script, statement, target));
            PlannerQueryOperation query = new PlannerQueryOperation(changes.tree(), script::text);
            ResolvedCatalogTable declared = table.getResolvedTable();
            Map<String, String> options =
                    targetOptions(query.getCalciteTree(), target).findFirst().orElse(declared.getOptions());
            LakeTableSink sink = sinkOf(table, declared.copy(options));
            sink.applyChanges(changes.spec());
            // The sink table is anonymous, so that Flink never merges the sinks of two statements.
            CatalogTable rows = CatalogTable.newBuilder()
                    .schema(Schema.newBuilder()
                            .fromResolvedSchema(query.getResolvedSchema())
                            .build())
                    .options(Map.of(FactoryUtil.CONNECTOR.key(), LakeTableFactory.IDENTIFIER))
                    .build();
            ContextResolvedTable sinkTable = ContextResolvedTable.anonymous(
                    statement.kind() + "_" + table.getIdentifier().getObjectName(),
                    new ResolvedCatalogTable(rows, query.getResolvedSchema()));
            return new StagedSinkModifyOperation(sinkTable, query, Map.of(), null, false, Map.of(), sink);
        }
    }

    private LakeTableSink sinkOf(ContextResolvedTable table, ResolvedCatalogTable definition) {
        table.getCatalog().ifPresent(this::offerSecrets);
        return (LakeTableSink) FactoryUtil.createDynamicTableSink(
                new LakeTableFactory(),
                table.getIdentifier(),
                definition,
                Map.of(),
                planner.getTableConfig(),
                planner.getFlinkContext().getClassLoader(),
                table.isTemporary());
    }

    /** Finds the target table's options in the plan, where Flink has merged them with its OPTIONS hint. */
    private static Stream<Map<String, String>> targetOptions(RelNode node, TargetTable target) {
        TableSourceTable scanned = LakeScans.tableOf(node);
        return scanned != null && scanned.contextResolvedTable().getIdentifier().equals(target.name)
                ? Stream.of(scanned.contextResolvedTable().getResolvedTable().getOptions())
                : node.getInputs().stream().flatMap(input -> targetOptions(input, target));
    }

    @Override
    public UnresolvedIdentifier parseIdentifier(String identifier) {
        return flink.parseIdentifier(identifier);
    }

    @Override
    public ResolvedExpression parseSqlExpression(String expression, RowType input, @Nullable LogicalType output) {
        return flink.parseSqlExpression(expression, input, output);
    }

    @Override
    public String[] getCompletionHints(String statement, int position) {
        return flink.getCompletionHints(statement, position);
    }

    /** Flink does not ask a table's catalog about the copies that we make of the table. */
    private void offerSecrets(Catalog catalog) {
        if (catalog instanceof LakeCatalog ours) {
            ours.offerSecretsTo(planner.getFlinkContext().getClassLoader());
        }
    }

    /** Flink does not ask the catalog about the sink of a compiled plan. Catalogs of other types are not opened for this. */
    private void offerAllSecrets() {
        CatalogManager catalogs = planner.catalogManager();
        for (String name : catalogs.listCatalogs()) {
            if (catalogs.getCatalogDescriptor(name)
                    .map(stored -> LakeTableFactory.IDENTIFIER.equals(
                            stored.getConfiguration().get(CommonCatalogOptions.CATALOG_TYPE)))
                    .orElse(true)) {
                catalogs.getCatalog(name).ifPresent(this::offerSecrets);
            }
        }
    }
}
