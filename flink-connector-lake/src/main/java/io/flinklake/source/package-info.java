/** The parts that the bounded and the streaming source share: splits, their assignment, and metrics. */
package io.flinklake.source;
