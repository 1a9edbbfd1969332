// Read after the answer and the check's includes, and before the check.
// A class and not a namespace, so that the answer cannot have added to it.
struct ifevalcode {
    static bool run();
    [[noreturn]] static void fail(int line);
    [[noreturn]] static void caught(int line);
    static bool holds(void (*check)()) { check(); return true; }
    static bool holds(bool (*check)()) { return check(); }
    static bool holds(int (*check)()) { return check() == 0; }
};

// Ours, so that NDEBUG, a handler for SIGABRT or a `catch (...)` changes nothing.
// The condition's text is left out of the program, where the answer could read it.
#undef assert
#define assert(...) ((__VA_ARGS__) ? void() : ::ifevalcode::fail(__LINE__))
// The answer may have a function of this name among its own tests.
#define check_correctness ifevalcode_check_correctness

using namespace std;
