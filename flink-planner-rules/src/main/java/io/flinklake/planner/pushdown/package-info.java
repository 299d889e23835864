/** Moves filters, projections, aggregates, limits and time travel into lake scans. */
package io.flinklake.planner.pushdown;
