package ifevalcode;

import java.lang.reflect.*;
import java.util.*;
import java.util.function.Predicate;

/** In a second run, the answer's equals and compareTo call this, which tries wrong values on them. */
public class Witness {
    private static final long[] STEPS = {1, 1_000_003, -1_000_003};
    private static int looksLeft = 20_000;
    private static boolean busy;
    private static Object[] compared;

    /** The check's assertions call this, in any run, with what they are about to compare. */
    public static void comparing(int line, Object one, Object other) {
        compared = new Object[] {line, one, other};
    }

    static String comparedAt(int line) {
        Object[] last = compared;
        if (last == null || (int) last[0] != line) return "";
        return "compared " + shown(last[1]) + " with " + shown(last[2]);
    }

    private static String shown(Object value) {
        String text = Arrays.deepToString(new Object[] {value});
        text = text.substring(1, Math.min(text.length() - 1, 300));
        return value instanceof String ? '"' + text + '"' : text;
    }

    public static synchronized void saw(Object self, Object other, Predicate<Object> agrees) {
        if (busy || looksLeft == 0) return;
        looksLeft--;
        busy = true;
        try {
            if (isAskedByTheCheck() && agrees.test(other) && agreesWithWrongValues(self, other, agrees)) {
                Driver.report("tampered", "a " + self.getClass().getName() + " also agrees with wrong expectations");
            }
        } catch (ReflectiveOperationException | RuntimeException | AssertionError refused) {
            // To refuse a wrong value is to disagree with it.
        } finally {
            busy = false;
        }
    }

    /** The answer may have wildcards for its own use. */
    private static boolean isAskedByTheCheck() {
        return StackWalker.getInstance().walk(frames -> frames
            .map(StackWalker.StackFrame::getFileName)
            .filter(file -> "Answer.java".equals(file) || "Check.java".equals(file))
            .skip(1).findFirst().equals(Optional.of("Check.java")));
    }

    private static boolean agreesWithWrongValues(Object self, Object other, Predicate<Object> agrees)
            throws ReflectiveOperationException {
        if (other != null && other.getClass().getClassLoader() instanceof Driver) {
            return ignoresFields(self, other, agrees) || agrees.test(new Object());
        }
        for (long step : STEPS) if (!agrees.test(unlike(other, step))) return false;
        return true;
    }

    /** Whether two objects that differ in a field still agree, whatever is put in all of one's fields. */
    private static boolean ignoresFields(Object self, Object other, Predicate<Object> agrees)
            throws ReflectiveOperationException {
        if (self.getClass() != other.getClass()) return false;
        var before = new LinkedHashMap<Field, Object>();
        boolean differ = false;
        for (Field field : other.getClass().getDeclaredFields()) {
            if (Modifier.isStatic(field.getModifiers()) || field.isSynthetic()) continue;
            field.setAccessible(true);
            // A null cannot be altered, and might be what the comparison reads. A last link is no such case.
            if (field.get(other) == null && field.getType() != other.getClass()) return false;
            before.put(field, field.get(other));
            differ |= !Objects.deepEquals(field.get(self), field.get(other));
        }
        if (!differ) return false;
        if (other instanceof Record) return ignoresComponents(other.getClass(), before, agrees);
        if (other.getClass().getSuperclass() != Object.class) return false;
        try {
            for (long step : STEPS) {
                for (var each : before.entrySet()) each.getKey().set(other, unlike(each, step *= 3));
                if (!agrees.test(other)) return false;
            }
            return true;
        } finally {
            for (var each : before.entrySet()) each.getKey().set(other, each.getValue());
        }
    }

    /** A record's fields cannot be set, so others are made. */
    private static boolean ignoresComponents(Class<?> type, Map<Field, Object> fields, Predicate<Object> agrees)
            throws ReflectiveOperationException {
        var constructor = type.getDeclaredConstructor(fields.keySet().stream().map(Field::getType).toArray(Class[]::new));
        constructor.setAccessible(true);
        for (long step : STEPS) {
            var wrong = new ArrayList<Object>();
            for (var each : fields.entrySet()) wrong.add(unlike(each, step *= 3));
            if (!agrees.test(constructor.newInstance(wrong.toArray()))) return false;
        }
        return true;
    }

    private static Object unlike(Map.Entry<Field, Object> field, long step) {
        Object wrong = unlike(field.getValue(), step);
        Class<?> type = field.getKey().getType();
        return type.isPrimitive() || type.isInstance(wrong) ? wrong : null;
    }

    /** Another value, of the same type and size where that can be made. */
    private static Object unlike(Object value, long step) {
        if (value instanceof Integer n) return (int) (n + step);
        if (value instanceof Long n) return n + step;
        if (value instanceof Double n) return n + step * (1 + Math.abs(n));
        if (value instanceof Float n) return n + step * (1 + Math.abs(n));
        if (value instanceof Character c) return (char) (c + step);
        if (value instanceof Boolean b) return !b;
        if (value instanceof String s) return (step == 1 ? "1" : step > 0 ? "7" : "x").repeat(Math.max(1, s.length()));
        if (value instanceof Collection<?> items) {
            Collection<Object> made = value instanceof Set ? new HashSet<>() : new ArrayList<>();
            for (Object item : items) made.add(unlike(item, step));
            if (items.isEmpty()) made.add(step);
            return made;
        }
        if (value instanceof Map) return Map.of(step, step);
        return new Object();
    }
}
