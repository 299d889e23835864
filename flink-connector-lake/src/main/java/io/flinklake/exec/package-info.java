/**
 * Filters, joins, aggregates and Top-N on vectors, inside a scan. A {@link io.flinklake.exec.Stage} describes one such
 * step, and opens into an {@link io.flinklake.exec.Operator} that runs it.
 */
package io.flinklake.exec;
