package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.flink.util.MathUtils;
import org.jspecify.annotations.Nullable;

/**
 * The references to a list's separately stored pages, in order. They form a treap in which each node counts the entries
 * beneath it, so finding or resizing a page takes logarithmic time however long the list is.
 */
final class Links {
    /** A reference to one page. The page's entries sort at or before {@code bound}, and those of later pages at or after it. */
    static final class Link {
        final long page;
        final Entry bound;

        /** The page itself, while {@link CachedState#isCurrent} holds for the generation in which it was fetched. */
        @Nullable
        Page fetched;

        int generation;

        private long prefix;
        private boolean hasPrefix;
        private int size;
        private int total;
        private @Nullable Link parent;
        private @Nullable Link left;
        private @Nullable Link right;

        private Link(long page, Entry bound) {
            this.page = page;
            this.bound = bound;
        }

        int size() {
            return size;
        }

        /** The bound's prefix. The function must be the same in every call. */
        long prefix(ToLongFunction<Entry> function) {
            if (!hasPrefix) {
                prefix = function.applyAsLong(bound);
                hasPrefix = true;
            }
            return prefix;
        }

        /** The number of entries in the pages before this one. */
        @SuppressWarnings("ReferenceEquality") // Nodes are told apart by identity.
        int start() {
            int start = total(left);
            for (Link node = this; node.parent != null; node = node.parent) {
                start += node.parent.right == node ? node.parent.total - node.total : 0;
            }
            return start;
        }

        void resize(int change) {
            size += change;
            for (Link node = this; node != null; node = node.parent) {
                node.total += change;
            }
        }

        private int priority() {
            return MathUtils.longToIntWithBitMixing(page);
        }
    }

    private @Nullable Link root;
    private int count;

    int entries() {
        return total(root);
    }

    long heapBytes() {
        return root == null ? 0 : count * root.bound.heapBytes();
    }

    /** The first link that passes a monotonic test; null if none does. */
    @Nullable
    Link first(Predicate<Link> reached) {
        Link found = null;
        for (Link node = root; node != null; ) {
            if (reached.test(node)) {
                found = node;
                node = node.left;
            } else {
                node = node.right;
            }
        }
        return found;
    }

    /** The link to the page with an index; null if the index lies after all these pages. */
    @Nullable
    Link holding(int index) {
        Link node = root;
        for (int rest = index; node != null; ) {
            int before = total(node.left);
            if (rest < before) {
                node = node.left;
            } else if (rest < before + node.size) {
                break;
            } else {
                rest -= before + node.size;
                node = node.right;
            }
        }
        return node;
    }

    /** Adds a link before another one, or at the end if that is null. */
    void addBefore(@Nullable Link next, long page, Entry bound, int size) {
        Link link = new Link(page, bound);
        Link previous = next == null ? root : next.left;
        while (previous != null && previous.right != null) {
            previous = previous.right;
        }
        link.parent = previous == null ? next : previous;
        if (previous != null) {
            previous.right = link;
        } else if (next != null) {
            next.left = link;
        } else {
            root = link;
        }
        link.resize(size);
        count++;
        while (link.parent != null && link.priority() > link.parent.priority()) {
            rotateUp(link);
        }
    }

    /** Removes the link to a page that has become empty. */
    void remove(Link link) {
        while (link.left != null && link.right != null) {
            rotateUp(link.left.priority() > link.right.priority() ? link.left : link.right);
        }
        replace(link, link.left != null ? link.left : link.right);
        count--;
    }

    List<Link> inOrder() {
        List<Link> links = new ArrayList<>(count);
        collect(root, links);
        return links;
    }

    Links copy() {
        Links copy = new Links();
        inOrder().forEach(link -> copy.addBefore(null, link.page, link.bound, link.size));
        return copy;
    }

    @SuppressWarnings("ReferenceEquality") // Nodes are told apart by identity.
    private void rotateUp(Link child) {
        Link parent = requireNonNull(child.parent);
        replace(parent, child);
        Link between;
        if (parent.left == child) {
            between = child.right;
            parent.left = between;
            child.right = parent;
        } else {
            between = child.left;
            parent.right = between;
            child.left = parent;
        }
        if (between != null) {
            between.parent = parent;
        }
        parent.parent = child;
        child.total = parent.total;
        parent.total = parent.size + total(parent.left) + total(parent.right);
    }

    @SuppressWarnings("ReferenceEquality") // Nodes are told apart by identity.
    private void replace(Link old, @Nullable Link now) {
        if (now != null) {
            now.parent = old.parent;
        }
        if (old.parent == null) {
            root = now;
        } else if (old.parent.left == old) {
            old.parent.left = now;
        } else {
            old.parent.right = now;
        }
    }

    private static void collect(@Nullable Link node, List<Link> into) {
        if (node != null) {
            collect(node.left, into);
            into.add(node);
            collect(node.right, into);
        }
    }

    private static int total(@Nullable Link node) {
        return node == null ? 0 : node.total;
    }
}
