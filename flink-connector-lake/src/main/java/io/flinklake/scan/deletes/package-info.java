/** Applies deletion vectors, position deletes and equality deletes. */
package io.flinklake.scan.deletes;
