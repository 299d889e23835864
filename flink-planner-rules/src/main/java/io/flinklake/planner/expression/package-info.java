/** Turns Calcite's expressions into those that a scan evaluates, and derives ranges of time from them. */
package io.flinklake.planner.expression;
