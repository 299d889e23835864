/** Loads our planner classes beside Flink's planner, which Flink hides in a class loader of its own. */
package io.flinklake.bootstrap;
