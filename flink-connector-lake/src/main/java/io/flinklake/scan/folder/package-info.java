/** Lists a folder of plain Parquet files, and reads its Hive-style partitions. */
package io.flinklake.scan.folder;
