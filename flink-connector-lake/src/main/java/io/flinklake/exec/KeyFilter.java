package io.flinklake.exec;

import io.flinklake.expr.Expr;
import java.util.List;

/**
 * A runtime filter: a later join drops every row whose key is not in the set. Earlier stages and the scan may therefore
 * drop such rows too, some or all of them.
 *
 * @param key an expression that cannot fail
 * @param mayChangeRows whether the filter may also be applied where it alters such rows instead of dropping them:
 *     beneath an aggregate, or on the other side of an outer join. It may not once it has passed a stage that could
 *     fail on an altered row, such as by dividing by an incomplete sum
 */
public record KeyFilter(Expr key, KeySet values, boolean mayChangeRows) {
    /** The filters for the input of a projection, as far as they can be applied there. */
    static List<KeyFilter> over(List<KeyFilter> filters, List<Expr> projection) {
        return filters.stream()
                .map(filter -> filter.on(filter.key.over(projection)))
                .filter(KeyFilter::isUsable)
                .toList();
    }

    private boolean isUsable() {
        return !key.canFail() && !key.inputs().isEmpty();
    }

    KeyFilter on(Expr other) {
        return new KeyFilter(other, values, mayChangeRows);
    }

    KeyFilter pastFailure() {
        return new KeyFilter(key, values, false);
    }
}
