/** Keeps long conditions away from Flink's rules, which take cubic time on them. */
package io.flinklake.planner.condition;
