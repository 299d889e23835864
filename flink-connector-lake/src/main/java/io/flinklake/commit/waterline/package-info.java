/** Holds commits to a table's waterline, and moves the waterline. */
package io.flinklake.commit.waterline;
