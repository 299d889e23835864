/** Hash tables that number the distinct values of vectors, for grouping, joins and caches of results. */
package io.flinklake.hash;
