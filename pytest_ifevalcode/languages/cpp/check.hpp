// Read after the answer and the check's includes, and before the check.
// A class and not a namespace, so that the answer cannot have added to it.
struct ifevalcode {
    static bool run();
    [[noreturn]] static void fail(int line);
    [[noreturn]] static void caught(int line);
    static bool holds(void (*check)()) { check(); return true; }
    static bool holds(bool (*check)()) { return check(); }
    static bool holds(int (*check)()) { return check() == 0; }

    static thread_local int asserting;
    static thread_local const void* result;
    static thread_local void (*show_result)(const void*);
    // Lives as long as one assertion, and tells the driver of the result that it compares.
    struct seen {
        explicit seen(int line) { asserting = line; }
        ~seen() { result = nullptr; }
        template <class T> T&& of(T&& value) {
            asserting = 0;
            result = __builtin_addressof(value);
            remember(value);
            return static_cast<T&&>(value);
        }
    };
    template <class T> static void remember(const T&) {
        show_result = [](const void* value) { show(*static_cast<const T*>(value), 0, 0); };
    }
    static void put(const char* text);
    static void put(long double number);
    // Of those that fit a type, the one with the most `int` parameters is chosen.
    template <class T> static auto show(const T& value, int, int) -> decltype(put(value.c_str())) {
        put("\""), put(value.c_str()), put("\"");
    }
    template <class T> static auto show(const T& value, int, int) -> decltype(void(value.first), void(value.second)) {
        put("("), show(value.first, 0, 0), put(", "), show(value.second, 0, 0), put(")");
    }
    template <class T> static auto show(const T& value, int, long) -> decltype(put(value * 1.0L)) {
        if constexpr (__is_same(T, bool)) {
            put(value ? "true" : "false");
        } else if constexpr (__is_same(T, char)) {
            char text[] = {'\'', value, '\'', 0};
            put(text);
        } else {
            put(value * 1.0L);
        }
    }
    template <class T> static auto show(const T& value, int, long) -> decltype(void(value.begin() != value.end())) {
        int count = 0;
        put("{");
        for (const auto& item : value) {
            if (count++) put(", ");
            if (count > 30) return put("...}");
            show(item, 0, 0);
        }
        put("}");
    }
    template <class T> static void show(const T&, long, long) { put("a value that cannot be printed"); }
};

// Ours, so that NDEBUG, a handler for SIGABRT or a `catch (...)` changes nothing.
// The condition's text is left out of the program, where the answer could read it.
#undef assert
#define assert(...) ((__VA_ARGS__) ? void() : ::ifevalcode::fail(__LINE__))
// The answer may have a function of this name among its own tests.
#define check_correctness ifevalcode_check_correctness

using namespace std;
