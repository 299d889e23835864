/** Our statements: MERGE, DELETE and UPDATE become queries, and the index statements become operations. */
package io.flinklake.planner.sql;
