/** Rewrites small files and files with deleted rows, and commits the result. */
package io.flinklake.maintenance.compact;
