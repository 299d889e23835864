/** The rules that choose an index for a scan. */
package io.flinklake.planner.index;
