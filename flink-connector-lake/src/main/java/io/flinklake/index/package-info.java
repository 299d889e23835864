/** Secondary indexes: their definitions and segment files, the cost model, and reading through them. */
package io.flinklake.index;
