/** Describes which columns of a plan have a waterline, and follows it through expressions. */
package io.flinklake.planner.waterline.analysis;
