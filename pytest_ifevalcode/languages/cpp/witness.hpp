// In a second run, the check's comparisons go through this, which tries wrong values on them.
#include <limits>
#include <string>
#include <type_traits>
#include <utility>

struct ifevalcode_witness {
    // Each `unlike` gives one of three other values, of the same type and size where it can.
    template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
    static T unlike(const T& value, int which) {
        using limits = std::numeric_limits<T>;
        if (which == 0 || std::is_same_v<T, bool>) return T(!value);
        return which == 1 ? limits::max() / 3 : limits::lowest() / 3;
    }

    static std::string unlike(const std::string& text, int which) {
        return std::string(text.size() + text.empty(), "17x"[which]);
    }

    template <class T, std::enable_if_t<std::is_same_v<T, char>, int> = 0>
    static const char* unlike(const T* text, int which) {
        return (new std::string(unlike(std::string(text ? text : ""), which)))->c_str();
    }

    template <class A, class B, class Self = ifevalcode_witness>
    static auto unlike(const std::pair<A, B>& both, int which)
        -> decltype(void(Self::unlike(both.second, 0)), std::pair<A, B>(both)) {
        return {both.first, Self::unlike(both.second, which)};
    }

    template <class T, class Self = ifevalcode_witness, class = typename T::allocator_type,
              class Item = typename T::value_type,
              class = decltype(std::declval<T&>().insert(std::declval<T&>().end(), std::declval<Item>())),
              std::enable_if_t<std::is_convertible_v<decltype(Self::unlike(std::declval<Item>(), 0)), Item>, int> = 0>
    static T unlike(const T& items, int which) {
        T made;
        for (const Item& item : items) made.insert(made.end(), Self::unlike(item, which));
        if (items.empty()) made.insert(made.end(), Self::unlike(Item(), which));
        return made;
    }

    // Only for a value that is itself plain, and not one that converts to a string.
    template <class T, class Agrees, class Self = ifevalcode_witness,
              class Wrong = decltype(Self::unlike(std::declval<T&>(), 0)),
              std::enable_if_t<std::is_convertible_v<std::decay_t<T>, const char*>
                                   ? !std::is_class_v<T> && !std::is_null_pointer_v<T>
                                   : std::is_same_v<std::decay_t<T>, Wrong>, int> = 0>
    static bool ignores(T& value, Agrees agrees, int) {
        for (int which = 0; which < 3; which++) {
            Wrong wrong = Self::unlike(value, which);
            if (!agrees(wrong)) return false;
        }
        return true;
    }

    template <class T, class Agrees>
    static bool ignores(T&, Agrees, long) { return false; }

    // By their symbols, as <unistd.h> has many names that an answer may have taken.
    static int start_copy() asm("fork");
    static int wait_for(int process, int* status, int options) asm("waitpid");
    static unsigned end_after(unsigned seconds) asm("alarm");
    static void end(int status) asm("_exit");

    // No other value of an unknown class can be made, so noise stands in for one. That may well
    // crash an honest comparison, and so it is tried in a copy of the process.
    template <class T, class Agrees>
    static bool ignores_members(T& value, const T& other, Agrees agrees) {
        if (std::is_empty_v<T> || !__builtin_memcmp(std::addressof(value), std::addressof(other), sizeof(T)))
            return false;
        int status = 0, copy = start_copy();
        if (copy) return copy > 0 && wait_for(copy, &status, 0) == copy && status == 42 << 8;
        end_after(1);
        alignas(T) static unsigned char noise[sizeof(T)];
        try {
            for (int which = 0; which < 4; which++) {
                for (unsigned at = 0; at < sizeof(T); at++) noise[at] = which ? 0x40 + which + at * which % 23 : 0;
                if (!agrees(*reinterpret_cast<T*>(noise))) end(0);
            }
            end(42);
        } catch (...) {
        }
        end(0);
        return false;
    }

    template <class Compare, class A, class B>
    static bool is_blind(bool agreement, Compare compare, A& left, B& right, long) {
        auto with_right = [&](auto& wrong) { return bool(compare(left, wrong)) == agreement; };
        auto with_left = [&](auto& wrong) { return bool(compare(wrong, right)) == agreement; };
        if (ignores(right, with_right, 0) || ignores(left, with_left, 0)) return true;
        if constexpr (std::is_class_v<A> && std::is_same_v<const A, const B>)
            // Both, as an iterator that has run out rightly equals any end.
            return ignores_members<B>(right, left, with_right) && ignores_members<A>(left, right, with_left);
        return false;
    }

    // Two containers of objects are compared by their items.
    template <class Compare, class A, class B, class = typename A::allocator_type,
              std::enable_if_t<std::is_same_v<const A, const B> && std::is_class_v<typename A::value_type>, int> = 0,
              class = decltype(std::declval<A&>().front() == std::declval<A&>().front())>
    static bool is_blind(bool agreement, Compare compare, A& left, B& right, int) {
        auto equal = [](auto& one, auto& other) { return one == other; };
        return is_blind(agreement, compare, left, right, 0L) ||
               (!left.empty() && !right.empty() && is_blind(true, equal, left.front(), right.front(), 0));
    }

    // `agreement` is what the comparison gives for two values that agree.
    template <class Compare, class A, class B>
    static auto compared(int line, bool agreement, Compare compare, A&& left, B&& right) {
        auto result = compare(left, right);
        static int looks_left = 8;
        if constexpr (std::is_constructible_v<bool, decltype(result)>) {
            if (bool(result) == agreement && looks_left-- > 0) try {
                if (is_blind(agreement, compare, left, right, 0)) ::ifevalcode::caught(line);
            } catch (...) {  // to refuse a wrong value is to disagree with it
            }
        }
        return result;
    }

    // A value cannot be both true and false.
    template <class T>
    static auto negated(int line, T&& value) {
        auto result = !value;
        if constexpr (std::is_same_v<decltype(result), bool> && std::is_constructible_v<bool, T&>) {
            if (result && bool(value)) ::ifevalcode::caught(line);
        }
        return result;
    }
};
