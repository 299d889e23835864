/** Row-level changes: finds rows by primary key or position, and writes delete files. */
package io.flinklake.write.rowlevel;
