/** The merge engines: their options, and what one change does to the row of its key. They read and write no files. */
package io.flinklake.write.merge;
