package io.flinklake.sink;

import io.flinklake.index.IndexUse;
import java.io.Serializable;

/**
 * What a sink may use to look up primary keys.
 *
 * @param cacheBytes the local disk space for each writer's key cache
 */
public record KeyLookupOptions(IndexUse indexes, long cacheBytes) implements Serializable {}
