/** Turns the correlated subqueries that Flink would get wrong into joins. */
package io.flinklake.planner.subquery;
