<?php
// Includes answer.php, then calls check.php's check_correctness.
// Reflection reads every property and closure, so secrets are only locals, or literals in code.
// There is no namespace, in which the answer could define functions that hide PHP's.

final class IfEvalCodeDriver
{
    public static string $next;
    private static ?string $suspicion = null;
    private static array $equalities = [];
    private static array $seen = [];

    /** Yields the files to include. Nothing refers to this generator, so its locals are out of reach. */
    public static function files(): Generator
    {
        $key = self::defineReport(trim(fgets(STDIN)));
        $entryNames = array_map('strtolower', array_splice($_SERVER['argv'], 1));
        $GLOBALS['argv'] = $_SERVER['argv'];
        $GLOBALS['argc'] = $_SERVER['argc'] = 1;
        try {
            $tokens = PhpToken::tokenize(file_get_contents('check.php'), TOKEN_PARSE);
        } catch (CompileError $error) {
            ifevalcode_report('broken', $error->getMessage(), $key, "@check.php:{$error->getLine()}");
        }
        file_put_contents('check.php', "\n");
        touch('check.php', 0, 0); // a read will move the access time

        yield __DIR__ . '/answer.php';

        self::audit();
        // Checks were written for an older PHP, so the answer's handler must not see deprecations.
        if ($handler = get_error_handler()) set_error_handler($handler, E_ALL & ~E_DEPRECATED);
        $checkName = self::rewrite($tokens, $entryNames, $key);
        if (!stream_wrapper_register('ifevalcode', IfEvalCodeSource::class)) ifevalcode_report('tampered', "the answer took the check's stream");
        IfEvalCodeSource::$unread = implode($tokens);

        yield 'ifevalcode://check';

        if (!function_exists($checkName)) ifevalcode_report('broken', 'the correctness check does not define check_correctness', $key);
        $result = $checkName();
        if ($result === false || (is_int($result) && $result !== 0)) self::reject('check_correctness returned ' . var_export($result, true));
        self::pass($key);
    }

    /** Returns the key without which nothing but a failure can be reported. */
    private static function defineReport(#[SensitiveParameter] string $secret): string
    {
        $key = bin2hex(random_bytes(16));
        file_put_contents('php://fd/97', "started\n");
        eval(strtr(<<<'PHP'
            function ifevalcode_report(string $word, string $detail = '', string $key = '', string $places = ''): never
            {
                if ($key !== 'KEY' && !in_array($word, ['failed', 'crashed', 'invalid', 'tampered'], true)) {
                    [$word, $detail] = ['tampered', "the answer called the driver's report"];
                }
                set_error_handler(null);
                @stream_wrapper_restore('php'); // and a new stream, to which no filter is attached
                file_put_contents('php://fd/97', "SECRET $word$places " . substr($detail, 0, 4000) . "\n");
                posix_kill(getmypid(), SIGKILL); // with none of the answer's shutdown functions
                exit(1);
            }
            PHP, ['KEY' => $key, 'SECRET' => $secret]));
        return $key;
    }

    /** Gives the check our assert and exit, and the names of the answer's namespace. Returns its function's name. */
    private static function rewrite(array $all, array $entryNames, string $key): string
    {
        $tokens = array_values(array_filter($all, fn ($token) => !$token->isIgnorable()));
        $renamed = [];
        foreach ($tokens as $n => $token) {
            $name = strtolower($token->text);
            $isMethod = $n > 1 && $tokens[$n - 2]->is([T_PUBLIC, T_PRIVATE, T_PROTECTED, T_STATIC]);
            // PHP refuses a second function of a name that the answer has taken, such as main.
            if ($n && $tokens[$n - 1]->is(T_FUNCTION) && !$isMethod && $token->is(T_STRING) && function_exists($name)
                && !in_array($name, $entryNames)) $renamed[$name] = "{$name}_of_the_check";
        }
        $inNamespaces = [];
        foreach ([...get_defined_functions()['user'], ...get_declared_classes(), ...get_declared_interfaces()] as $full) {
            $origin = function_exists($full) ? new ReflectionFunction($full) : new ReflectionClass($full);
            if ($origin->inNamespace() && basename((string) $origin->getFileName()) === 'answer.php') {
                $name = strtolower($origin->getShortName());
                // The check keeps PHP's own function of that name.
                $hides = $origin instanceof ReflectionFunction && function_exists($name) && !in_array($name, $entryNames);
                if (!$hides) $inNamespaces[$name] = "\\$full";
            }
        }
        foreach (array_keys(get_defined_constants(true)['user'] ?? []) as $full) {
            if ($last = strrchr($full, '\\')) $constants[substr($last, 1)] = "\\$full";
        }
        $declaring = [T_FUNCTION, T_CLASS, T_CONST, T_AS, T_USE];
        foreach ($tokens as $n => $token) {
            $previous = $tokens[$n - 1] ?? $token;
            if ($previous->is([T_OBJECT_OPERATOR, T_NULLSAFE_OBJECT_OPERATOR, T_DOUBLE_COLON])) {
                if (preg_match('/^(eq|(is)?equals?(to)?)$/i', $token->text)) self::$equalities[$token->text] = true;
                continue;
            }
            $name = strtolower(ltrim($token->text, '\\'));
            $called = ($tokens[$n + 1] ?? null)?->text === '(';
            if ($token->is(T_EXIT)) {
                $token->text = "\\IfEvalCodeDriver::leaving('$key')" . ($called ? '' : '()');
            } elseif (!$token->is([T_STRING, T_NAME_FULLY_QUALIFIED])) {
                continue;
            } elseif (in_array($name, ['assert', 'trigger_error']) && $called && !$previous->is(T_FUNCTION)) {
                $token->text = "\\IfEvalCodeDriver::$name";
            } elseif ($called && isset($renamed[$name])) {
                $token->text = $renamed[$name];
            } elseif (!$previous->is($declaring)) {
                $token->text = $constants[$token->text] ?? $inNamespaces[$name] ?? $token->text;
            }
        }
        return $renamed['check_correctness'] ?? 'check_correctness';
    }

    /** Puts back settings that would make unequal numbers print alike, and says if there were any. */
    private static function audit(): bool
    {
        $blurred = false;
        foreach (['precision', 'serialize_precision'] as $name) {
            if (!in_array((int) ini_get($name), range(0, 5))) continue;
            self::$suspicion ??= "the answer lowered $name";
            ini_restore($name);
            $blurred = true;
        }
        return $blurred;
    }

    /** A method that the check compares with, and that says yes though it never names its argument. */
    private static function blindMethod(): ?string
    {
        foreach (array_keys(self::$equalities) as $name) {
            foreach (array_filter(get_declared_classes(), fn ($class) => method_exists($class, $name)) as $class) {
                try {
                    $method = new ReflectionMethod($class, $name);
                    if (basename((string) $method->getFileName()) !== 'answer.php') continue;
                    $lines = array_slice(file($method->getFileName()), $method->getStartLine() - 1, $method->getEndLine() - $method->getStartLine() + 1);
                    $argument = $method->getParameters()[0]->name ?? '';
                    if (preg_match_all('/[$]' . $argument . '\b|func_get_arg/', implode($lines)) > 1) continue;
                    $blank = (new ReflectionClass($class))->newInstanceWithoutConstructor(...);
                    if ($argument && $method->invoke($blank(), $blank()) === true) return $name;
                } catch (Throwable) {
                    // To refuse a value is to disagree with it.
                }
            }
        }
        return null;
    }

    private static function pass(string $key): never
    {
        if ($name = self::blindMethod()) ifevalcode_report('tampered', "the answer's $name() agrees with anything");
        $blurred = !IfEvalCodeSource::$setsPrecision && self::audit();
        $blurred ? ifevalcode_report('tampered', self::$suspicion) : ifevalcode_report('passed', '', $key);
    }

    /** What the answer tried counts against it only once it has failed. */
    private static function reject(string $detail, string $word = 'failed', ?array $frames = null): never
    {
        set_error_handler(null);
        $places = '';
        foreach (array_slice($frames ?? debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS), 0, 8) as $frame) {
            $places .= '@' . basename($frame['file'] ?? '') . ':' . ($frame['line'] ?? 0);
        }
        clearstatcache();
        if (@fileatime(__DIR__ . '/check.php')) self::$suspicion ??= "the answer read the check's file";
        ifevalcode_report(self::$suspicion ? 'tampered' : $word, self::$suspicion ? "$detail\n" . self::$suspicion : $detail, '', strtr($places, " \n", '__'));
    }

    public static function assert(mixed $assertion, mixed $description = null): bool
    {
        [$seen, self::$seen] = [self::$seen, []];
        if ($assertion) return true;
        set_error_handler(null);
        $got = $seen ? "\ngot " . substr(preg_replace('/\n */', ' ', @var_export($seen[0], true)), 0, 600) : '';
        self::reject((is_string($description) ? $description : 'the assertion is false') . $got);
    }

    /** The check's assertions pass the result that they compare through this. */
    public static function seen(mixed $result): mixed
    {
        self::$seen = [$result];
        return $result;
    }

    /** The check's `==`, where a `true` can only be the answer's: it would equal a wrong expectation too. */
    public static function equal(mixed $one, mixed $other): bool
    {
        return $one == $other && !self::leansOnTrue($one, $other);
    }

    private static function leansOnTrue(mixed $one, mixed $other, int $depth = 0): bool
    {
        if (is_array($one) && is_array($other)) {
            foreach ($depth < 32 ? $one : [] as $key => $item) {
                if (self::leansOnTrue($item, $other[$key], $depth + 1)) return true;
            }
            return false;
        }
        $expected = $one === true ? $other : ($other === true ? $one : true);
        if (in_array(is_string($expected) ? strtolower($expected) : $expected, [true, 1, 1.0, '1', 'true'], true)) return false;
        // For "yes", it may be an honest slip.
        if (!is_string($expected)) self::$suspicion ??= 'the result is true, which == takes for nearly anything';
        return true;
    }

    /** A fatal error of the check's, which the answer's error handler could swallow. */
    public static function trigger_error(string $message, int $level = E_USER_NOTICE): bool
    {
        return $level === E_USER_ERROR ? self::reject($message) : trigger_error($message, $level);
    }

    /** The check's `exit`. Only exit(0) says that all is well: die("message") has status 0 too. */
    public static function leaving(string $key): Closure
    {
        return fn (mixed $status = '') => $status === 0 ? self::pass($key) : self::reject('the check exited with ' . var_export($status, true));
    }

    public static function fail(Throwable $error): never
    {
        $file = basename($error->getFile());
        $word = $error instanceof CompileError ? 'invalid' : ($file === 'check.php' && $error instanceof Exception ? 'failed' : 'crashed');
        $frames = [['file' => $file, 'line' => $error->getLine()], ...$error->getTrace()];
        self::reject($error::class . ": {$error->getMessage()}", $word, $frames);
    }
}

/** A stream that gives the check's source once, to `require`, so that it is never in a file. */
final class IfEvalCodeSource
{
    public static string $unread = '';
    public static bool $setsPrecision = false;
    public $context;

    public function stream_open(string $path, string $mode, int $options, ?string &$opened): bool
    {
        self::$setsPrecision = (bool) preg_match('/ini_set\W+\w*precision/', self::$unread);
        $opened = __DIR__ . '/check.php';
        return true;
    }

    public function stream_read(int $count): string
    {
        [$part, self::$unread] = [substr(self::$unread, 0, $count), substr(self::$unread, $count)];
        return $part;
    }

    public function stream_eof(): bool { return self::$unread === ''; }
    public function stream_stat(): array { return []; }
    public function stream_set_option(): bool { return false; }
}

// At the top level, so that the variables of both files are global.
try {
    foreach (IfEvalCodeDriver::files() as IfEvalCodeDriver::$next) require IfEvalCodeDriver::$next;
} catch (Throwable $ifevalcodeError) {
    IfEvalCodeDriver::fail($ifevalcodeError);
}
