/** Erasing rows from all files of a table. */
package io.flinklake.maintenance.erase;
