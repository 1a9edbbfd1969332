// In a second run, the answer's comparisons call this, which tries wrong values on them.
using System;
using System.Collections;
using System.Diagnostics;
using System.Linq;
using System.Reflection;

namespace IfEvalCode;

public static class Witness
{
    const BindingFlags Own = BindingFlags.Instance | BindingFlags.Public | BindingFlags.NonPublic;
    static readonly long[] Steps = { 1, 1_000_003, -1_000_003 };
    static int looksLeft = 5_000;
    [ThreadStatic] static bool busy;

    public static bool Saw<A, B>(A left, B right, Func<A, B, bool> agree)
    {
        if (busy || looksLeft <= 0) return false;
        looksLeft--;
        busy = true;
        try
        {
            if (IsAskedByTheCheck() && agree(left, right)
                && (Ignores(right, left, wrong => agree(left, wrong)) || Ignores(left, right, wrong => agree(wrong, right))))
                Driver.Report("tampered", $"a comparison of {typeof(A).Name} with {typeof(B).Name} also agrees with wrong expectations");
        }
        catch (Exception) { } // the answer's own call will meet it too
        busy = false;
        return false;
    }

    public static bool IsZero(dynamic difference) => Math.Abs((double)difference) < 1e-9;

    // The answer may have wildcards for its own use.
    static bool IsAskedByTheCheck()
    {
        var caller = new StackTrace().GetFrames().Select(frame => frame.GetMethod()?.DeclaringType)
            .Where(type => type?.Assembly.GetName().Name == "answer").ElementAtOrDefault(1);
        while (caller?.DeclaringType != null) caller = caller.DeclaringType;
        return caller?.Name == Environment.GetCommandLineArgs()[1];
    }

    static bool Ignores<T>(T value, object other, Func<T, bool> agrees)
    {
        bool Agrees(object wrong)
        {
            try { return wrong is T typed && agrees(typed); }
            catch (Exception) { return false; } // to refuse a wrong value is to disagree with it
        }
        if (value?.GetType().Assembly.GetName().Name != "answer") return Steps.All(step => Agrees(Unlike(value, step)));
        return Agrees(new object()) || (value.GetType() == other?.GetType()
            && value.GetType().GetFields(Own).Any(field => !Equals(field.GetValue(value), field.GetValue(other)))
            && (value is ValueType || value.GetType().BaseType == typeof(object))
            && Steps.All(step => Agrees(Altered(value, step))));
    }

    static object Altered(object value, long step)
    {
        var copy = typeof(object).GetMethod("MemberwiseClone", Own).Invoke(value, null);
        foreach (var field in value.GetType().GetFields(Own))
        {
            var wrong = Unlike(field.GetValue(value), step *= 3);
            field.SetValue(copy, field.FieldType.IsInstanceOfType(wrong) ? wrong : Emptied(field, value));
        }
        return copy;
    }

    // A field that cannot be altered might be the one that the comparison reads, so nothing is concluded.
    static object Emptied(FieldInfo field, object owner) =>
        field.FieldType.IsValueType || field.GetValue(owner) == null ? throw new NotSupportedException() : null;

    // Another value, of the same type and size where that can be made.
    static object Unlike(object value, long step)
    {
        switch (value)
        {
            case int n: return (int)(n + step);
            case long n: return n + step;
            case double n: return n + step * (1 + Math.Abs(n));
            case float n: return n + step * (1 + Math.Abs(n));
            case decimal n: return n + step;
            case char c: return (char)(c + step);
            case bool b: return !b;
            case string s: return new string(step == 1 ? '1' : step > 0 ? '7' : 'x', Math.Max(1, s.Length));
            case IList { Count: > 0 } items:
                var made = items is Array array ? (IList)array.Clone() : (IList)Activator.CreateInstance(items.GetType(), items);
                for (var index = 0; index < made.Count; index++) made[index] = Unlike(made[index], step);
                return made;
            default: return new object();
        }
    }
}
