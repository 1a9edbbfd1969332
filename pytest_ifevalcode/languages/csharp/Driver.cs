// Calls check_correctness in answer.dll. The answer's own Main is never run.
using System;
using System.IO;
using System.Reflection;
using System.Runtime.CompilerServices;
using System.Text;
using System.Threading;
using System.Threading.Tasks;
using Microsoft.Win32.SafeHandles;

namespace IfEvalCode;

public static class Driver
{
    static readonly SemaphoreSlim Complained = new(0);
    static string complaint, returnedAt;
    static object[] compared, failedOn;

    // The secret and the pass belong to this frame and its thread, which reflection cannot reach.
    static void Main(string[] arguments)
    {
        var secret = new byte[33];
        new FileStream(new SafeFileHandle(0, false), FileAccess.Read, 0).ReadExactly(secret);
        var reports = new FileStream(new SafeFileHandle(97, false), FileAccess.Write, 0);
        reports.Write("started\n"u8);
        void End(bool passed)
        {
            var said = complaint;
            if (said == null && passed) said = "passed";
            else if (said == null || said.Trim().StartsWith("passed", StringComparison.Ordinal))
                said = "tampered the answer used the driver's report";
            reports.Write(Encoding.UTF8.GetBytes($"{Encoding.UTF8.GetString(secret, 0, 32)} {said}\n"));
            // It may run the answer's ToString, so it comes once the failure is on record.
            try { if (failedOn != null) reports.Write(Encoding.UTF8.GetBytes($"compared {Shown(failedOn[1])} with {Shown(failedOn[2])}")); }
            catch (Exception) { }
            _exit(0);
        }
        new Thread(() => { Complained.Wait(); End(false); }).Start();
        try
        {
            var check = FindCheck(arguments[0]);
            if (check == null) Report("broken", "the check does not define CheckCorrectness.check_correctness()");
            var result = Awaited(check.Invoke(check.IsStatic ? null : Activator.CreateInstance(check.DeclaringType, true), null));
            if (result is false or Exception or (int and not 0) or (long and not 0))
                Report($"failed{returnedAt}", $"check_correctness returned {(result is false ? "false" : result)}");
            if (Environment.ExitCode != 0) Report("failed", $"the exit code was set to {Environment.ExitCode}");
            End(true);
        }
        catch (Exception error)
        {
            var cause = error.GetBaseException();
            Report($"crashed{Places(new System.Diagnostics.StackTrace(cause, true))}", $"{cause.GetType().Name}: {cause.Message}");
        }
    }

    // Ends the run with a reason not to pass. It never returns, so no `catch` can undo it.
    internal static void Report(string word, string detail)
    {
        Interlocked.CompareExchange(ref complaint, $"{word} {detail}", null);
        while (true)
        {
            try { Complained.Release(); Thread.Sleep(Timeout.Infinite); }
            catch (Exception) { }
        }
    }

    static object Awaited(object result)
    {
        if (result is null or bool) return result;
        if ((result.GetType().GetMethod("AsTask")?.Invoke(result, null) ?? result) is not Task task) return result;
        task.GetAwaiter().GetResult();
        return task.GetType().GetProperty("Result")?.GetValue(task);
    }

    static MethodInfo FindCheck(string className)
    {
        const BindingFlags Any = BindingFlags.Public | BindingFlags.NonPublic | BindingFlags.Static
            | BindingFlags.Instance | BindingFlags.DeclaredOnly;
        var assembly = Assembly.Load(File.ReadAllBytes("answer.dll"));
        File.Delete("answer.dll"); // it holds the check too
        foreach (var type in assembly.GetTypes())
        {
            if (type.Name == className) return type.GetMethod("check_correctness", Any, Type.EmptyTypes);
        }
        return null;
    }

    public static void Assert(bool holds, object message = null, object more = null, [CallerLineNumber] int line = 0)
    {
        if (holds) return;
        if (compared is object[] last && (int)last[0] == line) failedOn = last;
        Report($"failed@check.cs:{line}", $"the assertion is false {message}".Trim());
    }

    public static void Fail(object message, object more = null, [CallerLineNumber] int line = 0) =>
        Report($"failed@check.cs:{line}", $"{message}");

    // The check's assertions call this with what they are about to compare.
    public static void Comparing(int line, object one, object other) => compared = new[] { line, one, other };

    // The check's `return false`.
    public static bool No(int line)
    {
        returnedAt = $"@check.cs:{line}";
        return false;
    }

    static string Shown(object value, int depth = 0)
    {
        if (value is string text) return $"\"{text[..Math.Min(text.Length, 300)]}\"";
        // Only what is there already: to walk a lazy sequence would run it again.
        if (value is not System.Collections.ICollection items || depth > 3) return $"{value ?? "null"}";
        var shown = new System.Collections.Generic.List<string>();
        foreach (var item in items)
        {
            shown.Add(shown.Count < 30 ? Shown(item, depth + 1) : "...");
            if (shown.Count > 30) break;
        }
        return $"[{string.Join(", ", shown)}]";
    }

    static string Places(System.Diagnostics.StackTrace trace)
    {
        var places = new StringBuilder();
        foreach (var frame in trace.GetFrames())
        {
            if (frame.GetFileName() is string file && places.Length < 80) places.Append($"@{Path.GetFileName(file)}:{frame.GetFileLineNumber()}");
        }
        return places.ToString();
    }

    // Leaves without the answer's exit handlers, and without waiting for its threads.
    [System.Runtime.InteropServices.DllImport("libc.so.6")]
    static extern void _exit(int status);
}
