package io.flinklake.planner.sql;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.apache.flink.table.api.SqlParserException;
import org.apache.flink.table.api.ValidationException;
import org.apache.flink.table.delegation.Parser;
import org.apache.flink.table.operations.QueryOperation;
import org.apache.flink.table.utils.EncodingUtils;
import org.apache.flink.util.ExceptionUtils;
import org.jspecify.annotations.Nullable;

/** A query made of our words and the user's tokens. Flink's complaints about it point into the user's statement. */
final class QueryText {
    private static final Pattern PLACE = Pattern.compile("line (\\d+), column (\\d+)");

    private final Script script;
    private final StringBuilder text = new StringBuilder();

    /** For each offset at which a piece of the user's text starts here, its offset there. */
    private final TreeMap<Integer, Integer> origins = new TreeMap<>();

    QueryText(Script script) {
        this.script = script;
    }

    QueryText add(String words) {
        text.append(words);
        return this;
    }

    QueryText name(String name) {
        return add(EncodingUtils.escapeIdentifier(name));
    }

    /** Neighbouring tokens, with the text between them. Comments there are whole, as no token lies inside one. */
    QueryText add(List<Token> tokens) {
        if (!tokens.isEmpty()) {
            int start = tokens.get(0).start();
            origins.put(text.length(), start);
            text.append(script.text(), start, tokens.get(tokens.size() - 1).end());
        }
        return this;
    }

    QueryOperation parse(Parser parser) {
        try {
            return (QueryOperation) parser.parse(text.toString()).get(0);
        } catch (SqlParserException e) {
            throw new SqlParserException(
                    relocate(e.getMessage()),
                    e.getCause() == null ? null : e.getCause().getCause());
        } catch (ValidationException e) {
            // The causes in between repeat the message with the places in our text.
            Throwable root = ExceptionUtils.findThrowable(e, cause -> cause.getCause() == null)
                    .orElse(e);
            throw new ValidationException(relocate(e.getMessage()), root.equals(e) ? null : root);
        }
    }

    private String relocate(@Nullable String message) {
        Script generated = new Script(text.toString());
        return PLACE.matcher(String.valueOf(message)).replaceAll(place -> {
            int offset = generated.offset(Integer.parseInt(place.group(1)), Integer.parseInt(place.group(2)));
            Map.Entry<Integer, Integer> piece = origins.floorEntry(offset);
            return script.place(
                    piece == null
                            ? 0
                            : Math.min(
                                    piece.getValue() + offset - piece.getKey(),
                                    script.text().length()));
        });
    }
}
