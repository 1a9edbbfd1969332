// Built once, and linked into every program in place of its main.
#include <csignal>
#include <cstdio>
#include <exception>
#include <iostream>
#include <sys/syscall.h>

struct ifevalcode {
    static bool run();
    [[noreturn]] static void fail(int line);
    [[noreturn]] static void caught(int line);
    static void put(const char* text);
    static void put(long double number);
    static thread_local int asserting;
    static thread_local const void* result;
    static thread_local void (*show_result)(const void*);
};
thread_local int ifevalcode::asserting;
thread_local const void* ifevalcode::result;
thread_local void (*ifevalcode::show_result)(const void*);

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

static void send_place(unsigned line) {
    if (!line) return;
    char digits[12], *start = digits + 11;
    *start = 0;
    do *--start = '0' + line % 10; while (line /= 10);
    send("@check.cpp:");
    send(start);
}

[[noreturn]] static void report(const char* word, const char* detail, unsigned line = 0, bool with_result = false) {
    if (kernel(SYS_getpid) == first_process) {
        kernel(SYS_write, 97, secret, sizeof secret);
        send(word);
        send_place(line);
        send(" ");
        send(detail);
        // It may run the answer's code, so it comes once the failure is on record.
        if (with_result && ifevalcode::result) try {
            send("\ngot ");
            ifevalcode::show_result(ifevalcode::result);
        } catch (...) {}
    }
    std::cout.flush();
    fflush(nullptr);
    for (;;) kernel(SYS_exit_group);
}

void ifevalcode::fail(int line) { report(" failed", "the assertion is false", line, true); }
void ifevalcode::caught(int line) { report(" tampered", "it also agrees with wrong expectations", line); }
void ifevalcode::put(const char* text) { send(text); }

void ifevalcode::put(long double number) {
    char digits[48];
    snprintf(digits, sizeof digits, number == static_cast<long long>(number) ? "%.0Lf" : "%.15Lg", number);
    send(digits);
}

// Names the assertion whose call crashed, and then lets the signal end the program.
static void note_crashes() {
    static char room[1 << 16];
    stack_t stack = {room, 0, sizeof room};
    sigaltstack(&stack, nullptr);
    struct sigaction action = {}, earlier = {};
    action.sa_handler = [](int number) { send_place(ifevalcode::asserting); raise(number); };
    action.sa_flags = SA_ONSTACK | SA_RESETHAND;
    for (int number : {SIGSEGV, SIGFPE, SIGABRT}) {
        if (!sigaction(number, nullptr, &earlier) && earlier.sa_handler == SIG_DFL) sigaction(number, &action, nullptr);
    }
}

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
    note_crashes();
    try {
        if (ifevalcode::run()) report(" passed", "");
        report(" failed", "check_correctness returned a failure");
    } catch (const std::exception& error) {
        report(" crashed", error.what(), ifevalcode::asserting);
    } catch (...) {
        report(" crashed", "an exception was thrown", ifevalcode::asserting);
    }
}
