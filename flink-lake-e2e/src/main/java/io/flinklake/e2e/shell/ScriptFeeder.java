package io.flinklake.e2e.shell;

import java.io.InputStream;
import java.io.OutputStream;
import java.io.PrintWriter;
import org.apache.flink.table.client.cli.CliClient.ExecutionMode;
import org.apache.flink.table.client.cli.CliStrings;
import org.apache.flink.table.client.cli.Printer;
import org.apache.flink.table.client.cli.TerminalUtils;
import org.apache.flink.table.client.cli.parser.SqlCommandParserImpl;
import org.apache.flink.table.client.cli.parser.SqlMultiLineParser;
import org.apache.flink.table.client.config.SqlClientOptions;
import org.apache.flink.table.client.gateway.Executor;
import org.apache.flink.table.client.gateway.SqlExecutionException;
import org.jline.reader.EOFError;
import org.jline.reader.Parser.ParseContext;
import org.jline.reader.SyntaxError;
import org.jline.terminal.Terminal;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Feeds scripts to the SQL client's parser and printers. The client's own loop for files is not used: it does not
 * report a failure to its caller, silently drops an unfinished last statement, and echoes a statement only up to its
 * last bracket.
 */
final class ScriptFeeder {
    private static final Logger LOG = LoggerFactory.getLogger(ScriptFeeder.class);
    private static final String COMMENT = "(?s)--[^\\n]*|/\\*.*?\\*/";

    enum Outcome {
        DONE,
        QUIT,
        FAILED,
        UNFINISHED
    }

    private final Executor executor;
    private final SqlMultiLineParser parser;
    private final Terminal terminal;
    private final PrintWriter out;

    ScriptFeeder(Executor executor, OutputStream output) {
        this.executor = executor;
        this.parser =
                new SqlMultiLineParser(new SqlCommandParserImpl(), executor, ExecutionMode.NON_INTERACTIVE_EXECUTION);
        this.terminal = TerminalUtils.createDumbTerminal(InputStream.nullInputStream(), output);
        this.out = terminal.writer();
    }

    /** Runs statements until one fails or quits. Never returns {@code UNFINISHED}. */
    Outcome run(String script) {
        String pending = "";
        // Only the parser knows which semicolons end a statement, so it is asked at each.
        for (String piece : script.split("(?<=;)", -1)) {
            out.print(pending.isEmpty() ? piece.stripLeading() : piece);
            out.flush();
            pending += piece;
            Outcome outcome = attempt(pending);
            if (outcome == Outcome.DONE) {
                pending = "";
            } else if (outcome != Outcome.UNFINISHED) {
                return outcome;
            }
        }
        if (pending.replaceAll(COMMENT, "").isBlank()) {
            return Outcome.DONE;
        }
        // The last statement needs no semicolon.
        Outcome last = attempt(pending + "\n;");
        return last == Outcome.UNFINISHED
                ? fail(new SqlExecutionException("The script ends inside a statement, a quote or a comment."))
                : last;
    }

    private Outcome attempt(String statement) {
        try {
            submit(statement);
            Printer printer = parser.getPrinter();
            out.println();
            printer.print(terminal);
            out.println();
            out.flush();
            return printer.isQuitCommand() ? Outcome.QUIT : Outcome.DONE;
        } catch (EOFError incomplete) {
            return Outcome.UNFINISHED;
        } catch (SqlExecutionException e) {
            return fail(e);
        }
    }

    private void submit(String statement) {
        try {
            parser.parse(statement, statement.length(), ParseContext.ACCEPT_LINE);
        } catch (EOFError incomplete) {
            throw incomplete;
        } catch (SyntaxError withoutCause) {
            // The parser keeps the real failure, and throws it when asked for the printer.
            parser.getPrinter();
            throw withoutCause;
        }
    }

    private Outcome fail(SqlExecutionException failure) {
        LOG.warn("A statement failed", failure);
        boolean verbose = executor.getSessionConfig().get(SqlClientOptions.VERBOSE);
        out.println();
        out.println(CliStrings.messageError(CliStrings.MESSAGE_SQL_EXECUTION_ERROR, failure, verbose));
        out.flush();
        return Outcome.FAILED;
    }
}
