/** Describes one data file to be read, with its delete files and partition values. */
package io.flinklake.scan.file;
