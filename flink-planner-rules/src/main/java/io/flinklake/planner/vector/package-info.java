/** Moves filters, projections, aggregates, joins and Top-N into lake scans, where they run on vectors. */
package io.flinklake.planner.vector;
