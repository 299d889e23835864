/** Adds all our steps to a session's optimizer. */
package io.flinklake.planner.setup;
