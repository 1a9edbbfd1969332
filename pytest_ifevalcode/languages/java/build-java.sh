# Runs when the Java toolchain is installed.
rm -rf lib/jvm/jmods lib/jvm/lib/src.zip include share/{doc,gir-1.0,locale,man}
lib/jvm/bin/javac -XDstringConcat=inline -d classes Compiler.java Driver.java Witness.java
# All that compiled code can name.
mkdir -p visible/ifevalcode
cp classes/ifevalcode/Witness.class visible/ifevalcode

# An archive of the JDK's classes that a compile loads, which shortens the compiler's start.
answer='import java.util.*; class A { int f(List<String> a) {
    for (var s : a) switch (s + 1) { case "": throw new Error(); }
    return a.stream().mapToInt(s -> s.length()).sum(); } }'
check='class B { void g() { assert new A().f(List.of()) == 0 : new int[] {1}; } }'
java="lib/jvm/bin/java -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -Xmx1g"
echo "$(base64 -w0 <<< "$answer") $(base64 -w0 <<< "$check")" |
    $java -XX:DumpLoadedClassList=loaded -cp classes ifevalcode.Compiler visible | grep -q ^compiled
$java -Xshare:dump -XX:SharedClassListFile=loaded -XX:SharedArchiveFile=compiler.jsa > /dev/null
