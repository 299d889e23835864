/** The benchmark command, the engines that it compares, and its reports. */
package io.flinklake.benchmark;
