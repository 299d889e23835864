package io.flinklake.planner.sql;

/** Cuts a statement into tokens as Flink's parser would, one at a time and leaving comments out. */
final class Tokenizer {
    private final StatementText script;
    private final String text;
    private int position;

    Tokenizer(StatementText script) {
        this.script = script;
        this.text = script.text();
    }

    Token next() {
        skipSpaceAndComments();
        int start = position;
        if (start == text.length()) {
            return new Token(Token.Kind.END, "", start, start);
        }
        char first = text.charAt(start);
        if (text.startsWith("/*+", start)) {
            skipHint();
            return token(Token.Kind.HINT, start);
        }
        if (first == '`') {
            skipQuoted(first);
            return new Token(
                    Token.Kind.QUOTED_NAME,
                    text.substring(start + 1, position - 1).replace("``", "`"),
                    start,
                    position);
        }
        if (first == '\'' || first == '"') {
            skipQuoted(first);
            return token(Token.Kind.STRING, start);
        }
        if (text.regionMatches(true, start, "E'", 0, 2)) {
            skipEscapedString();
            return token(Token.Kind.STRING, start);
        }
        position++;
        while (isWordPart(first) && position < text.length() && isWordPart(text.charAt(position))) {
            position++;
        }
        return token(isWordPart(first) ? Token.Kind.WORD : Token.Kind.SYMBOL, start);
    }

    private Token token(Token.Kind kind, int start) {
        return new Token(kind, text.substring(start, position), start, position);
    }

    private static boolean isWordPart(char next) {
        return Character.isLetterOrDigit(next)
                || next == '_'
                || next == '$'
                || (next > 127 && !Character.isWhitespace(next));
    }

    private void skipSpaceAndComments() {
        while (position < text.length()) {
            if (Character.isWhitespace(text.charAt(position))) {
                position++;
            } else if (text.startsWith("--", position) || text.startsWith("//", position)) {
                while (position < text.length() && text.charAt(position) != '\n' && text.charAt(position) != '\r') {
                    position++;
                }
            } else if (text.startsWith("/*", position) && !text.startsWith("/*+", position)) {
                skipBlockComment();
            } else {
                return;
            }
        }
    }

    private void skipBlockComment() {
        int end = text.indexOf("*/", position + 2);
        if (end < 0) {
            throw script.error(position, "this comment is never closed");
        }
        position = end + 2;
    }

    /** Skips a hint. Unlike a comment, it has quoted strings and names, which may contain its closing delimiter. */
    private void skipHint() {
        int start = position;
        position += "/*+".length();
        while (!text.startsWith("*/", position)) {
            if (position == text.length()) {
                throw script.error(start, "this comment is never closed");
            } else if (text.charAt(position) == '\'' || text.charAt(position) == '`') {
                skipQuoted(text.charAt(position));
            } else {
                position++;
            }
        }
        position += "*/".length();
    }

    /** Skips an {@code E'...'} string, in which a quote may also be escaped by a backslash. */
    private void skipEscapedString() {
        int start = position;
        for (position += "E'".length(); position < text.length(); position++) {
            if (text.charAt(position) == '\\' || text.startsWith("''", position)) {
                position++;
            } else if (text.charAt(position) == '\'') {
                position++;
                return;
            }
        }
        throw script.error(start, "this ' is never closed");
    }

    /** Skips a quoted string or name, in which a quote is escaped by doubling it. */
    private void skipQuoted(char quote) {
        int start = position;
        do {
            position = text.indexOf(quote, position + 1) + 1;
            if (position == 0) {
                throw script.error(start, "this " + quote + " is never closed");
            }
        } while (position < text.length() && text.charAt(position) == quote);
    }
}
