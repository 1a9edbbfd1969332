// Compiles an answer and a check for each line of input, in memory. It never runs them.
using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Text;
using Microsoft.CodeAnalysis;
using Microsoft.CodeAnalysis.CSharp;
using Microsoft.CodeAnalysis.CSharp.Syntax;
using Microsoft.CodeAnalysis.Emit;

static class Compiler
{
    static readonly CSharpParseOptions Options =
        new(LanguageVersion.Latest, preprocessorSymbols: new[] { "DEBUG", "TRACE" });
    static readonly EmitOptions WithLineNumbers = new(debugInformationFormat: DebugInformationFormat.Embedded);
    static readonly SyntaxTree Supplied = Parse(
        "global using System; global using System.Collections.Generic; global using System.Diagnostics;" +
        "global using System.Linq; global using System.Numerics; global using System.Text;" +
        "global using System.Security.Cryptography;", "usings.cs");
    static readonly MetadataReference[] References = Directory
        .GetFiles(Path.Combine(AppContext.BaseDirectory, "references"), "*.dll")
        .Order(StringComparer.Ordinal).Select(path => MetadataReference.CreateFromFile(path))
        // The check names the driver by an alias, which no class of the answer's can shadow.
        .Append(MetadataReference.CreateFromFile(Path.Combine(AppContext.BaseDirectory, "Driver.dll"))
            .WithAliases(new[] { "global", "ifevalcode" }))
        .ToArray();

    static void Main()
    {
        while (Console.ReadLine() is string line)
        {
            var fields = line.Split(' ').Select(each => Encoding.UTF8.GetString(Convert.FromBase64String(each))).ToArray();
            Console.WriteLine(Compile(Parse(fields[0], "answer.cs"), Parse(fields[1], "check.cs")));
        }
    }

    static SyntaxTree Parse(string text, string name) => CSharpSyntaxTree.ParseText(text, Options, name, Encoding.UTF8);

    static string Compile(SyntaxTree answer, SyntaxTree check)
    {
        if (Errors(check.GetDiagnostics()) is string malformed) return $"broken {Encode(malformed)}";
        if (Errors(answer.GetDiagnostics()) is string invalid) return $"invalid {Encode(invalid)}";
        var root = answer.GetCompilationUnitRoot();
        // Top-level statements are the answer's own main: they must compile, and are never run.
        var kind = root.Members.OfType<GlobalStatementSyntax>().Any()
            ? OutputKind.ConsoleApplication : OutputKind.DynamicallyLinkedLibrary;
        var compilation = CSharpCompilation.Create(
            "answer", new[] { Supplied, answer, Parse(Beside(root, check.GetCompilationUnitRoot()), "check.cs") },
            References, new CSharpCompilationOptions(kind, allowUnsafe: true, concurrentBuild: false, warningLevel: 0));
        using var assembly = new MemoryStream();
        var result = compilation.Emit(assembly, options: WithLineNumbers);
        return result.Success
            ? $"compiled {Encode("answer.dll")} {Convert.ToBase64String(assembly.ToArray())}"
            : $"invalid {Encode(Errors(result.Diagnostics))}";
    }

    // The check, in the answer's namespace and with the answer's usings, on its own line numbers.
    static string Beside(CompilationUnitSyntax answer, CompilationUnitSyntax check)
    {
        var nodes = answer.DescendantNodes(node => node is CompilationUnitSyntax or BaseNamespaceDeclarationSyntax).ToList();
        var spaces = nodes.OfType<BaseNamespaceDeclarationSyntax>()
            .Select(space => string.Join(".", space.AncestorsAndSelf().OfType<BaseNamespaceDeclarationSyntax>().Reverse().Select(each => each.Name)))
            .ToList();
        var ownAliases = check.Usings.Select(each => each.Alias?.ToString().Trim()).Where(alias => alias != null).ToHashSet();
        var usings = nodes.OfType<UsingDirectiveSyntax>()
            .Where(each => each.GlobalKeyword.IsKind(SyntaxKind.None) && !ownAliases.Contains(each.Alias?.ToString().Trim()))
            .Concat(check.Usings).Select(each => each.ToString()).Concat(spaces.Select(space => $"using {space};"));
        var rewritten = new OwnAssertions(check.Usings.Any(each => Asserts($"{each.Name}.Assert"))).Visit(check.WithUsings(default)).ToFullString();
        var start = check.Usings.Any() ? check.Usings.Last().FullSpan.End : 0;
        var body = $"\n#line {check.SyntaxTree.GetText().Lines.IndexOf(start) + 1}\n{rewritten}\n";
        var nests = spaces.Any() && !check.Members.OfType<BaseNamespaceDeclarationSyntax>().Any();
        return "extern alias ifevalcode; " + string.Join(" ", usings.Distinct()) + (nests ? $"namespace {spaces[0]} {{{body}}}" : body);
    }

    static bool Asserts(string name) =>
        name.Replace("global::", "").Replace("System.Diagnostics.", "").Replace("Contracts.", "")
            is "Debug.Assert" or "Trace.Assert" or "Contract.Assert" or "Debug.Fail" or "Trace.Fail";

    // The check's Debug.Assert becomes the driver's, which no listener or #undef can silence.
    class OwnAssertions(bool imported) : CSharpSyntaxRewriter
    {
        public override SyntaxNode VisitInvocationExpression(InvocationExpressionSyntax call)
        {
            var name = call.Expression.ToString();
            call = (InvocationExpressionSyntax)base.VisitInvocationExpression(call);
            if (!Asserts(name) && !(imported && Asserts("Debug." + name))) return call;
            var ours = SyntaxFactory.ParseExpression("ifevalcode::IfEvalCode.Driver." + name.Split('.')[^1]);
            return call.WithExpression(ours.WithTriviaFrom(call.Expression));
        }

        // Nothing could wait for the end of an `async void` check.
        public override SyntaxNode VisitMethodDeclaration(MethodDeclarationSyntax method)
        {
            method = (MethodDeclarationSyntax)base.VisitMethodDeclaration(method);
            if (method.Identifier.Text != "check_correctness" || !method.Modifiers.Any(SyntaxKind.AsyncKeyword)
                || method.ReturnType.ToString() != "void") return method;
            return method.WithReturnType(
                SyntaxFactory.ParseTypeName("global::System.Threading.Tasks.Task").WithTriviaFrom(method.ReturnType));
        }
    }

    static string Errors(IEnumerable<Diagnostic> found)
    {
        var errors = found.Where(each => each.Severity == DiagnosticSeverity.Error).Take(5).ToList();
        return errors.Any() ? string.Join("\n", errors) : null;
    }

    static string Encode(string text) => Convert.ToBase64String(Encoding.UTF8.GetBytes(text));
}
