/** A table's options: their names and defaults, and the checks of their values. */
package io.flinklake.table.options;
