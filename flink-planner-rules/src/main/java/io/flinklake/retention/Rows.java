package io.flinklake.retention;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.function.IntPredicate;
import java.util.function.Predicate;

/**
 * One sorted list of the current key. It is stored as pages of keyed state, so a change touches one page however long
 * the list is. Duplicate rows are separate entries.
 */
@SuppressWarnings("NullAway.Init") // open() is called before any use.
final class Rows {
    static final int PAGE_SIZE = 64;

    private final int number;
    private final Comparator<Entry> order;
    private final CachedState<Page> pages;
    private Group group;
    private Group.Directory list;
    private List<Group.Link> links;

    /** The index in {@code links} of the current page, or {@code links.size()} for the inline last page. */
    private int place;

    private Page page;

    Rows(int number, Comparator<Entry> order, CachedState<Page> pages) {
        this.number = number;
        this.order = order;
        this.pages = pages;
    }

    void open(Group current) {
        group = current;
        list = current.lists.get(number);
        links = list.earlier();
        turnToLast();
    }

    int size() {
        return list.size();
    }

    Entry get(int index) throws IOException {
        int offset = locate(index);
        return page.entries.get(offset);
    }

    /** Binary-searches for the first entry that passes a monotonic test. Returns the size if none does. */
    int seek(Predicate<Entry> reached) throws IOException {
        turnTo(firstPassing(links.size(), i -> reached.test(links.get(i).bound)));
        List<Entry> entries = page.entries;
        return start() + firstPassing(entries.size(), i -> reached.test(entries.get(i)));
    }

    /** The last index of an equal row; negative if there is none. */
    int indexOf(Entry entry) throws IOException {
        int index = seek(other -> order.compare(other, entry) > 0) - 1;
        return index >= 0 && order.compare(get(index), entry) == 0 ? index : -1;
    }

    /** Inserts an entry in sort order, and returns its index. */
    int add(Entry entry) throws IOException {
        int index = seek(other -> order.compare(other, entry) > 0);
        page.entries.add(index - start(), entry);
        resize(1);
        if (page.entries.size() > PAGE_SIZE) {
            List<Entry> front = page.entries.subList(0, PAGE_SIZE / 2);
            Group.Link link = new Group.Link(group.pagesMade++, front.get(front.size() - 1), start() + front.size());
            pages.put(link.page, new Page(front));
            front.clear();
            links.add(place++, link);
        }
        store();
        return index;
    }

    /** Replaces an entry. The new one must sort exactly as the old one does. */
    void set(int index, Entry entry) throws IOException {
        int offset = locate(index);
        page.entries.set(offset, entry);
        store();
    }

    void remove(int index) throws IOException {
        int offset = locate(index);
        page.entries.remove(offset);
        resize(-1);
        store();
    }

    void removeAll(BitSet indexes) throws IOException {
        for (int index = indexes.length() - 1; index >= 0; index = indexes.previousSetBit(index)) {
            locate(index);
            int before = page.entries.size();
            for (int start = start(); index >= start; index = indexes.previousSetBit(index - 1)) {
                page.entries.remove(index - start);
            }
            resize(page.entries.size() - before);
            store();
        }
    }

    void clear() {
        links.forEach(link -> pages.remove(link.page));
        links.clear();
        list.last().entries.clear();
        turnToLast();
    }

    /** Loads the page that holds an index, and returns the offset within that page. */
    private int locate(int index) throws IOException {
        if (index < start() || index >= start() + page.entries.size()) {
            turnTo(firstPassing(links.size(), i -> links.get(i).end > index));
        }
        return index - start();
    }

    private int start() {
        return place == 0 ? 0 : links.get(place - 1).end;
    }

    private void turnTo(int wanted) throws IOException {
        if (wanted != place) {
            place = wanted;
            page = wanted == links.size() ? list.last() : requireNonNull(pages.get(links.get(wanted).page));
        }
    }

    private void turnToLast() {
        place = links.size();
        page = list.last();
    }

    private void resize(int change) {
        for (int i = place; i < links.size(); i++) {
            links.get(i).end += change;
        }
    }

    private void store() throws IOException {
        if (place == links.size()) {
            return;
        }
        if (page.entries.isEmpty()) {
            pages.remove(links.remove(place).page);
            turnToLast();
        } else {
            pages.put(links.get(place).page, page);
        }
    }

    private static int firstPassing(int size, IntPredicate test) {
        int low = 0;
        int high = size;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.test(middle)) {
                high = middle;
            } else {
                low = middle + 1;
            }
        }
        return low;
    }
}
