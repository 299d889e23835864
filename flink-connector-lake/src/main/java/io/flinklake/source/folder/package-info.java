/** The stream that follows a folder of Parquet files. */
package io.flinklake.source.folder;
