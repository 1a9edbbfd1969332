package ifevalcode;

import java.io.*;
import java.lang.reflect.*;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Future;

/** Calls checkCorrectness among the classes in the current folder. No lambdas: they start slowly. */
public class Driver extends ClassLoader implements Thread.UncaughtExceptionHandler {
    private static final Thread MAIN = Thread.currentThread();
    private static String complaint;
    private static int failedLine;

    private Driver() {
        super(getPlatformClassLoader());
    }

    /** The secret and the pass are in this frame alone, which reflection cannot see. */
    public static void main(String[] arguments) throws IOException {
        byte[] secret = new byte[33];
        new DataInputStream(new FileInputStream(FileDescriptor.in)).readFully(secret);
        var reports = new FileOutputStream("/proc/self/fd/97");
        reports.write("started\n".getBytes());
        var driver = new Driver();
        Thread.setDefaultUncaughtExceptionHandler(driver);
        MAIN.setContextClassLoader(driver);
        boolean passed = false;
        try {
            passed = driver.passes(arguments[0]);
        } catch (Throwable error) {
            fail(error instanceof InvocationTargetException ? error.getCause() : error);
        }
        try {
            String said = complaint;
            if (said == null && passed) said = "passed";
            else if (said == null || said.strip().startsWith("passed")) said = "tampered the answer used the driver's report";
            reports.write(secret, 0, 32);
            reports.write((" " + said + "\n").getBytes(StandardCharsets.UTF_8));
            System.out.flush();
            // It may run the answer's toString, so it comes once the failure is on record.
            if (failedLine > 0) reports.write(Witness.comparedAt(failedLine).getBytes(StandardCharsets.UTF_8));
        } finally {
            Runtime.getRuntime().halt(0);
        }
    }

    private boolean passes(String className) throws Exception {
        Method check = loadAll(className);
        if (check == null) return report("broken", "the check does not define TestCases.checkCorrectness()");
        check.setAccessible(true);
        Object owner = null;
        if (!Modifier.isStatic(check.getModifiers())) {
            Constructor<?> constructor = check.getDeclaringClass().getDeclaredConstructor();
            constructor.setAccessible(true);
            owner = constructor.newInstance();
        }
        Object result = check.invoke(owner);
        if (result instanceof Future<?> later) result = later.get();
        boolean failed = Boolean.FALSE.equals(result) || result instanceof Throwable
            || result instanceof Number status && status.doubleValue() != 0;
        return !failed || report("failed", "checkCorrectness returned " + result);
    }

    /** Returns the check. No class's file is left by the time that any of them runs. */
    private Method loadAll(String className) throws ClassNotFoundException {
        Method check = null;
        for (String file : new File(".").list()) {
            Class<?> type = loadClass(file.substring(0, file.length() - ".class".length()));
            if (!("." + file).endsWith("." + className + ".class")) continue;
            for (Method method : type.getDeclaredMethods()) {
                if (method.getName().equals("checkCorrectness") && method.getParameterCount() == 0) check = method;
            }
        }
        return check;
    }

    @Override protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals("ifevalcode.Witness")) return Witness.class;
        var file = new File(name + ".class");
        try (var stream = new FileInputStream(file)) {
            byte[] bytes = stream.readAllBytes();
            file.delete();
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException absent) {
            throw new ClassNotFoundException(name);
        }
    }

    // Assertions stay on, whatever the answer asks of its class loader.
    @Override public void setDefaultAssertionStatus(boolean enabled) {}
    @Override public void setPackageAssertionStatus(String name, boolean enabled) {}
    @Override public void setClassAssertionStatus(String name, boolean enabled) {}
    @Override public void clearAssertionStatus() {}

    /** An assertion of the check's may fail on another thread. */
    @Override public void uncaughtException(Thread thread, Throwable error) {
        if (error instanceof AssertionError) {
            fail(error);
            MAIN.interrupt(); // which may be waiting for that thread
        }
        error.printStackTrace();
    }

    private static void fail(Throwable error) {
        var detail = new StringBuilder(error.toString());
        if (error.getCause() != null) detail.append("\ncaused by ").append(error.getCause());
        var places = new StringBuilder();
        int shown = 0;
        for (StackTraceElement frame : error.getStackTrace()) {
            String file = frame.getFileName();
            if (("Check.java".equals(file) || "Answer.java".equals(file)) && shown++ < 4) {
                places.append("@").append(file).append(":").append(frame.getLineNumber());
                if (shown == 1 && file.equals("Check.java") && error instanceof AssertionError) failedLine = frame.getLineNumber();
            }
        }
        report((error instanceof AssertionError ? "failed" : "crashed") + places, detail.toString());
    }

    /** Keeps the first reason not to pass. Returns false. */
    static synchronized boolean report(String word, String detail) {
        if (complaint == null) complaint = word + " " + detail;
        return false;
    }
}
