package io.flinklake.metastore;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.apache.iceberg.CatalogProperties;
import org.apache.iceberg.MetadataUpdate;
import org.apache.iceberg.SnapshotRef;
import org.apache.iceberg.TableMetadata;
import org.apache.iceberg.UpdateRequirement;
import org.apache.iceberg.rest.HTTPClient;
import org.apache.iceberg.rest.RESTClient;
import org.apache.iceberg.rest.RESTUtil;
import org.apache.iceberg.rest.requests.UpdateTableRequest;
import org.apache.iceberg.rest.responses.LoadTableResponse;
import org.jspecify.annotations.Nullable;

/**
 * Makes each REST commit assert each branch's snapshot and the current schema of its base state. A REST server
 * applies updates to whatever state it has, and Iceberg's client asserts only what those updates touch. Our commits are
 * validated against one snapshot and one schema, even when they only set properties.
 */
final class PinnedRestCommits {
    private static final ThreadLocal<TableMetadata> BASE = new ThreadLocal<>();

    private PinnedRestCommits() {}

    static RESTClient client(Map<String, String> properties) {
        return pinning(HTTPClient.builder(properties)
                .uri(properties.get(CatalogProperties.URI))
                .withHeaders(RESTUtil.configHeaders(properties))
                .build());
    }

    static void run(@Nullable TableMetadata base, Runnable commit) {
        BASE.set(base);
        try {
            commit.run();
        } finally {
            BASE.remove();
        }
    }

    private static RESTClient pinning(RESTClient client) {
        ConditionalLoads loads = new ConditionalLoads();
        return (RESTClient) Proxy.newProxyInstance(
                RESTClient.class.getClassLoader(), new Class<?>[] {RESTClient.class}, (proxy, method, arguments) -> {
                    if (ConditionalLoads.isRefresh(method, arguments)) {
                        return loads.refresh(client, arguments);
                    }
                    for (int i = 0; arguments != null && i < arguments.length; i++) {
                        if (arguments[i] instanceof UpdateTableRequest request) {
                            arguments[i] = pinned(request);
                        }
                    }
                    try {
                        Object result = method.invoke(client, arguments);
                        if (result instanceof LoadTableResponse reply
                                && arguments != null
                                && arguments[1] instanceof UpdateTableRequest request) {
                            checkStored(request, reply);
                        }
                        return result instanceof RESTClient derived ? pinning(derived) : result;
                    } catch (InvocationTargetException e) {
                        throw e.getTargetException();
                    }
                });
    }

    /** A server may ignore properties that it does not know, but waterlines and exactly-once commits depend on ours. */
    private static void checkStored(UpdateTableRequest request, LoadTableResponse reply) {
        Set<String> missing = new TreeSet<>();
        for (MetadataUpdate update : request.updates()) {
            if (update instanceof MetadataUpdate.SetProperties set) {
                missing.addAll(set.updated().keySet());
            } else if (update instanceof MetadataUpdate.RemoveProperties removal) {
                missing.removeAll(removal.removed());
            }
        }
        missing.stream()
                .filter(name -> name.startsWith("lake.")
                        && !reply.tableMetadata().properties().containsKey(name))
                .findFirst()
                .ifPresent(name -> {
                    throw new IllegalStateException(
                            "the catalog took the commit, but did not store the property '%s'. Have it allow all that start with 'lake.'"
                                    .formatted(name));
                });
    }

    private static UpdateTableRequest pinned(UpdateTableRequest request) {
        TableMetadata base = BASE.get();
        if (base == null) {
            return request;
        }
        List<UpdateRequirement> all = new ArrayList<>(request.requirements());
        Set<String> branches = new TreeSet<>(Set.of(SnapshotRef.MAIN_BRANCH));
        base.refs().forEach((name, ref) -> {
            if (ref.isBranch()) {
                branches.add(name);
            }
        });
        for (String branch : branches) {
            if (all.stream()
                    .noneMatch(each -> each instanceof UpdateRequirement.AssertRefSnapshotID ref
                            && ref.refName().equals(branch))) {
                SnapshotRef head = base.ref(branch);
                all.add(new UpdateRequirement.AssertRefSnapshotID(branch, head == null ? null : head.snapshotId()));
            }
        }

        if (all.stream().noneMatch(UpdateRequirement.AssertCurrentSchemaID.class::isInstance)) {
            all.add(new UpdateRequirement.AssertCurrentSchemaID(base.currentSchemaId()));
        }
        return new UpdateTableRequest(all, request.updates());
    }
}
