# Builds the C# compiler and driver into judge/, when the toolchain is installed.
export DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1
roslyn=$(echo lib/dotnet/sdk/*/Roslyn/bincore)
mkdir judge
mv lib/dotnet/packs/Microsoft.NETCore.App.Ref/*/ref/net8.0 judge/references
cp "$roslyn"/Microsoft.CodeAnalysis{,.CSharp}.dll judge
for sources in Compiler.cs "Driver.cs Witness.cs"; do
    program=${sources%%.*}
    lib/dotnet/dotnet "$roslyn/csc.dll" -nologo -optimize -nowarn:1701 -out:judge/$program.dll \
        $(printf -- '-r:%s ' judge/references/*.dll judge/Microsoft.*.dll) $sources
    echo '{"runtimeOptions": {"framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"},
        "configProperties": {"System.GC.Concurrent": false, "System.Runtime.TieredPGO": false}}}' \
        > judge/$program.runtimeconfig.json
done
rm -rf lib/dotnet/{sdk,sdk-manifests,packs,templates}
