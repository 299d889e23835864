/** Enforces a table's waterline on commits, and moves the waterline. */
package io.flinklake.commit.waterline;
