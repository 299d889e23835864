package org.apache.flink.table.planner.loader;

import io.flinklake.bootstrap.LakePlannerFactory;

/**
 * Has the name of the class that Flink's planner loader lists as its factory. Where our jar comes first on the class
 * path, as Flink's scripts arrange by sorting {@code lib/}, Flink loads this one instead.
 */
public class DelegatePlannerFactory extends LakePlannerFactory {}
