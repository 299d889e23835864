/** Expression trees, and their evaluation on vectors with the results that Flink's generated code would give. */
package io.flinklake.expr;
