/** The plan nodes of the operators that a waterline bounds. */
package io.flinklake.planner.waterline.node;
