/** The operators that apply a DELETE, UPDATE or MERGE ahead of the writers. */
package io.flinklake.sink.rowlevel;
