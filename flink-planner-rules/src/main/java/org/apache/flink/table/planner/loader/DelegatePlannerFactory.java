package org.apache.flink.table.planner.loader;

import io.flinklake.bootstrap.LakePlannerFactory;

/**
 * Shadows the class that Flink's planner loader lists as its factory. Flink loads this one instead if our jar comes
 * first on the class path, which Flink's scripts arrange by sorting {@code lib/}.
 */
public class DelegatePlannerFactory extends LakePlannerFactory {}
