package ifevalcode;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.source.tree.CompilationUnitTree;
import com.sun.source.tree.ImportTree;
import com.sun.source.util.JavacTask;
import java.io.*;
import java.net.URI;
import java.util.*;
import javax.tools.*;

/** Compiles an answer and a check for each line of input, in memory. It never runs them. */
public class Compiler {
    static final JavaCompiler JAVAC = ToolProvider.getSystemJavaCompiler();
    static final StandardJavaFileManager FILES = JAVAC.getStandardFileManager(null, Locale.ROOT, UTF_8);
    // Inline concatenation spares each run the start-up of invokedynamic.
    static final List<String> OPTIONS = List.of("-proc:none", "-nowarn", "-XDstringConcat=inline");

    static class Source extends SimpleJavaFileObject {
        final String name, text;

        Source(String name, String text) {
            super(URI.create("string:///" + name), Kind.SOURCE);
            this.name = name;
            this.text = text;
        }

        @Override public CharSequence getCharContent(boolean ignoreErrors) { return text; }

        /** A reply has no file name, so its public class may have any. */
        @Override public boolean isNameCompatible(String simpleName, Kind kind) {
            return !simpleName.endsWith("-info");
        }
    }

    static class Refusal extends Exception {
        Refusal(String word, String detail) { super(word + " " + encode(detail.getBytes(UTF_8))); }
    }

    public static void main(String[] arguments) throws IOException {
        FILES.setLocation(StandardLocation.CLASS_PATH, List.of(new File(arguments[0])));
        var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
        for (String line; (line = input.readLine()) != null; ) {
            String[] fields = line.split(" ", -1);
            try {
                System.out.println(compile(decode(fields[0]), decode(fields[1])));
            } catch (Refusal refusal) {
                System.out.println(refusal.getMessage());
            } catch (IllegalStateException crash) {
                if (!(crash.getCause() instanceof StackOverflowError)) throw crash;
                System.err.println("Stack overflow");
                System.exit(1);
            }
        }
    }

    static String compile(String answerText, String checkText) throws IOException, Refusal {
        CompilationUnitTree check = parse(new Source("Check.java", checkText), "broken");
        var answer = new Source("Answer.java", answerText);
        String header = header(parse(answer, "invalid"), check);
        if (check.getPackageName() != null) checkText = checkText.replaceFirst("(?m)^[ \\t]*package\\s[^;]*;", "");

        var classes = new TreeMap<String, ByteArrayOutputStream>();
        var inMemory = new ForwardingJavaFileManager<>(FILES) {
            @Override public JavaFileObject getJavaFileForOutput(
                    Location location, String name, JavaFileObject.Kind kind, FileObject sibling) {
                return new SimpleJavaFileObject(URI.create("bytes:///class"), kind) {
                    @Override public OutputStream openOutputStream() {
                        return classes.computeIfAbsent(name, unused -> new ByteArrayOutputStream());
                    }
                };
            }
        };
        var found = new DiagnosticCollector<JavaFileObject>();
        var sources = List.of(answer, new Source("Check.java", header + checkText));
        if (!JAVAC.getTask(Writer.nullWriter(), inMemory, found, OPTIONS, null, sources).call()) {
            throw new Refusal(lacksLibrary(found, check) ? "broken" : "invalid", describe(found));
        }
        var reply = new StringBuilder("compiled");
        classes.forEach((name, bytes) -> reply.append(
            " " + encode((name + ".class").getBytes(UTF_8)) + " " + encode(bytes.toByteArray())));
        return reply.toString();
    }

    static CompilationUnitTree parse(Source source, String word) throws IOException, Refusal {
        var found = new DiagnosticCollector<JavaFileObject>();
        var task = (JavacTask) JAVAC.getTask(Writer.nullWriter(), FILES, found, OPTIONS, null, List.of(source));
        CompilationUnitTree tree = task.parse().iterator().next();
        if (!errors(found).isEmpty()) throw new Refusal(word, describe(found));
        return tree;
    }

    /** Puts the check in the answer's package, with the imports that it may lean on. One line. */
    static String header(CompilationUnitTree answer, CompilationUnitTree check) {
        var header = new StringBuilder();
        if (answer.getPackageName() != null) header.append("package " + answer.getPackageName() + "; ");
        var taken = new HashSet<String>();
        for (ImportTree each : check.getImports()) taken.add(lastName(each));
        taken.remove("*");
        for (ImportTree each : answer.getImports()) {
            if (!taken.contains(lastName(each))) header.append(each.toString().strip() + " ");
        }
        boolean clashes = (header.toString() + check.getImports()).matches("(?s).*java\\.(awt|sql)\\.\\*.*");
        return header + (clashes ? "" : "import java.util.*; ");
    }

    static String lastName(ImportTree tree) {
        String name = tree.getQualifiedIdentifier().toString();
        return name.substring(name.lastIndexOf('.') + 1);
    }

    static boolean lacksLibrary(DiagnosticCollector<JavaFileObject> found, CompilationUnitTree check) {
        return errors(found).stream().anyMatch(error -> error.getCode().equals("compiler.err.doesnt.exist")
            && check.getImports().toString().contains(" " + error.getMessage(Locale.ROOT).split(" ")[1] + "."));
    }

    static List<Diagnostic<? extends JavaFileObject>> errors(DiagnosticCollector<JavaFileObject> found) {
        return found.getDiagnostics().stream().filter(each -> each.getKind() == Diagnostic.Kind.ERROR).toList();
    }

    static String describe(DiagnosticCollector<JavaFileObject> found) {
        var text = new StringBuilder();
        for (var error : errors(found).stream().limit(5).toList()) {
            if (error.getSource() instanceof Source source) text.append(source.name + ":" + error.getLineNumber() + ": ");
            text.append(error.getMessage(Locale.ROOT).replaceAll("\\s+", " ") + "\n");
        }
        return text.isEmpty() ? "javac gave up on the code" : text.toString();
    }

    static String decode(String field) { return new String(Base64.getDecoder().decode(field), UTF_8); }

    static String encode(byte[] bytes) { return Base64.getEncoder().encodeToString(bytes); }
}
