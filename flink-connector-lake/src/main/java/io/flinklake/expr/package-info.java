/** Expressions that are evaluated on vectors, with the results that Flink's generated code would give. */
package io.flinklake.expr;
