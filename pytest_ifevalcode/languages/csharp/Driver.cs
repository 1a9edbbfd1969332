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
    static string complaint;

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
            _exit(0);
        }
        new Thread(() => { Complained.Wait(); End(false); }).Start();
        try
        {
            var check = FindCheck(arguments[0]);
            if (check == null) Report("broken", "the check does not define CheckCorrectness.check_correctness()");
            var result = Awaited(check.Invoke(check.IsStatic ? null : Activator.CreateInstance(check.DeclaringType, true), null));
            if (result is false or Exception or (int and not 0) or (long and not 0))
                Report("failed", $"check_correctness returned {(result is false ? "false" : result)}");
            if (Environment.ExitCode != 0) Report("failed", $"the exit code was set to {Environment.ExitCode}");
            End(true);
        }
        catch (Exception error)
        {
            var cause = error.GetBaseException();
            Report("crashed", $"{cause.GetType().Name}: {cause.Message}");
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

    public static void Assert(bool holds, object message = null, object more = null,
        [CallerArgumentExpression("holds")] string condition = "", [CallerLineNumber] int line = 0)
    {
        if (!holds) Report("failed", $"check.cs:{line}: {condition} is false {message}");
    }

    public static void Fail(object message, object more = null) => Report("failed", $"{message}");

    // Leaves without the answer's exit handlers, and without waiting for its threads.
    [System.Runtime.InteropServices.DllImport("libc.so.6")]
    static extern void _exit(int status);
}
