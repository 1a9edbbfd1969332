// Built once, and linked into every program in place of its main.
#include <cstdio>
#include <exception>
#include <iostream>
#include <sys/syscall.h>

struct ifevalcode {
    static bool run();
    [[noreturn]] static void fail(int line);
    [[noreturn]] static void caught(int line);
};

static char secret[32];
static long first_process;

// No library function touches the secret, as an answer could define any of them for itself.
static long kernel(long number, long first = 0, const void* second = nullptr, long third = 0) {
#ifdef __x86_64__
    asm volatile("syscall" : "+a"(number) : "D"(first), "S"(second), "d"(third) : "rcx", "r11", "memory");
    return number;
#else
    register long x8 asm("x8") = number, x0 asm("x0") = first, x2 asm("x2") = third;
    register const void* x1 asm("x1") = second;
    asm volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2) : "memory");
    return x0;
#endif
}

static void send(const volatile char* text) {
    long size = 0;
    while (size < 2000 && text[size]) size++;
    kernel(SYS_write, 97, const_cast<const char*>(text), size);
}

[[noreturn]] static void report(const char* word, const char* detail) {
    if (kernel(SYS_getpid) == first_process) {
        kernel(SYS_write, 97, secret, sizeof secret);
        send(word);
        send(detail);
    }
    std::cout.flush();
    fflush(nullptr);
    for (;;) kernel(SYS_exit_group);
}

[[noreturn]] static void report_line(const char* word, unsigned line) {
    char digits[12], *start = digits + 11;
    *start = 0;
    do *--start = '0' + line % 10; while (line /= 10);
    report(word, start);
}

void ifevalcode::fail(int line) { report_line(" failed check.cpp:", line); }
void ifevalcode::caught(int line) { report_line(" tampered check.cpp:", line); }

static void begin(int, char**, char**) {
    kernel(SYS_read, 0, secret, sizeof secret);
    char line_end;
    kernel(SYS_read, 0, &line_end, 1);
    first_process = kernel(SYS_getpid);
    send("started\n");
}

// This runs before any initializer of the answer's.
__attribute__((used, section(".preinit_array"))) static auto* first = begin;

extern "C" int __wrap_main() {
    try {
        if (ifevalcode::run()) report(" passed", "");
        report(" failed ", "check_correctness returned a failure");
    } catch (const std::exception& error) {
        report(" crashed ", error.what());
    } catch (...) {
        report(" crashed ", "an exception was thrown");
    }
}
