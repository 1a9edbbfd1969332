# Runs when the C++ toolchain is installed. Each argument is a set of headers to precompile.
rm -f ./*/sysroot/{,usr/}lib64/locale/locale-archive*
rm -rf libexec/gcc/*/*/{cc1obj,cc1objplus,lto1} share/{doc,info,locale,man}
g++ -O1 -c driver.cpp

mkdir precompiled
number=0
for headers in "$@"; do
    printf '#include <%s>\n' $headers > precompiled/$((number++)).h
done
printf '%s\n' precompiled/*.h | xargs -n 1 -P "$(nproc)" g++ -std=gnu++17

# Every word in <iostream>, and the name of every macro that it defines.
preprocess() { g++ -std=gnu++17 -x c++ -E -P "$@" - <<< '#include <iostream>'; }
{
    preprocess | sed -E '/^#/d; s/"[^"]*"|'\''.'\''//g'
    preprocess -dM | sed -E 's/#define (\w+).*/\1/'
} | grep -oE '\b[A-Za-z_]\w*' | sort -u > iostream.names
